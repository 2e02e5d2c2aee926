"""The sidebar's folders: choosing one, and saying which belong to the library."""

import os
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt, Signal

from desktop_cbir.base.text import readable
from desktop_cbir.gui.dialogs.prompts import choose_path, confirm
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.views.tree_page import TreePage
from desktop_cbir.gui.views.trees import CountTree, by_levels
from desktop_cbir.gui.widgets import link
from desktop_cbir.library import Library
from desktop_cbir.records import Filter, Folder

_EXCLUDED = "excluded"


def _notes(library: Library) -> tuple[dict[str, str], dict[str, str], list[Folder]]:
    """Return each folder's note in the tree, why some are excluded, and the added ones."""
    added = library.folders() if library.names.is_whole else []
    tops, excluded = tuple(f"{folder.path}/" for folder in added), library.excluded_folders()
    totals = Counter(dict.fromkeys((folder.path for folder in added), 0))
    for name, count in (dict.fromkeys(excluded, 0) | library.browser.subfolders()).items():
        while name and (not added or f"{name}/".startswith(tops)):
            totals[name] += count
            name = name.rpartition("/")[0]
    away = {folder.path: f"offline · {folder.photos:,}" for folder in added if folder.offline}
    return by_levels(totals, "/") | away | dict.fromkeys(excluded, _EXCLUDED), excluded, added


class FolderPage(TreePage):
    """An excluded folder stays in the tree, so that it can be brought back."""

    all_wanted = Signal()

    def __init__(self, session: Session) -> None:
        self.tool = link("", self._use_tool)
        self.everything = link("All folders", lambda: self.all_wanted.emit(), "Search all of them")
        adding = link("Add a folder…", self.ask_to_add)
        super().__init__(session, CountTree("Folders", "/"), "", self.tool, self.everything, adding)
        self._layout.insertWidget(0, self.tree)
        self._excluded: dict[str, str] = {}
        self._added: dict[str, Folder] = {}
        self.tool.hide()
        self.advice.hide()
        self.everything.setVisible(not self._library.names.is_whole)
        self.tree.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.tree.chosen.connect(self._choose)

    def refresh(self) -> None:
        self._session.editor.submit(lambda _: _notes(self._library), self._show, self.key, -1)

    def follow(self, where: Filter) -> None:
        self.tree.select([where.folder] if where.folder else [])
        self._offer_tool()

    def ask_to_add(self) -> None:
        """Add a folder to the whole library, and show that."""

        def add(folder: Path) -> None:
            then = None if self._library.names.is_whole else self.all_wanted.emit
            self._change(lambda: self._library.add_folder(folder), then)

        choose_path(self, "Add a Folder", "folder", add)

    def _show(self, found: tuple[dict[str, str], dict[str, str], list[Folder]]) -> None:
        notes, self._excluded, added = found
        self._added = {folder.path: folder for folder in added}
        self.tree.show_notes(notes)
        self._offer_tool()

    def _choose(self, names: list[str]) -> None:
        self._session.browser.narrow(folder="".join(names))

    def _offer_tool(self) -> None:
        name = "".join(self.tree.names())
        added, why = self._added.get(name), self._excluded.get(name)
        self.tool.setText("Bring back" if why else "Remove…" if added else "Exclude")
        self.tool.setVisible(bool(name))
        if added and added.offline:
            why = f"Plug in “{added.drive}” to open these photos. You can still find and tag them."
        self.advice.setText(why or "")
        self.advice.setVisible(bool(why))

    def _use_tool(self) -> None:
        name, library = "".join(self.tree.names()), self._library
        if name in self._added:
            text = (
                f"Take {readable(os.path.basename(name))} out of the library? Its files are not "
                "touched, and its tags come back if you add it again."
            )
            remove = lambda: self._change(lambda: library.remove_folder(name))  # noqa: E731
            confirm(self, "Remove Folder", text, "Remove", remove)
        else:
            excluded = name not in self._excluded
            self._change(lambda: library.exclude_folder(name, excluded))

    def _change(self, write: Callable[[], None], then: Callable[[], None] | None = None) -> None:
        def follow(_: None) -> None:
            self._session.browser.narrow(folder="")
            self._session.look_for_changes()
            (then or self._session.indexing.start)()

        self._session.editor.submit(lambda _: write(), follow)
