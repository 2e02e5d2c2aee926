"""The public `Search`: rounds by path, with undo."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from desktop_cbir.base.arrays import Floats, Ints
from desktop_cbir.base.tasks import Cancel, Task
from desktop_cbir.base.text import readable
from desktop_cbir.catalogue.query import Query
from desktop_cbir.catalogue.searches import StoredSearch
from desktop_cbir.errors import (
    InputError,
    checked_count,
    checked_limit,
    checked_text,
    require_choice,
)
from desktop_cbir.library.names import Parts, Paths, as_list
from desktop_cbir.library.own_steps import OwnSteps
from desktop_cbir.library.searches import Rule
from desktop_cbir.media.formats import is_video
from desktop_cbir.records import (
    METHODS,
    AnyPath,
    Box,
    Crop,
    Curve,
    Filter,
    Mark,
    Match,
    PseudoLabel,
    Remaining,
)
from desktop_cbir.search.rounds import Round

if TYPE_CHECKING:
    from desktop_cbir.library.library import Library


class Search:
    """A ranking that learns from marks. It follows the library as photos and tags come and go."""

    def __init__(self, library: "Library", query: Query, base: StoredSearch | None = None) -> None:
        self._library, self._names, self._ranker = library, library.names, library.ranker
        self._kept, self._base = query.next_round(), base
        self._steps = OwnSteps(library.editor)
        self._ranked: tuple[tuple[Query, object], Round] | None = None
        self._paths: dict[int, str] = {}
        library.open_searches.add(self)
        self._current()

    @property
    def round(self) -> int:
        """Return how many rounds of marks the search has learned from."""
        return self._query().next_round().round

    def mark(self, relevant: Parts = (), irrelevant: Parts = ()) -> None:
        """Add one round of marks, on photos or crops. A later mark replaces an earlier one."""
        boxes: dict[int, Box] = {}
        liked, disliked = (self._marked(parts, boxes) for parts in (relevant, irrelevant))
        if both := set(liked) & set(disliked):
            name = readable(self._names.paths(both)[min(both)])
            raise InputError(f"{name} is marked both relevant and irrelevant.")
        shown = self._ranked[1].moments([*liked, *disliked]) if self._ranked else {}
        moments = {photo: moment.seconds for photo, moment in shown.items()}
        self._change_marks(lambda query: query.marked(liked, disliked, boxes, moments))

    def unmark(self, photos: Paths) -> None:
        """Clear the marks on photos. An example among them is one no longer."""
        ids = self._names.require(photos)
        self._change_marks(lambda query: query.unmarked(ids))

    def marks(self) -> list[Mark]:
        """Return the marks, round by round. Those of missing photos wait for their return."""
        marks = self._query().marks
        paths = self._names.paths(self._library.browser.not_gone(marks))
        found = (Mark(paths[p], *mark[:3]) for p, mark in marks.items() if p in paths)
        return sorted(found, key=lambda mark: (mark.round, mark.path))

    def refine(self, *, text: str | None = None, method: str | None = None) -> None:
        """Change the words or the method, and keep the marks."""
        query = self._query()
        words = query.text if text is None else checked_text("text", text)
        require_choice("method", method := query.method if method is None else method, METHODS)
        self._ranker.rank(replace(query, text=words, method=method))  # It may refuse the words.
        self._change("Change Search", lambda now: replace(now, text=words, method=method, cut=None))

    def questions(self, count: int | None = 10) -> list[Match]:
        """Return the unmarked photos that are most worth marking next. None gives them all."""
        count, current = checked_limit("The number of questions", count), self._current()
        ids = current.questions(len(current.snapshot.ids) if count is None else count)
        return self._named(current, ids, current.ranking.scores[current.snapshot.rows(ids)])

    def results(self, limit: int | None = 20) -> list[Match]:
        """Return the examples and relevant photos, the unmarked ones, then the irrelevant ones."""
        limit = checked_limit("The number of results", limit)
        current = self._current()
        return self._named(current, *current.results(limit))

    def matches(self, count: int | None = None) -> list[Match]:
        """Return the results above the cut-off or, with a `count`, that many. Nothing changes."""
        return self._named(*self._matches(checked_limit("The number of matches", count)))

    def cut(self, count: int | None) -> None:
        """End the matches after `count` results, until the next mark. None puts the line back."""
        count = checked_limit("The number of matches", count)
        self._change("Move Line", lambda query: query.with_cut(count))

    def new_matches(self) -> list[Match]:
        """Return the matches among the photos that were added since the search was last saved."""
        current, ids, scores = self._matches()
        new = ids > self._query().seen_up_to
        return self._named(current, ids[new], scores[new])

    def remaining(self) -> Remaining | None:
        """Return how many matches `matches` probably misses, or None with nothing to go by."""
        current = self._current()
        return current.remaining(current.match_count(self._query().cut))

    def coverage(self) -> float:
        """Return the share of the photos that were searched. It is 1 once all are indexed."""
        covered = self._library.browser.covered_by(self._current().snapshot)
        return covered.described / covered.photos if covered.photos else 1.0

    def doubted_marks(self) -> list[str]:
        """Return the marked photos that disagree with the other marks, the oddest first."""
        return self._names.in_order(self._current().doubted_marks())

    def pseudo_labels(self) -> list[PseudoLabel]:
        """Return the photos that the method labelled itself in this round."""
        guesses = self._current().pseudo_labels
        paths = self._names.paths(guess.photo for guess in guesses)
        return [
            PseudoLabel(
                paths[g.photo], g.relevant, g.membership, g.cluster_agreement, g.svm_agreement
            )
            for g in guesses
            if g.photo in paths
        ]

    def resembling(self, photo: AnyPath, count: int = 3) -> list[str]:
        """Return the marked photos that are most like one, the closest first."""
        count, [wanted] = checked_count("The number of photos", count), self._names.require([photo])
        return self._names.in_order(self._current().resembles(wanted, count))

    def curve(
        self,
        truth: Filter | Paths | None = None,
        *,
        round: int | None = None,
        method: str | None = None,
        cancel: Cancel = None,
    ) -> Curve | None:
        """Return precision against recall, or None where too little is known.

        `truth` names the right photos. Without it the curve is the one that the chances expect.
        """
        task, current, right = Task(cancel=cancel), self._current(), None
        if isinstance(truth, Filter):
            right = self._library.browser.files(self._names.checked(truth))
        elif truth is not None:
            right = np.array(self._names.require(truth), np.int64)
        query = replace(current.query, method=method or current.query.method)
        if round is not None:
            if checked_count("The round", round) > query.round:
                raise InputError(f"This search has no round {round}: it is at {query.round}.")
            query = query.as_of(round)
        if query != current.query:
            current = self._ranker.rerank(current, query, task)
        return self._ranker.curve(current, right)

    def tag_matches(self, tag: str) -> int:
        """Tag the matches and return their number. The irrelevant marks reject the tag."""
        (current, matches, _), denied = self._matches(), sorted(self._query().irrelevant)
        edited = self._library.editor.tag_matches(tag, matches, denied, current)
        self._steps.add(edited.step)
        return len(matches)

    def undo(self) -> bool:
        """Take back the last change that this object made. Return whether there was one."""
        return self._steps.turn(back=True)

    def redo(self) -> bool:
        """Repeat what `undo` took back. Return whether there was anything."""
        return self._steps.turn(back=False)

    def save(self, name: str) -> None:
        """Keep the search and its marks under a name, in place of any other of that name."""
        self._base = self._library.searches.save(name, self._query(), self._base)
        self._kept = self._base.query

    def _let_go(self) -> None:
        """Drop the round, and with it the vectors' file. The next question ranks again."""
        self._ranked = None

    def _query(self) -> Query:
        return self._library.searches.following(self._kept)

    def _change(self, label: str, rule: Rule) -> None:
        before = self._query()
        if (after := rule(before)) == before:
            return

        def turn(back: bool) -> bool:
            self._kept = replace(before if back else after, seen_up_to=self._kept.seen_up_to)
            return True

        turn(back=False)
        self._steps.add(turn)

    def _change_marks(self, rule: Callable[[Query], Query]) -> None:
        def as_a_round(query: Query) -> Query:
            changed = rule(query := query.next_round())
            return query if changed == query else changed.next_round().with_cut(None)

        self._change("Mark", as_a_round)

    def _marked(self, parts: Parts, boxes: dict[int, Box]) -> list[int]:
        given = as_list(parts)
        ids = self._names.require([part.path if isinstance(part, Crop) else part for part in given])
        for photo, part in zip(ids, given, strict=True):
            if isinstance(part, Crop):
                boxes[photo] = self._ranker.box_on(photo, part.box)
        return ids

    def _current(self) -> Round:
        query = replace(self._query(), cut=None, seen_up_to=0)
        basis, kept = (query, self._ranker.basis(query)), self._ranked
        if kept is None or kept[0] != basis:
            self._ranked = basis, self._ranker.rank(query)
            if kept is None or kept[0][1] != basis[1]:
                self._paths = {}
            return self._ranked[1]
        return kept[1]

    def _matches(self, count: int | None = None) -> tuple[Round, Ints, Floats]:
        current = self._current()
        count = current.match_count(self._query().cut) if count is None else count
        return current, *current.results(count)

    def _named(self, current: Round, ids: Ints, scores: Floats) -> list[Match]:
        photos, paths = ids.tolist(), self._paths
        if missing := [photo for photo in photos if photo not in paths]:
            paths.update(self._names.paths(missing))
        moments = {photo: moment.seconds for photo, moment in current.moments(ids).items()}
        seconds = [moments.get(p, 0.0) if is_video(paths.get(p, "")) else None for p in photos]
        chances, boxes = current.chances(ids).tolist(), current.boxes(ids)
        facts = zip(scores.tolist(), chances, boxes, seconds, strict=True)
        return [Match(paths[p], *each) for p, each in zip(photos, facts, strict=True) if p in paths]


class ShownSearch(Search):
    """The search in the folder's window. Each change is stored at once, and the window follows."""

    def save(self, name: str) -> None:
        """Keep the search under a name. Later marks are saved with it."""
        self._library.searches.save_shown(name, self._query().where)

    def _query(self) -> Query:
        return self._library.searches.shown().query

    def _change(self, label: str, rule: Rule) -> None:
        self._steps.add(self._library.searches.change_shown(label, rule))


def by_words_alone(library: "Library", words: str, method: str) -> Search:
    """Return a search in which no tag, fact or writing has a say, since it may be the truth."""
    return Search(
        library, replace(library.ranker.query((), words, None, method, None), words_alone=True)
    )
