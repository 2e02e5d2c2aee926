"""What the window shows before a folder is open."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QWidget

from desktop_cbir.base.locations import resource
from desktop_cbir.base.text import readable
from desktop_cbir.gui.widgets import button, column, label, literal, panel, row


def icon() -> QIcon:
    """Return the program's icon."""
    return QIcon(str(resource("icon.svg")))


class Welcome(QWidget):
    """Offers a folder of the user's own, the sample, and the recent folders."""

    def __init__(
        self,
        choose: Callable[[], object],
        sample: Callable[[], object],
        reopen: Callable[[str], object],
        everything: Callable[[], object],
        recent: list[str],
    ) -> None:
        super().__init__()
        logo, title = label(), label("Desktop CBIR", "title")
        logo.setPixmap(icon().pixmap(88, 88))
        text = label(
            "Show it what you are looking for, and it finds the rest.\n"
            "Your photos stay on this computer, unchanged.",
            "quiet",
        )
        for each in logo, title, text:
            each.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.choose = button("Open a photo folder…", choose, primary=True)
        self.sample = button("Try it on sample photos", sample)
        middle = column(None, logo, title, text, row(self.choose, self.sample, margin=6), gap=12)
        if recent:
            middle.addWidget(button("All my folders", everything))
            middle.addWidget(label("Recent folders", "heading"))
        for folder in recent[:5]:
            name = literal(readable(Path(folder).name or folder))
            middle.addWidget(button(name, lambda f=folder: reopen(f), readable(folder)))  # type: ignore[misc]
        middle.addStretch(1)
        self.setLayout(row(None, panel(middle), None))
