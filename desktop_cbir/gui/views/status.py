"""The strips above and below the photos: messages, the offer of a model, and progress."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QFrame, QProgressBar, QSizePolicy, QWidget

from desktop_cbir.base.text import counted, readable
from desktop_cbir.gui.dialogs.conflicts import ConflictsDialog
from desktop_cbir.gui.dialogs.models import ask_for_recommended, megabytes_to_fetch
from desktop_cbir.gui.dialogs.prompts import show_list
from desktop_cbir.gui.dialogs.sidecars import ask_about_sidecars
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.state.worker import Worker
from desktop_cbir.gui.widgets import ShortLabel, button, label, named, row, sign_button, tooltip
from desktop_cbir.records import FACES, RECOMMENDED, Progress

_NOTICE_MILLISECONDS = 8000
# By what the descriptor in use lacks: the preference that allows an offer, and that offer.
_OFFERS = {
    "subjects": (
        "offer_model",
        "Search by words, find small things in busy scenes and get tags suggested from the start, "
        "with models that run on this computer ({}).",
    ),
    "parts": (
        "offer_parts",
        "Newer models ({}) also find small things in busy scenes, and show where. "
        "You can go on searching while they look at your photos.",
    ),
    "second": (
        "offer_second_model",
        "A second model ({}) tells look-alikes apart better: this species, this dog. "
        "You can go on searching while it looks at your photos.",
    ),
}


def describe(progress: Progress) -> str:
    """Return progress as a phrase: "Indexing 120 of 480 · 9 min left"."""
    text = progress.stage + (f" {progress.done:,} of {progress.total:,}" if progress.total else "…")
    if (left := progress.seconds_left) is not None and left >= 5:
        size, name = (3600, "h") if left > 6000 else (60, "min") if left > 90 else (1, "s")
        text += f"  ·  {round(left / size)} {name} left"
    return text


class Banner(QFrame):
    """A problem, which stays until it is dismissed."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.setProperty("problem", True)
        self.text = label(wrap=True)
        self.setLayout(
            row(self.text, sign_button("×", "Dismiss", self.hide), margin=8, grow=self.text)
        )
        self.hide()

    def say(self, message: str) -> None:
        """Show a message."""
        self.text.setText(readable(message))
        self.show()


class ModelOffer(QFrame):
    """Offers the best model to a user whose descriptor lacks what it brings."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("banner")
        self._session, self.text = session, label(wrap=True)
        self.get = button("Get the model…", lambda: ask_for_recommended(self, session))
        decline = button("No thanks", self._decline)
        self.setLayout(row(self.text, self.get, decline, margin=6, grow=self.text))
        self.hide()
        for signal in session.indexing.changed, session.installer.progressed, session.failed:
            signal.connect(self._follow)

    def _follow(self) -> None:
        session = self._session
        own = session.indexing.chosen.profile
        lacks = "parts" * bool(own.text and not own.has_parts) if own.knows_subjects else "subjects"
        if session.indexing.coverage.keys() - {FACES} == {own.name} == {RECOMMENDED[0]}:
            lacks = "second"
        preference, text = _OFFERS.get(lacks, ("", ""))
        size = megabytes_to_fetch(session, RECOMMENDED) if text else 0
        self.text.setText(text.format(f"{size:,} MB" if size else "no download"))
        self.get.setText("Get the model…" if size else "Use the model")
        wanted = bool(text) and session.preferences[preference]
        self.setVisible(wanted and not session.installer.is_busy())

    def _decline(self) -> None:
        for preference, _ in _OFFERS.values():
            self._session.preferences[preference] = False
        self._session.noticed.emit("You can get the model later, under Settings.")
        self.hide()


class _Activity(QWidget):
    """One thread's progress, shown only while it has some."""

    def __init__(self, worker: Worker, *cancels: str) -> None:
        super().__init__()
        self.text, self._bar = label(), named(QProgressBar(textVisible=False), "Progress")
        self._bar.setFixedWidth(48)
        self.text.setMinimumWidth(1)
        self.setLayout(layout := row(self._bar, self.text))

        def cancel() -> None:
            for key in cancels:
                worker.cancel(key)

        if cancels:
            self.cancel = button("Cancel", cancel)
            layout.addWidget(self.cancel)
        self.hide()
        worker.progressed.connect(self._show)

    def _show(self, progress: Progress | None) -> None:
        self.setVisible(progress is not None and progress.stage != "Looking for photos")
        if progress:
            self.text.setText(describe(progress))
            self._bar.setValue(100 * progress.done // max(progress.total, 1))


class Status(QWidget):
    """The bottom line."""

    missing_wanted = Signal()

    def __init__(self, session: Session, view_controls: QWidget) -> None:
        super().__init__()
        self._session, indexing = session, session.indexing
        self.notice, self.coverage = ShortLabel(), label(style="quiet")
        self.indexing = _Activity(session.indexer)
        self.reading = _Activity(session.reader)
        self.download = _Activity(session.installer, "install")
        self.pause = button(
            "Pause", lambda: indexing.start() if indexing.paused else indexing.pause()
        )
        self.problems = button("", self._list_problems, "Files that could not be fully read")
        self.unclear = button("", self.missing_wanted.emit, "Say which photos these tags belong to")
        self.sidecars = button("", lambda: ask_about_sidecars(self, session), "Write them")
        self.conflicts = button("", lambda: ConflictsDialog(self, session), "Keep them, or not")
        session.sidecars.changed.connect(self._show)
        self._fade = QTimer(self, singleShot=True, interval=_NOTICE_MILLISECONDS)
        self._fade.timeout.connect(self._show)
        items = self.indexing, self.reading, self.pause, self.download
        exporting = _Activity(session.exporter, "export", "trash")
        rest = _Activity(session.learner), self.notice, self.coverage, self.unclear, self.problems
        looking = _Activity(session.looker, "look")
        keeping = _Activity(session.keeper), self.conflicts, self.sidecars
        self.setLayout(
            row(
                *items,
                exporting,
                looking,
                *rest,
                *keeping,
                view_controls,
                margin=4,
                grow=self.notice,
            )
        )
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        session.noticed.connect(self._tell)
        indexing.changed.connect(self._show)
        session.indexer.progressed.connect(self._show)
        session.reader.progressed.connect(self._show)
        self._show()

    def _tell(self, message: str) -> None:
        self.notice.setText(message)
        self.notice.setToolTip(message and tooltip(message))
        self._fade.start()

    def _show(self) -> None:
        indexing, report = self._session.indexing, self._session.indexing.report
        if not self._fade.isActive():
            offline = "Offline: is the drive plugged in? You can still find and tag its photos."
            self.notice.setText(offline if report and report.offline else "")
        self.pause.setText("Resume indexing" if indexing.paused else "Pause")
        self.pause.setVisible(
            indexing.paused or not (self.indexing.isHidden() and self.reading.isHidden())
        )
        behind = {name: c for name, c in indexing.coverage.items() if c.described < c.photos}
        for name, covered in [*behind.items()][:1]:
            which = "model" if name == indexing.chosen.name else "second model"
            which = "search for faces" if name == FACES else which
            share = 100 * covered.described // covered.photos
            self.coverage.setText(f"The {which} has seen {share}% of the photos")
        self.coverage.setVisible(bool(behind) and self.indexing.isHidden())
        unclear = report.unclear if report else 0
        self.unclear.setText(f"Tags of {counted(unclear, 'photo')} kept aside")
        self.unclear.setVisible(bool(unclear))
        dropped = len(self._session.sidecars.conflicts)
        self.conflicts.setText(f"{counted(dropped, 'tag')} dropped elsewhere")
        self.conflicts.setVisible(bool(dropped))
        stale = len(self._session.sidecars.stale)
        self.sidecars.setText(f"{counted(stale, 'sidecar')} out of date")
        self.sidecars.setVisible(bool(stale) and self._session.sidecars.are_in_use)
        count = len(report.problems) if report else 0
        self.problems.setText(f"{counted(count, 'file')} with problems")
        self.problems.setVisible(bool(count))

    def _list_problems(self) -> None:
        if report := self._session.indexing.report:
            rows = ((readable(path), why) for path, why in report.problems.items())
            text = "These files could not be fully read. They were left as they are."
            show_list(self, "Files with Problems", text, ["File", "Reason"], rows)
