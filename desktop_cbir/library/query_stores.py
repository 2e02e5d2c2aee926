"""Where a script's search keeps its query: in memory, or in the catalogue with the window's."""

from dataclasses import replace

from desktop_cbir.library.own_steps import OwnSteps
from desktop_cbir.library.stored_searches import StoredSearches
from desktop_cbir.query import Query, StoredSearch
from desktop_cbir.search.session import Rule


class MemoryStore:
    """Holds a query until it is saved. `base` is the saved search that it was opened from."""

    def __init__(
        self, searches: StoredSearches, steps: OwnSteps, query: Query, base: StoredSearch | None
    ) -> None:
        self._searches, self.steps = searches, steps
        self._query, self._base = query.committed(), base

    @property
    def query(self) -> Query:
        """Return the query as it stands."""
        return self._searches.following(self._query)

    def change(self, label: str | None, rule: Rule) -> None:
        """Apply a rule to the query, as a step to undo."""

        def turn(back: bool) -> bool:
            self._query = replace(before if back else after, seen_up_to=self._query.seen_up_to)
            return True

        if (after := rule(before := self.query)) != before:
            turn(back=False)
            self.steps.add(turn)

    def save(self, name: str) -> None:
        """Keep the query under a name."""
        self._base = self._searches.save(name, self.query, self._base)
        self._query = self._base.query


class WindowStore:
    """The query of the folder's window. Each change is stored at once, and the window follows."""

    def __init__(self, searches: StoredSearches, steps: OwnSteps) -> None:
        self._searches, self.steps = searches, steps

    @property
    def query(self) -> Query:
        """Return the query as it stands."""
        return self._searches.shown().query

    def change(self, label: str | None, rule: Rule) -> None:
        """Apply a rule to the query, as a step in the folder's journal."""
        self.steps.add(self._searches.change_shown(label, rule))

    def save(self, name: str) -> None:
        """Name the search. Later marks are saved with it."""
        self._searches.save_shown(name, self.query.where)
