"""The feedback protocol: a simulated user who works through the public `Search`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from desktop_cbir.base.arrays import Floats
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.base.text import leaf, readable
from desktop_cbir.errors import InputError, explained
from desktop_cbir.evaluation import measures
from desktop_cbir.evaluation.truth import Truth
from desktop_cbir.learning.feedback.precision import precision_at_recall
from desktop_cbir.library import Library
from desktop_cbir.library.search import Search
from desktop_cbir.records import AnyPath, Remaining
from desktop_cbir.search.parsing.tokens import quoted

RECALLS = np.arange(1, 21) / 20
QUESTIONS = 10
ENOUGH_RECALL = 0.9


@dataclass(frozen=True)
class Target:
    """The photos that the user wants, by path, and the example that they start from, if any.

    Without an example they type the label. The example is not among the wanted photos.
    """

    label: str
    example: str | None
    wanted: frozenset[str]


@dataclass(frozen=True)
class User:
    """They judge `first_marks` results, then ten questions a round. `errors` is a share."""

    rounds: int = 5
    first_marks: int = 10
    errors: float = 0.0
    only_relevant: bool = False


@dataclass(frozen=True)
class Outcome:
    """One search after one round. Fresh measures leave the marked photos out.

    `ceiling` is the average precision of a perfect learner that must list the user's wrong marks
    where they put them. `left` is the true number of unmarked matches below the line.
    """

    marks: int
    average_precision: float
    fresh_average_precision: float
    accuracy: float
    fresh_accuracy: float
    ceiling: float
    precision_by_recall: Floats
    match_f1: float
    match_recall: float
    remaining: Remaining | None
    left: int


@dataclass(frozen=True)
class Summary:
    """One round, averaged over the searches.

    `range_holds` is the share of searches whose range of remaining matches holds the truth, and
    `range_width` the median of its width over the target's size.
    """

    method: str
    round: int
    map: float
    fresh_map: float
    p_at_10: float
    fresh_p_at_10: float
    f1_of_matches: float
    range_holds: float
    range_width: float | None


@dataclass(frozen=True)
class Trial:
    """One method's searches: `outcomes[t][r]` is target t after round r."""

    method: str
    user: User
    targets: Sequence[Target]
    outcomes: Sequence[Sequence[Outcome]]

    def values(self, measure: str, round: int) -> Floats:
        """Return one field of `Outcome` for each search."""
        return np.array([getattr(search[round], measure) for search in self.outcomes])

    def summary(self, round: int) -> Summary:
        """Return the averages of one round."""
        names = "average_precision", "fresh_average_precision", "accuracy", "fresh_accuracy"
        ap, fresh, top, fresh_top = (float(self.values(name, round).mean()) for name in names)
        ranges = [
            (told.low <= search[round].left <= told.high, (told.high - told.low) / len(t.wanted))
            for t, search in zip(self.targets, self.outcomes, strict=True)
            if (told := search[round].remaining)
        ]
        holds = sum(held for held, _ in ranges) / len(self.targets)
        width = float(np.median([width for _, width in ranges])) if ranges else None
        f1 = float(self.values("match_f1", round).mean())
        return Summary(self.method, round, ap, fresh, top, fresh_top, f1, holds, width)

    def marks_to_find_most(self) -> Floats:
        """Return the marks after which each search's matches held 90% of its target, or infinity.

        A set counts only while at least half of it is right, so that a huge one cannot win.
        """
        return np.array(
            [
                next((outcome.marks for outcome in search if _found_most(outcome)), np.inf)
                for search in self.outcomes
            ]
        )


def choose_targets(
    library: Library,
    truth: Truth,
    queries: AnyPath | None = None,
    by_words: bool = False,
    smallest: int = 2,
    seed: int = 0,
) -> list[Target]:
    """Return a target for each label of each photo in `queries`, by default queries.txt.

    Without such a list, each label of at least `smallest` photos gets one example, by `seed`.
    """
    paths = library.names.paths(truth.labels)
    members = {
        label: frozenset(paths[photo] for photo in photos)
        for label, photos in truth.photos_by_label().items()
        if len(photos) >= max(smallest, 2)
    }
    file = library.names.folder / "queries.txt" if queries is None else Path(queries).expanduser()
    if by_words:
        targets = [Target(label, None, photos) for label, photos in members.items()]
    elif queries is not None or file.exists():
        targets = [
            Target(label, paths[photo], members[label] - {paths[photo]})
            for photo in library.names.require(_lines(file))
            for label in truth.labels.get(photo, ())
            if label in members
        ]
    else:
        random, targets = np.random.default_rng(seed), []
        pictures = library.browser.rows(truth.labels).values()
        unreadable = {paths[row.id] for row in pictures if row.picture is None}
        for label, photos in members.items():
            if choices := sorted(photos - unreadable):
                example = choices[random.integers(len(choices))]
                targets.append(Target(label, example, photos - {example}))
    if not targets:
        raise InputError(
            f"There is nothing to search for: no query's label is on {max(smallest, 2)} photos."
        )
    return targets


def by_words_alone(library: Library, words: str, method: str) -> Search:
    """Return a search in which no tag, fact or writing has a say, since it may be the truth."""
    return library.search(text=quoted(words), method=method)


def run_trial(
    library: Library, targets: Sequence[Target], method: str, user: User, task: Task = UNWATCHED
) -> Trial:
    """Let the user search for each target. It stores nothing, and gives the same each time."""
    numbered = task.track(f"Searching with {method}", enumerate(targets), len(targets))
    outcomes = [_simulate(library, target, method, user, seed) for seed, target in numbered]
    return Trial(method, user, targets, outcomes)


def _simulate(
    library: Library, target: Target, method: str, user: User, seed: int
) -> list[Outcome]:
    if target.example is None:
        search = by_words_alone(library, leaf(target.label), method)
    else:
        search = library.search(like=target.example, method=method)
    random = np.random.default_rng(seed)
    marks: dict[str, bool] = {}
    outcomes = [_score(search, target, marks)]
    for round in range(user.rounds):
        shown = search.questions(QUESTIONS) if round else search.results(user.first_marks + 1)
        paths = [match.path for match in shown if match.path != target.example]
        paths = paths[: QUESTIONS if round else user.first_marks]
        said = {path: (path in target.wanted) != (random.random() < user.errors) for path in paths}
        liked = [path for path in paths if said[path]]
        disliked = [] if user.only_relevant else [path for path in paths if not said[path]]
        search.mark(liked, disliked)
        marks |= {path: said[path] for path in [*liked, *disliked]}
        outcomes.append(_score(search, target, marks))
    return outcomes


def _score(search: Search, target: Target, marks: dict[str, bool]) -> Outcome:
    wanted = target.wanted
    ranked = [match.path for match in search.results(None) if match.path != target.example]
    hits = np.array([path in wanted for path in ranked], bool)
    liked = sum(marks.values())
    unmarked = slice(liked, len(ranked) - (len(marks) - liked))
    fresh, perfect = hits[unmarked], hits.copy()
    for part in slice(liked), unmarked, slice(unmarked.stop, None):
        perfect[part] = np.sort(hits[part])[::-1]
    matches = {match.path for match in search.matches()} - {target.example}
    return Outcome(
        marks=len(marks),
        average_precision=measures.average_precision(hits),
        fresh_average_precision=measures.average_precision(fresh),
        accuracy=measures.retrieval_accuracy(hits),
        fresh_accuracy=measures.retrieval_accuracy(fresh),
        ceiling=measures.average_precision(perfect),
        precision_by_recall=precision_at_recall(hits, RECALLS),
        match_f1=measures.f1(len(matches & wanted), len(matches), len(wanted)),
        match_recall=len(matches & wanted) / len(wanted),
        remaining=search.remaining(),
        left=len(wanted - matches - marks.keys()),
    )


def _found_most(outcome: Outcome) -> bool:
    recall = outcome.match_recall
    f1_at_half_precision = recall / (0.5 + recall)
    return recall >= ENOUGH_RECALL and outcome.match_f1 >= f1_at_half_precision


def _lines(file: Path) -> list[str]:
    with explained(f"read {readable(str(file))}"):
        text = file.read_text("utf-8-sig", "surrogateescape")
    return [line.strip() for line in text.splitlines() if line.strip()]
