"""Narrowing the grid to an area of the world."""

from PySide6.QtWidgets import QWidget

from desktop_cbir.base.text import counted
from desktop_cbir.gui.dialogs.prompts import Dialog
from desktop_cbir.gui.drawing.scatter import Scatter
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.widgets import label


class MapDialog(Dialog):
    """It uses no network: the towns come with the program."""

    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, "Pick on a Map", "Show")
        self._session, self.map = session, Scatter()
        self.map.area_changed.connect(self._count)
        hint = (
            "Drag a box around photos, or take all in view. The wheel, + and − zoom; arrows and "
            "the right button move. The faint dots are towns, from GeoNames."
        )
        self.resize(parent.window().size() * 0.85)
        self.present(self.map, label(hint, "quiet", wrap=True), grow=self.map)
        self.map.setFocus()
        self.accepted.connect(self._narrow)
        self.finished.connect(self._forget)
        session.editor.submit(lambda _: session.library.browser.atlas(), self.map.show_atlas, "map")
        self._count()

    def _count(self) -> None:
        self.go.setText(f"Show {counted(count := self.map.count(), 'photo')}")
        self.go.setEnabled(count > 0)

    def _narrow(self) -> None:
        self._session.browser.narrow(area=self.map.area, place="")

    def _forget(self) -> None:
        self._session.editor.cancel("map")
