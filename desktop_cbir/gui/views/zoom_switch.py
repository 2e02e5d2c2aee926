"""The switch between whole thumbnails and the places where they matched."""

from PySide6.QtWidgets import QCheckBox

from desktop_cbir.gui.state.pictures import Pictures


class ZoomSwitch(QCheckBox):
    """All such switches show one setting."""

    def __init__(self, pictures: Pictures) -> None:
        super().__init__("Zoom to the box")
        self.setToolTip("Show the place in each photo where it was seen (Z)")
        self.setChecked(pictures.zoomed)
        self.toggled.connect(pictures.zoom)
        pictures.zoom_changed.connect(self.setChecked)
