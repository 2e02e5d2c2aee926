"""The sidebar's tags or albums, with what can be done to one."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QAbstractItemView, QMenu

from desktop_cbir.base.text import ancestors, counted, leaf, plain_words
from desktop_cbir.gui.dialogs.prompts import ask_text, confirm
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.views.tree_page import TreePage
from desktop_cbir.gui.views.trees import CountTree, by_levels
from desktop_cbir.gui.widgets import line_edit, link, tag_edit
from desktop_cbir.records import Filter

_FEW = 12


class TagPage(TreePage):
    """Its menu is on a button, on a right click, and on the Menu key."""

    review_wanted = Signal(object)

    def __init__(self, session: Session, are_albums: bool = False) -> None:
        self._are_albums, title = are_albums, "Albums" if are_albums else "Tags"
        self.tools = link("More…", lambda: None, "What can be done with the selected one")
        advice = (
            "Select photos, and add them to an album."
            if are_albums
            else "Select a photo, and type a tag."
        )
        super().__init__(session, CountTree(title, "|"), advice, self.tools)
        self.filter = line_edit(f"Filter of {title.lower()}", "Filter…")
        self.filter.setClearButtonEnabled(True)
        self.filter.textChanged.connect(self._sift)
        self.filter.returnPressed.connect(self._choose_first)
        self._layout.insertWidget(0, self.filter)
        self.filter.hide()
        self.setTabOrder(self.filter, self.tree)
        self.setTabOrder(self.tree, self.tools)
        self.tree.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.tree.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.tree.chosen.connect(lambda names: session.browser.narrow(tags=tuple(names)))
        self.tools.setMenu(menu := QMenu(self.tools))
        for text, key, act in [
            ("&Find More Like These", "Ctrl+Shift+F", self._find_more),
            *[("Re&view", "Ctrl+R", self.review_wanted.emit)] * (not are_albums),
            ("Make It a &Tag" if are_albums else "Make It an &Album", "", self._change_kind),
            ("&Rename…", "F2", self._ask_to_rename),
            ("&Move Under…", "Ctrl+M", self._ask_to_move),
            ("Mer&ge Into…", "Ctrl+G", self._ask_to_merge),
            ("&Delete…", "Del", self._ask_to_delete),
        ]:
            action = menu.addAction(text, key, partial(self._on_selected, act))
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            self.tree.addAction(action)
        self.follow(Filter())

    def refresh(self) -> None:
        self._list(lambda: by_levels(self._library.browser.tag_tree(self._are_albums), "|"))

    def follow(self, where: Filter) -> None:
        self.tree.select(list(where.tags))
        self.tools.setVisible(len(where.tags) == 1 and where.tags[0] in self.tree.entries)

    def show_notes(self, notes: dict[str, str]) -> None:
        super().show_notes(notes)
        self.filter.setVisible(
            len(notes) > _FEW or self.filter.hasFocus() or bool(self.filter.text())
        )
        self.follow(self._session.browser.how.where)
        self._sift()

    def _sift(self) -> None:
        wanted, entries = plain_words(self.filter.text()), self.tree.entries
        fitting = {tag for tag in entries if not wanted or wanted in plain_words(tag)}
        above = {level for tag in fitting for level in ancestors(tag)} if wanted else set()
        for tag, item in entries.items():
            item.setHidden(tag not in fitting and tag not in above)
            item.setExpanded(item.isExpanded() or tag in above)
        self.tree.updateGeometry()

    def _choose_first(self) -> None:
        wanted = plain_words(self.filter.text())
        if found := [item for tag, item in self.tree.entries.items() if wanted in plain_words(tag)]:
            self.tree.setCurrentItem(found[0])
            self.tree.setFocus()

    def _on_selected(self, act: Callable[[str], object]) -> None:
        if len(names := self.tree.names()) == 1:
            act(names[0])
        else:
            self._session.noticed.emit("Select one tag first.")

    def _change_kind(self, tag: str) -> None:
        self._session.tagging.set_learned(tag, self._are_albums)

    def _find_more(self, tag: str) -> None:
        self.tree.clearSelection()
        self._session.finder.start(tag=tag)

    def _ask_to_rename(self, tag: str) -> None:
        self._ask_for_name(tag, "Rename Tag", f"The new name of “{tag}”.", tag, str)

    def _ask_to_move(self, tag: str) -> None:
        text, known = f"The tag to put “{tag}” under, or | for the top.", self._session.known_tag
        self._ask_for_name(tag, "Move Tag", text, "", lambda to: f"{known(to)}|{leaf(tag)}")

    def _ask_to_merge(self, tag: str) -> None:
        text = f"The tag that takes the place of “{tag}”."
        self._ask_for_name(tag, "Merge Tag", text, "", self._session.known_tag)

    def _ask_for_name(
        self, tag: str, title: str, text: str, start: str, new_name: Callable[[str], str]
    ) -> None:
        def ask(photos: int) -> None:
            (field := tag_edit(self._session.tag_names)).setText(start)
            reach = f"{text} This changes {counted(photos, 'photo')}, in all your folders."
            ask_text(self, title, reach, field, lambda typed: rename(tag, new_name(typed)))

        rename = self._session.tagging.rename
        self._session.tagging.count(tag, ask)

    def _ask_to_delete(self, tag: str) -> None:
        def ask(count: int) -> None:
            photos, delete = counted(count, "photo"), self._session.tagging.delete
            text = f"Take “{tag}” and the tags below it off {photos}, in all your folders?"
            confirm(self, "Delete Tag", text, "Delete tag", lambda: delete(tag))

        self._session.tagging.count(tag, ask)
