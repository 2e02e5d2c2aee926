"""One photo, large, with zoom. The arrow keys move through the grid that it came from."""

import os

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QKeyEvent, QMouseEvent, QPixmap, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QDialog, QFrame, QGraphicsScene, QGraphicsView

from desktop_cbir.base.text import readable
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.views.grid import MARK_KEYS, Key, PhotoGrid
from desktop_cbir.gui.widgets import ShortLabel, column, label, row
from desktop_cbir.library.values import PhotoRow

_SIDE, _MOST_ZOOM = 3000, 16.0


class _Zoomer(QGraphicsView):
    """A picture that fits the view at `zoom` 1, and can be dragged when larger."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Photo")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setScene(QGraphicsScene(self))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setBackgroundBrush(Qt.GlobalColor.black)
        self.setDragMode(QGraphicsView.DragMode.ScrollHandDrag)
        self.setTransformationAnchor(QGraphicsView.ViewportAnchor.AnchorUnderMouse)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._item = self.scene().addPixmap(QPixmap())
        self._item.setTransformationMode(Qt.TransformationMode.SmoothTransformation)
        self.zoom = 1.0

    def show_image(self, image: QImage) -> None:
        self._item.setPixmap(QPixmap.fromImage(image))
        self._item.setScale(1000 / max(image.width(), 1))  # A sharper version keeps the view.
        self.setSceneRect(self._item.sceneBoundingRect())
        self.zoom_to(self.zoom)

    def zoom_to(self, zoom: float) -> None:
        self.zoom, area = min(max(zoom, 1), _MOST_ZOOM), self.sceneRect()
        if not self._item.pixmap().isNull():
            fit = min(self.width() / area.width(), self.height() / area.height())
            factor = fit * self.zoom / self.transform().m11()
            self.scale(factor, factor)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_to(self.zoom * 1.002 ** event.angleDelta().y())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.zoom_to(3 if self.zoom == 1 else 1)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.zoom_to(self.zoom)


class Viewer(QDialog):
    """The large view."""

    def __init__(self, session: Session, grid: PhotoGrid) -> None:
        super().__init__(grid.window())
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._session, self._grid = session, grid
        self.picture, self.caption = _Zoomer(), ShortLabel(style="heading")
        keys = label("← → move    + − zoom    P yes    X no    Esc close", "quiet")
        self.setLayout(
            column(self.picture, row(self.caption, keys, margin=8, grow=self.caption), gap=0)
        )
        self.resize(grid.window().size().expandedTo(self.sizeHint()))
        self.finished.connect(self._forget)
        self._load()
        self.open()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, zoom = event.key(), self.picture.zoom
        zooms: dict[int, float] = {Key.Key_Plus: zoom * 1.5, Key.Key_Equal: zoom * 1.5}
        zooms |= {Key.Key_Minus: zoom / 1.5, Key.Key_0: 1}
        steps: dict[int, int] = {
            Key.Key_Left: -1,
            Key.Key_Up: -1,
            Key.Key_Right: 1,
            Key.Key_Down: 1,
        }
        if key in zooms:
            self.picture.zoom_to(zooms[key])
        elif key in (Key.Key_Space, Key.Key_Escape):
            self.reject()
        elif key in steps and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.picture.keyPressEvent(event)
        elif key in steps:
            self._grid.go_to(self._grid.place + steps[key])
            self._load()
        elif key in MARK_KEYS:
            self._grid.mark_and_advance(MARK_KEYS[key])
            self._load()

    def _load(self) -> None:
        photo, photos = self._grid.current or 0, self._session.library.browser
        self._session.thumbnailer.submit(
            lambda _: photos.rows([photo]).get(photo), self._show, "large"
        )

    def _show(self, photo: PhotoRow | None) -> None:
        if photo:
            name = readable(os.path.basename(photo.path))
            mark = {True: "marked yes", False: "marked no", None: ""}[self._grid.mark_of(photo.id)]
            place = f"{self._grid.place + 1:,} of {len(self._grid.ids):,}"
            self.setWindowTitle(name)
            self.caption.setText("  ·  ".join(filter(None, [name, place, mark, photo.problem])))
            self.picture.zoom = 1
            self._session.pictures.preview(photo, _SIDE, self.picture.show_image, "large")

    def _forget(self) -> None:
        self._session.pictures.forget_preview("large")
