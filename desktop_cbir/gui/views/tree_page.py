"""A section of the sidebar: a tree above its controls."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.views.trees import CountTree
from desktop_cbir.gui.widgets import Item, column, label
from desktop_cbir.records import Filter


class TreePage(QWidget):
    """Advice stands in for the tree while that is empty."""

    def __init__(self, session: Session, tree: CountTree, advice: str, *controls: Item) -> None:
        super().__init__()
        self._session, self._library = session, session.library
        self.tree, self.advice = tree, label(advice, "quiet", wrap=True)
        self.advice.setMargin(4)
        self.key = f"sidebar {id(self)}"
        self._layout = column(self.advice, tree, *controls, gap=0)
        self._layout.setContentsMargins(8, 0, 0, 8)
        self.setLayout(self._layout)

    def refresh(self) -> None:
        """Bring the tree up to date."""
        raise NotImplementedError

    def follow(self, where: Filter) -> None:
        """Select what a filter narrows to, if this page can say it."""

    def show_notes(self, notes: dict[str, str]) -> None:
        """Show names, each with a note."""
        self.tree.show_notes(notes)
        self.advice.setVisible(not notes)

    def _list(self, read: Callable[[], dict[str, str]]) -> None:
        self._session.editor.submit(lambda _: read(), self.show_notes, self.key, priority=-1)
