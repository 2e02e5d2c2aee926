"""The left of the window: what narrows the grid, saved searches, and tags to review."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from desktop_cbir.gui.dialogs.prompts import ask_text, confirm
from desktop_cbir.gui.state.folder import Urgency
from desktop_cbir.gui.state.news import News
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.views.fact_pages import DatesPage, PeoplePage, PlacesPage
from desktop_cbir.gui.views.folder_page import FolderPage
from desktop_cbir.gui.views.sections import Sections
from desktop_cbir.gui.views.tag_page import TagPage
from desktop_cbir.gui.views.tree_page import TreePage
from desktop_cbir.gui.views.trees import CountTree
from desktop_cbir.gui.widgets import Item, button, column, line_edit, panel, row
from desktop_cbir.library.suggestions import Suggestions
from desktop_cbir.records import TagSummary


class SearchesPage(TreePage):
    """The saved searches, each with its number of new matches."""

    def __init__(self, session: Session) -> None:
        saving = row(button("Save…", self.ask_to_save), button("Delete…", self._ask_to_forget))
        advice = "Save a search to come back to it."
        super().__init__(session, CountTree("Saved searches"), advice, saving)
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


class ReviewsPage(TreePage):
    """The tags, each with how many photos probably lack it or should not have it."""

    def __init__(self, session: Session, *controls: Item) -> None:
        advice = "Looking for photos that lack a tag…"
        super().__init__(session, CountTree("Tags to review"), advice, *controls)
        self.only_doubted: set[str] = set()

    def refresh(self) -> None:
        self._session.tagging.ask(
            Suggestions.summary, self._show, self.advice.setText, "overview", Urgency.OVERVIEW
        )

    def _show(self, summaries: list[TagSummary]) -> None:
        notes = {
            s.tag: (f"+{s.missing:,}" * bool(s.missing) + f"  ?{s.doubtful:,}" * bool(s.doubtful))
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
    """Only the page on show is kept up to date. `review_wanted` carries a tag."""

    review_wanted = Signal(object)
    subjects_wanted = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, narrow = session, session.browser.narrow
        self.folders, self.tags = FolderPage(session), TagPage(session)
        self.dates, self.places = DatesPage(session), PlacesPage(session)
        self.people, self.searches = PeoplePage(session), SearchesPage(session)
        subjects = button("What is in my library?", self.subjects_wanted.emit)
        self.reviews = ReviewsPage(session, subjects)
        self.pages: dict[str, TreePage] = {
            **{"Folders": self.folders, "Tags": self.tags, "Searches": self.searches},
            **{"Review": self.reviews, "Dates": self.dates, "Places": self.places},
            "People": self.people,
        }
        self.sections = Sections(self.pages)
        self._offer(False)
        self.name, self.untagged = (
            line_edit("File name filter", "File name…"),
            QCheckBox("Untagged"),
        )
        self.name.textChanged.connect(lambda text: narrow(name=text.strip()))
        self.untagged.toggled.connect(lambda untagged: narrow(untagged=untagged))
        self._filters = panel(row(self.name, self.untagged, margin=4))
        self.setLayout(column(self.sections, self._filters, grow=self.sections, gap=0))
        self.reviews.tree.chosen.connect(lambda names: [*map(self.review_wanted.emit, names)])
        self.tags.review_wanted.connect(self._review)
        for signal in (
            *(self.sections.changed, session.tags_changed),
            *(session.finder.saved_changed, session.tagging.tagger_changed),
        ):
            signal.connect(self.refresh)
        self.searches.news.changed.connect(self._show_news)
        session.photos_changed.connect(self._refresh_if_idle)
        session.browser.narrowed.connect(self._follow_filter)
        self._follow_filter()

    def refresh(self) -> None:
        """Bring the page on show up to date."""
        page, known = self.pages[self.sections.current], self._session.library.browser.has_places
        self._filters.setVisible(page is not self.reviews)
        self._session.editor.submit(lambda _: known(), self._offer, "sections", priority=-1)
        page.refresh()

    def _offer(self, has_places: bool) -> None:
        self.sections.offer("Places", has_places)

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
        session = self._session
        if not (session.learner.is_busy("overview") or session.editor.is_busy("sidebar")):
            self.refresh()

    def _show_news(self) -> None:
        self.sections.flag("Searches", "Some have new matches" * bool(self.searches.news.counts))
        if self.sections.current == "Searches":
            self.refresh()
