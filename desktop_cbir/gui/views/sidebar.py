"""The left of the window: what narrows the grid, saved searches, and tags to review."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from desktop_cbir.base.tasks import Task
from desktop_cbir.gui.dialogs.prompts import ask_text, confirm
from desktop_cbir.gui.state.folder import Urgency
from desktop_cbir.gui.state.news import News
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.views.fact_pages import DatesPage, PeoplePage, PlacesPage, StarsPage
from desktop_cbir.gui.views.folder_page import FolderPage
from desktop_cbir.gui.views.sections import Sections
from desktop_cbir.gui.views.tag_page import TagPage
from desktop_cbir.gui.views.tree_page import TreePage
from desktop_cbir.gui.views.trees import CountTree
from desktop_cbir.gui.widgets import Item, column, line_edit, link, row
from desktop_cbir.library.suggestions import Suggestions
from desktop_cbir.records import Filter, TagSummary


class SearchesPage(TreePage):
    """The saved searches, each with its number of new matches."""

    def __init__(self, session: Session) -> None:
        self._forget = link("Delete…", self._ask_to_forget)
        self._save = link("Save this search…", self.ask_to_save)
        super().__init__(session, CountTree("Saved searches"), "", self._save, self._forget)
        self._follow_search()
        self.advice.hide()
        self.news = News(session)
        self.tree.chosen.connect(self._reopen)
        session.finder.query_changed.connect(self._follow_search)

    def refresh(self) -> None:
        new, names = self.news.counts, self._library.saved_searches
        self._list(lambda: {n: f"{new[n]:,} new" if n in new else "" for n in names()})

    def ask_to_save(self) -> None:
        """Name the search in hand."""
        finder, field = self._session.finder, line_edit("Name")
        if finder.round is None:
            self._session.noticed.emit("Start a search first, then save it.")
            return
        field.setText(finder.name or finder.query.text or finder.query.tag)
        text = "A name for this search. It replaces any other search of that name."
        ask_text(self, "Save Search", text, field, finder.save)

    def _ask_to_forget(self) -> None:
        for name in self.tree.names():
            text, forget = (
                f"Delete the saved search “{name}” and its marks?",
                self._session.finder.forget,
            )
            confirm(self, "Delete Search", text, "Delete", partial(forget, name))

    def _reopen(self, names: list[str]) -> None:
        if names and names[0] != self._session.finder.name:
            self._session.finder.reopen(names[0])

    def _follow_search(self) -> None:
        if self._session.finder.name is None:
            self.tree.clearSelection()
        self._forget.setVisible(bool(self.tree.names()))
        self._save.setVisible(self._session.finder.round is not None)

    def show_notes(self, notes: dict[str, str]) -> None:
        self.tree.show_notes(notes)


class ReviewsPage(TreePage):
    """The tags, each with how many photos probably lack it or should not have it."""

    def __init__(self, session: Session, *controls: Item) -> None:
        advice = "Looking for photos that lack a tag…"
        super().__init__(session, CountTree("Tags to review"), advice, *controls)
        self.only_doubted: set[str] = set()
        self._summaries: list[TagSummary] = []
        self._reviewed: dict[str, int] = {}

    def refresh(self) -> None:
        self._session.tagging.ask(
            Suggestions.summary, self._show, self.advice.setText, "overview", Urgency.OVERVIEW
        )

    def show_missing(self, tag: str, count: int) -> None:
        """Take a tag's count from its review, which is fresher than the list."""
        self._reviewed = {tag: count}
        self._show(self._summaries)

    def _show(self, summaries: list[TagSummary]) -> None:
        self._summaries, fresher = summaries, self._reviewed if self.tree.names() else {}
        summaries = [replace(s, missing=fresher.get(s.tag, s.missing)) for s in summaries]
        notes = {
            s.tag: f"+{s.missing:,}" * bool(s.missing) + f"  ?{s.doubtful:,}" * bool(s.doubtful)
            or "done"
            for s in summaries
        }
        self.only_doubted = {s.tag for s in summaries if s.doubtful and not s.missing}
        # The order holds still during a review, so that the list does not jump under the mouse.
        order = self.tree.entries if self.tree.names() else {}
        self.show_notes({tag: notes[tag] for tag in order if tag in notes} | notes)
        self.advice.setText(
            "+ probably missing\n? probably wrong"
            if notes
            else "Tag a few photos, and the others that deserve each tag will be listed here."
        )
        self.advice.show()


class Sidebar(QWidget):
    """Only the open sections are kept up to date. `review_wanted` carries a tag."""

    review_wanted = Signal(object)
    search_wanted = Signal()
    subjects_wanted = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, narrow = session, session.browser.narrow
        self.folders, self.people = FolderPage(session), PeoplePage(session)
        self.places, self.dates = PlacesPage(session), DatesPage(session)
        self.tags, self.albums = TagPage(session), TagPage(session, are_albums=True)
        self.searches = SearchesPage(session)
        self.reviews = ReviewsPage(
            session, link("What is in my library?", self.subjects_wanted.emit)
        )
        sections: dict[str, tuple[str, TreePage]] = {
            "Folders": ("folder", self.folders),
            "People": ("user", self.people),
            "Places": ("map-pin", self.places),
            "Dates": ("calendar", self.dates),
            "Tags": ("tag", self.tags),
            "Albums": ("rectangle-stack", self.albums),
            "Stars": ("star", StarsPage(session)),
            "Searches": ("bookmark", self.searches),
            "Review": ("check-badge", self.reviews),
        }
        self.pages = {title: page for title, (_, page) in sections.items()}
        self.sections = Sections(sections, session.preferences["sections"])
        self._offer(
            dict.fromkeys(["Places", "Tags", "Albums", "Stars", "Searches", "Review"], False)
        )
        self.name, self.untagged = (
            line_edit("File name filter", "Name…"),
            QCheckBox("Untagged"),
        )
        self.name.textChanged.connect(lambda text: narrow(name=text.strip()))
        self.untagged.toggled.connect(lambda untagged: narrow(untagged=untagged))
        self.setLayout(
            column(
                self.sections, row(self.name, self.untagged, margin=4), grow=self.sections, gap=0
            )
        )
        self.reviews.tree.chosen.connect(self._ask_for_review)
        self.searches.tree.chosen.connect(self._ask_for_search)
        self.tags.review_wanted.connect(self._review)
        self.sections.opened.connect(lambda title: self.pages[title].refresh())
        for signal in (
            session.tags_changed,
            session.finder.saved_changed,
            session.tagging.tagger_changed,
        ):
            signal.connect(self.refresh)
        self.searches.news.changed.connect(self._show_news)
        session.finder.round_changed.connect(self._look_for_content)
        session.photos_changed.connect(self._refresh_if_idle)
        session.browser.narrowed.connect(self._follow_filter)
        self._follow_filter()

    def refresh(self) -> None:
        """Bring the open sections up to date."""
        self._look_for_content()
        for title in self.sections.open_titles:
            self.pages[title].refresh()

    def _look_for_content(self) -> None:
        session, library = self._session, self._session.library
        is_searching, has_text = session.finder.round is not None, session.indexing.has_text

        def look(_: Task) -> dict[str, bool]:
            albums = library.albums()
            has_tags = len(library.browser.tag_names()) > len(albums)
            return {
                "Places": library.browser.has_places(),
                "Tags": has_tags,
                "Albums": bool(albums),
                "Stars": bool(len(library.browser.files(Filter(rating=1), limit=1))),
                "Searches": is_searching or bool(library.saved_searches()),
                "Review": has_tags or has_text,
            }

        session.editor.submit(look, self._offer, "sections", priority=-1)

    def _offer(self, has_content: dict[str, bool]) -> None:
        for title, has in has_content.items():
            self.sections.offer(title, has)

    def _ask_for_review(self, tags: list[str]) -> None:
        if tags:
            self.review_wanted.emit(tags[0])

    def _ask_for_search(self, names: list[str]) -> None:
        if names:
            self.search_wanted.emit()

    def _review(self, tag: str) -> None:
        self._session.browser.narrow(tags=())
        self.sections.choose("Review")
        self.reviews.tree.select([tag])
        self.review_wanted.emit(tag)

    def _follow_filter(self) -> None:
        where = self._session.browser.how.where
        for page in self.pages.values():
            page.follow(where)
        if self.name.text().strip() != where.name:
            self.name.setText(where.name)
        self.untagged.setChecked(where.untagged)

    def _refresh_if_idle(self) -> None:
        is_busy = any(self._session.editor.is_busy(page.key) for page in self.pages.values())
        if not (is_busy or self._session.learner.is_busy("overview")):
            self.refresh()

    def _show_news(self) -> None:
        self.sections.flag("Searches", "Some have new matches" * bool(self.searches.news.counts))
        self.searches.refresh()
