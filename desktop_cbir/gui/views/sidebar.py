"""The left of the window: folders, tags, saved searches and tags to review."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QAbstractItemView, QTabWidget, QWidget

from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import counted
from desktop_cbir.gui.dialogs.prompts import ask_text, confirm
from desktop_cbir.gui.state.folder import Urgency
from desktop_cbir.gui.state.news import News
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.views.filters import Filters
from desktop_cbir.gui.views.folder_page import FolderPage
from desktop_cbir.gui.views.trees import CountTree, by_levels
from desktop_cbir.gui.widgets import (
    Item,
    button,
    column,
    label,
    line_edit,
    named,
    panel,
    pretty,
    row,
    tag_edit,
)
from desktop_cbir.library.suggestions import Suggestions
from desktop_cbir.records import TagSummary


class _Page(QWidget):
    """A tree above its buttons, with advice in its place while it is empty."""

    def __init__(self, tree: CountTree, advice: str, *controls: Item) -> None:
        super().__init__()
        self.tree, self.advice = tree, label(advice, "quiet", wrap=True)
        self.advice.setMargin(6)
        self.setLayout(column(self.advice, tree, *controls, margin=4, grow=tree))

    def show_notes(self, notes: dict[str, str]) -> None:
        self.tree.show_notes(notes)
        self.advice.setVisible(not notes)


class Sidebar(QWidget):
    """Choosing folders and tags narrows the grid. Only the page on show is kept up to date."""

    review_wanted = Signal(object)
    subjects_wanted = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._library = session, session.library
        self.folder_page = FolderPage(session)
        self.folders, self.tags = self.folder_page.tree, CountTree("Tags", "|")
        self.searches, self.reviews = CountTree("Saved searches"), CountTree("Tags to review")
        self.trees = self.folders, self.tags, self.searches, self.reviews
        self.tags.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.tags.chosen.connect(lambda names: session.browser.narrow(tags=tuple(names)))
        self.searches.chosen.connect(self._reopen)
        self.reviews.chosen.connect(lambda names: [*map(self.review_wanted.emit, names)])
        self.filters = Filters(session.browser)
        self.filters.cleared.connect(self.folders.forget_selection)
        self.filters.cleared.connect(self.tags.forget_selection)
        self._tag_tools = panel(
            column(
                button("Find more like these", self.find_more),
                row(button("Rename…", self.ask_to_rename), button("Delete…", self.ask_to_delete)),
                gap=4,
            )
        )
        self._tag_tools.hide()
        self.tags.chosen.connect(lambda names: self._tag_tools.setVisible(len(names) == 1))
        saving = row(button("Save…", self.ask_to_save), button("Delete…", self._ask_to_forget))
        subjects = button("What is in my library?", self.subjects_wanted.emit)
        self._news = News(session)
        self._pages: dict[QWidget, Callable[[], None]] = {
            self.folder_page: self.folder_page.refresh,
            _Page(
                self.tags, "No tags yet. Select a photo and type one.", self._tag_tools
            ): self._list_tags,
            _Page(self.searches, "Save a search to come back to it.", saving): self._list_searches,
            _Page(
                self.reviews, "Looking for photos that lack a tag…", subjects
            ): self._list_reviews,
        }
        self.tabs = named(QTabWidget(documentMode=True, usesScrollButtons=False), "Sidebar")
        self.tabs.tabBar().setExpanding(True)
        self.tabs.tabBar().setDrawBase(False)
        self.tabs.setElideMode(Qt.TextElideMode.ElideNone)
        for page, title in zip(self._pages, ["Folders", "Tags", "Searches", "Review"], strict=True):
            self.tabs.addTab(page, title)
        self.setLayout(column(self.tabs, self.filters, grow=self.tabs, gap=0))
        for signal in (
            *(self.tabs.currentChanged, session.tags_changed),
            *(session.finder.saved_changed, session.tagging.tagger_changed),
        ):
            signal.connect(self.refresh)
        self._news.changed.connect(self._show_news)
        session.photos_changed.connect(self._refresh_if_idle)
        session.browser.filter_taken.connect(self._show_filter)
        session.finder.query_changed.connect(self._follow_search)

    def refresh(self) -> None:
        """Bring the page on show up to date."""
        self.filters.setVisible(self.trees[self.tabs.currentIndex()] is not self.reviews)
        list(self._pages.values())[self.tabs.currentIndex()]()

    def find_more(self) -> None:
        """Search for the selected tag, among untagged photos too."""
        for tag in self.tags.names()[:1]:
            self.tags.clearSelection()
            self._session.finder.start(tag=tag)

    def ask_to_rename(self) -> None:
        """Rename, move or merge the selected tag."""

        def ask(tag: str, photos: str) -> None:
            field = tag_edit(self._session.tag_names)
            field.setText(tag)
            text = (
                f"This changes {photos}, in all your folders. Write Birds|Heron to move a tag "
                "under Birds, or the name of another tag to merge the two."
            )
            ask_text(
                self, "Rename Tag", text, field, lambda new: self._session.tagging.rename(tag, new)
            )

        self._with_count(ask)

    def ask_to_delete(self) -> None:
        """Take the selected tag off every photo."""

        def ask(tag: str, photos: str) -> None:
            text = f"Take “{pretty(tag)}” and the tags below it off {photos}, in all your folders?"
            confirm(
                self, "Delete Tag", text, "Delete tag", lambda: self._session.tagging.delete(tag)
            )

        self._with_count(ask)

    def ask_to_save(self) -> None:
        """Name the search in hand."""
        finder, field = self._session.finder, line_edit("Name")
        if finder.round is None:
            self._session.noticed.emit("Start a search first, then save it.")
            return
        field.setText(finder.name or finder.query.text or finder.query.tag)
        text = "A name for this search. It replaces any other search of that name."
        ask_text(self, "Save Search", text, field, finder.save)

    def _with_count(self, ask: Callable[[str, str], None]) -> None:
        if names := self.tags.names():
            self._session.tagging.count(names[0], lambda n: ask(names[0], counted(n, "photo")))

    def _ask_to_forget(self) -> None:
        if names := self.searches.names():
            text = f"Delete the saved search “{names[0]}” and its marks?"
            confirm(
                self, "Delete Search", text, "Delete", lambda: self._session.finder.forget(names[0])
            )

    def _reopen(self, names: list[str]) -> None:
        if names and names[0] != self._session.finder.name:
            self._session.finder.reopen(names[0])

    def _show_filter(self) -> None:
        where = self._session.browser.how.where
        self.folders.select([where.folder] if where.folder else [])
        self.tags.select(list(where.tags))

    def _follow_search(self) -> None:
        if self._session.finder.name is None:
            self.searches.clearSelection()

    def _refresh_if_idle(self) -> None:
        if not (
            self._session.learner.is_busy("overview") or self._session.editor.is_busy("sidebar")
        ):
            self.refresh()

    def _page(self, tree: CountTree) -> _Page:
        return next(page for page in self._pages if isinstance(page, _Page) and page.tree is tree)

    def _list(self, tree: CountTree, read: Callable[[Task], dict[str, str]]) -> None:
        self._session.editor.submit(read, self._page(tree).show_notes, "sidebar", priority=-1)

    def _list_tags(self) -> None:
        self._list(self.tags, lambda _: by_levels(self._library.tags(), "|"))

    def _list_searches(self) -> None:
        new, names = self._news.counts, self._library.saved_searches
        self._list(
            self.searches, lambda _: {n: f"{new[n]:,} new" if n in new else "" for n in names()}
        )

    def _show_news(self) -> None:
        tab = self.trees.index(self.searches)
        self.tabs.setTabText(tab, "Searches" + "•" * bool(self._news.counts))
        self.tabs.setTabToolTip(tab, "Some have new matches" * bool(self._news.counts))
        if self.tabs.currentIndex() == tab:
            self.refresh()

    def _list_reviews(self) -> None:
        page = self._page(self.reviews)

        def show(summaries: list[TagSummary]) -> None:
            notes = {
                s.tag: f"+{s.missing:,}" + f"  ?{s.doubtful:,}" * bool(s.doubtful)
                for s in summaries
            }
            # The order holds still during a review, so that the list does not jump under the mouse.
            order = self.reviews.entries if self.reviews.names() else {}
            page.show_notes({tag: notes[tag] for tag in order if tag in notes} | notes)
            page.advice.setText(
                "+ probably missing\n? probably wrong"
                if notes
                else "Tag a few photos, and the others that deserve each tag will be listed here."
            )
            page.advice.show()

        self._session.tagging.ask(
            Suggestions.summary,
            *(show, page.advice.setText, "overview", Urgency.OVERVIEW),
        )
