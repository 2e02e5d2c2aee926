"""Which saved searches have matches among the photos that came since they were last opened."""

from contextlib import suppress

from PySide6.QtCore import QObject, Signal

from desktop_cbir.base.tasks import Task
from desktop_cbir.errors import InputError
from desktop_cbir.gui.state.folder import Urgency
from desktop_cbir.gui.state.session import Session


class News(QObject):
    """`counts` has those with any, by name. It is worked out whenever indexing has ended."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.counts: dict[str, int] = {}
        self._known: dict[str, tuple[object, int]] = {}
        session.indexing.changed.connect(self._look)
        session.searches_changed.connect(self._look)

    def _look(self) -> None:
        session = self._session
        if session.indexing.report and not session.indexer.is_busy("index"):
            session.learner.submit(self._count, self._show, "news", Urgency.NEWS)

    def _count(self, task: Task) -> dict[str, int]:
        library, known = self._session.library, {}
        photos = library.browser.revisions().photos
        for name in library.searches.names():
            with suppress(InputError):  # It was deleted just now, or needs another descriptor.
                basis = photos, (query := library.searches.named(name).query)
                if name not in self._known or self._known[name][0] != basis:
                    self._known[name] = basis, library.searching.count_new_matches(query, task)
                known[name] = self._known[name][1]
        return {name: count for name, count in known.items() if count}

    def _show(self, counts: dict[str, int]) -> None:
        if counts != self.counts:
            self.counts = counts
            self.changed.emit()
