"""A white sheet of plots that ends as a PNG file."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from PySide6.QtCore import QBuffer, QIODevice, Qt
from PySide6.QtWidgets import QApplication

# isort: split
# pyqtgraph binds to whichever Qt is already imported.
import pyqtgraph as pg

from desktop_cbir.base.files import write_whole
from desktop_cbir.base.text import readable
from desktop_cbir.errors import explained

__all__ = ["INK", "add_panel", "pg", "saved_sheet"]

INK = "#202020"
# Off screen, Qt finds no font on Windows, where it needs no display anyway.
_PLATFORM = "windows:dpiawareness=0" if sys.platform == "win32" else "offscreen"


@contextmanager
def saved_sheet(destination: Path, width: int, height: int) -> Iterator[Any]:
    """Yield an empty sheet, and write what was drawn on it."""
    application = QApplication.instance() or QApplication(["figures", "-platform", _PLATFORM])
    sheet = pg.GraphicsLayoutWidget()
    sheet.setBackground("white")
    sheet.setAntialiasing(True)
    yield sheet
    sheet.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    sheet.resize(width, height)
    sheet.show()
    application.processEvents()  # The panels take their sizes only here.
    png = QBuffer()
    png.open(QIODevice.OpenModeFlag.WriteOnly)
    sheet.grab().save(png, "PNG")
    sheet.close()
    with explained(f"write {readable(str(destination))}"):
        write_whole(destination, bytes(png.data().data()))


def add_panel(sheet: Any, title: str, across: str, up: str) -> Any:
    """Return a new plot, to the right of the others."""
    plot = sheet.addPlot()
    plot.setTitle(title, color=INK)
    for side, label in ("bottom", across), ("left", up):
        axis = plot.getAxis(side)
        axis.enableAutoSIPrefix(False)
        axis.setPen(INK)
        axis.setTextPen(INK)
        axis.setLabel(label, color=INK)
    plot.hideButtons()
    return plot
