"""Buttons with icons from the Heroicons set, in the colours and at the size of the text."""

from collections.abc import Callable
from functools import cache
from zipfile import ZipFile

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QToolButton, QWidget

from desktop_cbir.base.locations import package_folder
from desktop_cbir.gui.theme import colours
from desktop_cbir.gui.widgets import tooltip


@cache
def _icons() -> ZipFile:
    return ZipFile(package_folder("heroicons") / "heroicons.zip")


def icon_for(widget: QWidget, name: str, colour: str) -> QPixmap:
    """Return an icon as high as a widget's text. `name` may start with "solid/"."""
    side, ratio = widget.fontMetrics().height() + 2, widget.devicePixelRatioF()
    drawing = _icons().read(f"{name if '/' in name else f'outline/{name}'}.svg")
    pixmap = QPixmap(QSize(side, side) * ratio)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(drawing.replace(b"currentColor", colour.encode())).render(painter)
    pixmap.setDevicePixelRatio(ratio)
    return pixmap


class IconButton(QToolButton):
    """A flat button. Its `text` shows beside the icon if it `has_label`, and else as a tooltip."""

    def __init__(
        self,
        icon: str,
        text: str,
        act: Callable[[], object],
        keys: str = "",
        has_label: bool = False,
    ) -> None:
        super().__init__()
        self._icon = icon
        self.setObjectName("flat")
        self.setText(text)
        self.setAccessibleName(text)
        self.setToolTip(tooltip(text.rstrip("…") + f" ({keys})" * bool(keys)))
        self.show_label(has_label)
        self.clicked.connect(lambda: act())
        self.show_icon(icon)

    def show_label(self, shown: bool) -> None:
        """Show or hide the text."""
        styles = Qt.ToolButtonStyle
        self.setToolButtonStyle(
            styles.ToolButtonTextBesideIcon if shown else styles.ToolButtonIconOnly
        )

    def show_icon(self, name: str) -> None:
        """Change the icon. A solid one has the accent's colour."""
        self._icon, look = name, colours()
        pixmap = icon_for(self, name, look.accent if name.startswith("solid/") else look.text)
        self.setIcon(QIcon(pixmap))
        self.setIconSize(pixmap.deviceIndependentSize().toSize())

    def changeEvent(self, event: QEvent) -> None:
        kinds = QEvent.Type
        if event.type() in (kinds.PaletteChange, kinds.FontChange, kinds.DevicePixelRatioChange):
            self.show_icon(self._icon)
        super().changeEvent(event)
