"""Ticking the other programs that one uses, and what each needs in order to see the tags."""

from PySide6.QtWidgets import QCheckBox, QGridLayout, QPlainTextEdit, QWidget

from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.widgets import column, label, named
from desktop_cbir.library.exporter import PROGRAMS

_COLUMNS, _ADVICE_LINES = 3, 5


class ProgramsPanel(QWidget):
    """Until one is clicked, the ticks are those that the folder's sidecars show."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.boxes = {name: QCheckBox(program.title) for name, program in PROGRAMS.items()}
        self.advice = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "Advice")
        self.advice.setFixedHeight(_ADVICE_LINES * self.fontMetrics().lineSpacing() + 12)
        grid = QGridLayout()
        for place, box in enumerate(self.boxes.values()):
            grid.addWidget(box, *divmod(place, _COLUMNS))
            box.clicked.connect(self._choose)
        self.setLayout(column(label("The programs that I use", "heading"), grid, self.advice))
        session.sidecars.audience_changed.connect(self._show)
        session.sidecars.look_for_programs()
        self._show()

    def _show(self) -> None:
        audience = self._session.sidecars.audience
        for name, box in self.boxes.items():
            box.setChecked(name in audience.programs)
        lines = (f"{PROGRAMS[name].title}: {PROGRAMS[name].advice}" for name in audience.programs)
        unticked = "Tick yours. digiKam sees sidecars only with “Read from sidecar files” on."
        self.advice.setPlainText("\n".join(lines) or unticked)

    def _choose(self) -> None:
        ticked = tuple(name for name, box in self.boxes.items() if box.isChecked())
        self._session.sidecars.use_programs(ticked)
