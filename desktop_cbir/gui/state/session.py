"""All the state of one open folder, put together."""

from PySide6.QtCore import QObject, QStringListModel

from desktop_cbir.base.text import ancestors, folded, tidy_tag
from desktop_cbir.gui.state.browser import BrowserState
from desktop_cbir.gui.state.closer import IdleLook
from desktop_cbir.gui.state.finder import Finder
from desktop_cbir.gui.state.folder import OpenFolder
from desktop_cbir.gui.state.indexing import IndexingState
from desktop_cbir.gui.state.pictures import Pictures
from desktop_cbir.gui.state.preferences import Preferences
from desktop_cbir.gui.state.sidecars import Sidecars
from desktop_cbir.gui.state.tagging import Tagging
from desktop_cbir.library import Library


class Session(OpenFolder):
    """What every view is given."""

    def __init__(self, library: Library, preferences: Preferences, parent: QObject) -> None:
        super().__init__(library, preferences, parent)
        self.indexing = IndexingState(self)
        self.finder = Finder(self, self.indexing)
        self.closer = IdleLook(self, self.finder)
        self.pictures = Pictures(self)
        self.browser = BrowserState(self, self.finder, self.pictures)
        self.tagging = Tagging(self, self.indexing)
        self.sidecars = Sidecars(self)
        self.indexing.changed.connect(self._follow_index)
        self.tag_names = QStringListModel(self)
        self.tags_changed.connect(self._list_tags)

    def begin(self) -> None:
        """Start the work whose cost grows with the folder, once the first screen is up."""
        self.browser.refresh()
        self.finder.reload()
        self.history.refresh()
        self._list_tags()
        self.indexing.start()

    def known_tag(self, typed: str) -> str:
        """Return the existing tag that a typed name means. A leading | asks for a new one."""
        tags, wanted = self.tag_names.stringList(), folded(tidy_tag(typed))
        levels = dict.fromkeys(level for tag in tags for level in (*ancestors(tag), tag))
        same = [tag for tag in levels if folded(tag) == wanted]
        ending = [tag for tag in levels if folded(tag).endswith(f"|{wanted}")]
        is_literal = typed.lstrip().startswith("|") or tidy_tag(typed) in levels
        return typed if is_literal else next(iter(same + ending), typed)

    def close(self) -> None:
        """End the threads, then release the catalogue."""
        self.stop()
        self.library.close()

    def _follow_index(self) -> None:
        if self.indexing.report and not self.indexer.is_busy("index"):
            self.sidecars.refresh()

    def _list_tags(self) -> None:
        def show(names: list[str]) -> None:
            if names != self.tag_names.stringList():
                self.tag_names.setStringList(names)

        self.editor.submit(lambda _: self.library.browser.tag_names(), show, "tag names")
