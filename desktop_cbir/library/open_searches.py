"""Making a script's `Search` objects, and knowing which of them are still in use."""

from typing import TYPE_CHECKING
from weakref import WeakSet

from desktop_cbir.library.browser import Browser
from desktop_cbir.library.editor import Editor
from desktop_cbir.library.names import Names
from desktop_cbir.library.own_steps import OwnSteps
from desktop_cbir.library.query_stores import MemoryStore, WindowStore
from desktop_cbir.library.searching import Searching
from desktop_cbir.library.stored_searches import StoredSearches
from desktop_cbir.query import Query, StoredSearch

if TYPE_CHECKING:  # The learners are slow to import, and listing or tagging needs none.
    from desktop_cbir.library.search import Search


class OpenSearches:
    """Each search holds its last round, and with it the vectors' files."""

    def __init__(
        self,
        stored: StoredSearches,
        searching: Searching,
        names: Names,
        browser: Browser,
        editor: Editor,
    ) -> None:
        self._stored, self._editor = stored, editor
        self._parts = searching, names, browser, editor
        self._open: WeakSet[Search] = WeakSet()

    def new(self, query: Query, base: StoredSearch | None = None) -> "Search":
        """Return a search of its own for a query, which may have come from a saved one."""
        return self._search(MemoryStore(self._stored, OwnSteps(self._editor), query, base))

    def of_window(self) -> "Search":
        """Return the search that the folder's window shows."""
        return self._search(WindowStore(self._stored, OwnSteps(self._editor)))

    def let_go(self) -> None:
        """Have every search drop its round."""
        for search in list(self._open):
            search._let_go()

    def _search(self, store: MemoryStore | WindowStore) -> "Search":
        from desktop_cbir.library.search import Search

        self._open.add(search := Search(store, *self._parts))
        return search
