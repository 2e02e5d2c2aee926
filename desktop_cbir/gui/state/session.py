"""All the state of one open folder, put together."""

from PySide6.QtCore import QObject, QStringListModel

from desktop_cbir.gui.state.browser import Browser
from desktop_cbir.gui.state.finder import Finder
from desktop_cbir.gui.state.folder import OpenFolder
from desktop_cbir.gui.state.indexing import Indexing
from desktop_cbir.gui.state.pictures import Pictures
from desktop_cbir.gui.state.preferences import Preferences
from desktop_cbir.gui.state.tagging import Tagging
from desktop_cbir.library import Library


class Session(OpenFolder):
    """What every view is given."""

    def __init__(self, library: Library, preferences: Preferences, parent: QObject) -> None:
        super().__init__(library, preferences, parent)
        self.indexing = Indexing(self)
        self.finder = Finder(self, self.indexing)
        self.browser = Browser(self, self.finder)
        self.tagging = Tagging(self, self.indexing)
        self.pictures = Pictures(self)
        self.tag_names = QStringListModel(self)
        self.tags_changed.connect(self._list_tags)

    def begin(self) -> None:
        """Start the work whose cost grows with the folder, once the first screen is up."""
        self.browser.refresh()
        self.finder.reload()
        self.history.refresh()
        self._list_tags()
        self.indexing.start()

    def close(self) -> None:
        """End the threads, then release the catalogue."""
        self.stop()
        self.library.close()

    def _list_tags(self) -> None:
        def show(names: list[str]) -> None:
            if names != self.tag_names.stringList():
                self.tag_names.setStringList(names)

        self.editor.submit(lambda _: self.library.browser.tag_names(), show, "tag names")
