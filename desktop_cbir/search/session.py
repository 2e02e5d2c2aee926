"""The search session: each thing that a user can do to a search, for every front end.

An action is a rule from one query to the next. A store applies it to the query as it stands then,
so no action overwrites what another window or a script did meanwhile.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol

from desktop_cbir.query import Answer, Look, Query
from desktop_cbir.records import Box

if TYPE_CHECKING:  # The learners are slow to import, and listing or tagging needs none.
    from desktop_cbir.search.rounds import Round

Rule = Callable[[Query], Query]
CLOSER_LOOKS = 40  # The unmarked photos that a closer look reads, unless it is told a number.


class QueryStore(Protocol):
    """Where a session's query is kept: in memory, or in the catalogue as a window's search."""

    @property
    def query(self) -> Query:
        """Return the query as it stands."""

    def change(self, label: str | None, rule: Rule) -> None:
        """Apply a rule to the query. With a `label`, that is a step to undo."""


class SearchSession:
    """A search by photo id. `round` is the one that the user is looking at, if any.

    A mark teaches nothing until the next round. In the window the user asks for that, and a script
    gets it with each call, by passing `learn`.
    """

    def __init__(self, store: QueryStore) -> None:
        self._store = store
        self.round: Round | None = None

    def mark(
        self,
        relevant: Iterable[int] = (),
        irrelevant: Iterable[int] = (),
        boxes: Mapping[int, Box] | None = None,
        learn: bool = False,
    ) -> None:
        """Mark photos, each with any box on it. A video is marked at the moment that is shown."""
        said = dict.fromkeys(relevant, True) | dict.fromkeys(irrelevant, False)
        shown = self.round.moments(list(said)) if self.round else {}
        answers = {
            photo: Answer(
                relevant=is_relevant,
                box=(boxes or {}).get(photo),
                seconds=shown[photo].seconds if photo in shown else None,
            )
            for photo, is_relevant in said.items()
        }
        self._change_marks(lambda query: query.marked(answers), learn)

    def unmark(self, photos: Iterable[int], learn: bool = False) -> None:
        """Clear the marks on photos. An example among them is one no longer."""
        cleared = list(photos)
        self._change_marks(lambda query: query.unmarked(cleared), learn)

    def add_looks(self, looks: Mapping[int, Look], as_step: bool = True) -> None:
        """Let close-ups count from now on. The ranking changes, so the user's cut-off is reset."""

        def rule(query: Query) -> Query:
            return replace(query, looks={**query.looks, **looks}, cut=None)

        if looks:
            self._store.change("Look Closer" if as_step else None, rule)

    def next_round(self) -> None:
        """Commit the marks so far to the next round. New marks reset the user's cut-off."""
        taught = self.round and self.round.query.marks

        def rule(query: Query) -> Query:
            return query.committed() if query.marks == taught else _commit_and_reset_cut(query)

        self._store.change(None, rule)

    def refine(self, text: str | None = None, method: str | None = None) -> None:
        """Change the words or the method, and keep the marks."""

        def rule(query: Query) -> Query:
            words = query.text if text is None else text
            looks = query.looks if words == query.text else {}  # They show where the words matched.
            changed = replace(query, text=words, method=method or query.method, looks=looks)
            return _commit_and_reset_cut(changed)

        self._store.change("Change Search", rule)

    def move_line(self, cut: int | None) -> None:
        """End the matches after `cut` results, or with None where the program would."""
        self._store.change("Move Line", lambda query: replace(query, cut=cut))

    def match_count(self) -> int:
        """Return how many of the round's results lie above the line."""
        return self.round.match_count(self._store.query.cut) if self.round else 0

    def _change_marks(self, rule: Rule, learn: bool) -> None:
        def as_a_round(query: Query) -> Query:
            changed = rule(query := query.committed())
            return query if changed == query else _commit_and_reset_cut(changed)

        self._store.change("Mark", as_a_round if learn else rule)


def _commit_and_reset_cut(query: Query) -> Query:
    """The cut-off counted the results of the last ranking, so it cannot outlive that."""
    return replace(query.committed(), cut=None)
