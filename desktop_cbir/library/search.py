"""The public `Search`: rounds by path, with undo."""

from dataclasses import replace

import numpy as np

from desktop_cbir.base.arrays import Floats, Ints
from desktop_cbir.base.tasks import Cancel, OnProgress, Task
from desktop_cbir.base.text import readable
from desktop_cbir.errors import (
    InputError,
    checked_count,
    checked_limit,
    require_choice,
)
from desktop_cbir.library.browser import Browser
from desktop_cbir.library.editor import Editor
from desktop_cbir.library.late_boxes import boxes_on_use
from desktop_cbir.library.names import Names, Parts, Paths, as_list
from desktop_cbir.library.query_stores import MemoryStore, WindowStore
from desktop_cbir.library.searching import Searching
from desktop_cbir.library.snapshots import mending
from desktop_cbir.media.formats import is_video
from desktop_cbir.query import Query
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
from desktop_cbir.search.curves import precision_recall
from desktop_cbir.search.rounds import Round
from desktop_cbir.search.session import CLOSER_LOOKS, SearchSession


class Search:
    """A ranking that learns from marks. It follows the library as photos and tags come and go.

    It turns paths into ids for its `SearchSession`, and ranks whenever it is asked for an answer
    that its last round no longer gives.
    """

    def __init__(
        self,
        store: MemoryStore | WindowStore,
        searching: Searching,
        names: Names,
        browser: Browser,
        editor: Editor,
    ) -> None:
        self._store, self._session, self._searching = store, SearchSession(store), searching
        self._names, self._browser, self._editor = names, browser, editor
        self._ranked: tuple[Query, object] | None = None
        self._paths: dict[int, str] = {}
        self._current()

    @property
    def round(self) -> int:
        """Return how many rounds of marks the search has learned from."""
        return self._store.query.committed().round

    def mark(self, relevant: Parts = (), irrelevant: Parts = ()) -> None:
        """Add one round of marks, on photos or crops. A later mark replaces an earlier one."""
        boxes: dict[int, Box] = {}
        liked, disliked = (self._marked(parts, boxes) for parts in (relevant, irrelevant))
        if both := set(liked) & set(disliked):
            name = readable(self._names.paths(both)[min(both)])
            raise InputError(f"{name} is marked both relevant and irrelevant.")
        if any(map(is_video, self._names.paths([*liked, *disliked]).values())):
            self._current()  # A video is marked at the moment that the results give for it now.
        self._session.mark(liked, disliked, boxes, learn=True)

    def unmark(self, photos: Paths) -> None:
        """Clear the marks on photos. An example among them is one no longer."""
        self._session.unmark(self._ids(photos), learn=True)

    def marks(self) -> list[Mark]:
        """Return the marks, round by round. Those of missing photos wait for their return."""
        marks = self._store.query.marks
        paths = self._names.paths(self._browser.not_gone(marks))
        found = (Mark(paths[p], *mark[:3]) for p, mark in marks.items() if p in paths)
        return sorted(found, key=lambda mark: (mark.round, mark.path))

    def refine(self, *, text: str | None = None, method: str | None = None) -> None:
        """Change the words or the method, and keep the marks."""
        text = None if text is None else self._searching.checked_words(text)
        if method is not None:
            require_choice("method", method, METHODS)
        self._session.refine(text, method)

    def look_closer(
        self, count: int = CLOSER_LOOKS, *, progress: OnProgress = None, cancel: Cancel = None
    ) -> None:
        """Read the `count` most promising unmarked photos again, zoomed in, and rank by both views.

        Up to half as many marks are read with them. It holds for later rounds, and can be undone.
        """
        count, task = checked_count("The number of photos", count), Task(progress, cancel)
        self._session.add_looks(self._searching.look_closer(self._current(), count, task))

    def done(self) -> bool:
        """Return whether no question is worth asking, since no photo is left in doubt."""
        return self._current().is_done

    @mending
    def questions(self, count: int | None = 10) -> list[Match]:
        """Return the unmarked photos that are most worth marking next. None gives them all."""
        count, current = checked_limit("The number of questions", count), self._current()
        ids = current.questions(len(current.snapshot.ids) if count is None else count)
        return self._named(current, ids, current.scores(ids))

    @mending
    def results(self, limit: int | None = 20) -> list[Match]:
        """Return the examples and relevant photos, the unmarked ones, then the irrelevant ones."""
        limit = checked_limit("The number of results", limit)
        current = self._current()
        return self._named(current, *current.results(limit))

    @mending
    def matches(self, count: int | None = None) -> list[Match]:
        """Return the results above the cut-off or, with a `count`, that many. Nothing changes."""
        return self._named(*self._matches(checked_limit("The number of matches", count)))

    def cut(self, count: int | None) -> None:
        """End the matches after `count` results, until the next mark. None puts the line back."""
        self._session.move_line(checked_limit("The number of matches", count))

    @mending
    def new_matches(self) -> list[Match]:
        """Return the matches among the photos that were added since the search was last saved."""
        current, ids, scores = self._matches()
        new = ids > self._store.query.seen_up_to
        return self._named(current, ids[new], scores[new])

    def remaining(self) -> Remaining | None:
        """Return how many matches `matches` probably misses, or None with nothing to go by."""
        return self._current().remaining(self._session.match_count())

    def mistaken(self) -> Remaining:
        """Return how many of `matches` are probably wrong."""
        return self._current().mistaken(self._session.match_count())

    def coverage(self) -> float:
        """Return the least share of the photos that a model or the reading of text has covered."""
        shortfalls = self._searching.shortfalls(self._current())
        return min((each.done / each.photos for each in shortfalls), default=1.0)

    def notes(self) -> list[str]:
        """Return a sentence for each thing that the search could not take in."""
        return self._searching.notes(self._current())

    def doubted_marks(self) -> list[str]:
        """Return the marked photos that disagree with the other marks, the oddest first."""
        return self._names.in_order(self._current().doubted_marks())

    def pseudo_labels(self) -> list[PseudoLabel]:
        """Return the photos that the method labelled itself in this round."""
        guesses = self._current().pseudo_labels
        paths = self._names.paths(guess.photo for guess in guesses)
        return [PseudoLabel(paths[g.photo], *g[1:]) for g in guesses if g.photo in paths]

    def resembling(self, photo: AnyPath, count: int = 3) -> list[str]:
        """Return the marked photos that are most like one, the closest first."""
        count, [wanted] = checked_count("The number of photos", count), self._ids([photo])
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
            right = self._browser.stacks.covers(self._browser.files(self._names.checked(truth)))
        elif truth is not None:
            right = np.array(self._ids(truth), np.int64)
        query = replace(current.query, method=method or current.query.method)
        if round is not None:
            if checked_count("The round", round) > query.round:
                raise InputError(f"This search has no round {round}: it is at {query.round}.")
            query = query.as_of(round)
        if query != current.query:
            current = self._searching.rank(query, task, current)
        return precision_recall(current, right)

    def tag_matches(self, tag: str) -> int:
        """Tag the matches and return their number. The irrelevant marks reject the tag."""
        (current, matches, _), denied = self._matches(), sorted(self._store.query.irrelevant)
        edited = self._editor.tag_matches(tag, matches, denied, current)
        self._store.steps.add(edited.step)
        return len(matches)

    def undo(self) -> bool:
        """Take back the last change that this object made. Return whether there was one."""
        return self._store.steps.turn(back=True)

    def redo(self) -> bool:
        """Repeat what `undo` took back. Return whether there was anything."""
        return self._store.steps.turn(back=False)

    def save(self, name: str) -> None:
        """Keep the search and its marks under a name, in place of any other of that name."""
        self._store.save(name)

    def _let_go(self) -> None:
        """Drop the round, and with it the vectors' files. The next question ranks again."""
        self._session.round = self._ranked = None

    def _ids(self, photos: Paths) -> list[int]:
        """Any file of a stack means the whole shot."""
        return list(
            self._browser.stacks.covers(np.array(self._names.require(photos), int)).tolist()
        )

    def _marked(self, parts: Parts, boxes: dict[int, Box]) -> list[int]:
        given = as_list(parts)
        ids = self._ids([part.path if isinstance(part, Crop) else part for part in given])
        for photo, part in zip(ids, given, strict=True):
            if isinstance(part, Crop):
                boxes[photo] = self._searching.box_on(photo, part.box)
        return ids

    def _current(self) -> Round:
        query, session = replace(self._store.query, cut=None, seen_up_to=0), self._session
        state = self._searching.state(query)
        if session.round is None or self._ranked != (query, state):
            session.round = self._searching.rank(query, last=session.round)
            if self._ranked is None or self._ranked[1] != state:
                self._paths = {}
            self._ranked = query, state
        return session.round

    def _matches(self, count: int | None = None) -> tuple[Round, Ints, Floats]:
        current = self._current()
        count = self._session.match_count() if count is None else count
        return current, *current.results(count)

    def _named(self, current: Round, ids: Ints, scores: Floats) -> list[Match]:
        photos, paths = ids.tolist(), self._paths
        if missing := [photo for photo in photos if photo not in paths]:
            paths.update(self._names.paths(missing))
        moments = {photo: moment.seconds for photo, moment in current.moments(ids).items()}
        seconds = [moments.get(p, 0.0) if is_video(paths.get(p, "")) else None for p in photos]
        chances, boxes = current.chances(ids).tolist(), boxes_on_use(ids, current.boxes)
        facts = zip(scores.tolist(), chances, boxes, seconds, strict=True)
        return [Match(paths[p], *each) for p, each in zip(photos, facts, strict=True) if p in paths]
