"""The teaching protocol: a simulated user marks one half of the photos, and the other is scored.

Marking takes the easy photos out of a ranking, so only photos that are never marked can show what
the marks taught.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.base.text import leaf
from desktop_cbir.errors import InputError
from desktop_cbir.evaluation.measures import average_precision
from desktop_cbir.evaluation.retrieval import QUESTIONS, Target, by_words_alone
from desktop_cbir.evaluation.truth import Truth
from desktop_cbir.library import Library
from desktop_cbir.library.search import Search

MARKS = 0, QUESTIONS, 2 * QUESTIONS
_EXAMPLES, _OFFERED = 2, 60


@dataclass(frozen=True)
class Plan:
    """The paths that may be marked, those that are scored, and what the user searches for."""

    markable: frozenset[str]
    scored: frozenset[str]
    targets: Sequence[Target]


def plan(library: Library, truth: Truth, by_words: bool = False, smallest: int = 2) -> Plan:
    """Split the photos in turn, by path, and choose the labels with `smallest` in each half.

    A search starts from a label's name, or from each of its first two markable photos.
    """
    photos = sorted(library.photos(), key=lambda photo: photo.path)
    markable, scored = (frozenset(photo.path for photo in photos[at::2]) for at in (0, 1))
    unreadable = {photo.path for photo in photos if not photo.width}
    targets = []
    for label, ids in truth.photos_by_label().items():
        wanted = frozenset(library.names.in_order(ids))
        if min(len(wanted & markable), len(wanted & scored)) >= smallest:
            examples = [None] if by_words else sorted(wanted & markable - unreadable)[:_EXAMPLES]
            targets += [Target(label, example, wanted) for example in examples]
    if not targets:
        raise InputError(
            f"There is nothing to search for: no label has {smallest} photos in each half."
        )
    return Plan(markable, scored, targets)


def measure(
    library: Library, plan: Plan, method: str = "plfsvm", task: Task = UNWATCHED
) -> list[list[float]]:
    """Return each search's average precision after each of `MARKS`, the last with a closer look."""
    targets = task.track(f"Searching with {method}", plan.targets, len(plan.targets))
    return [teach(_start(library, target, method), plan, target) for target in targets]


def _start(library: Library, target: Target, method: str) -> Search:
    if target.example is None:
        return by_words_alone(library, leaf(target.label), method)
    return library.search(like=target.example, method=method)


def teach(search: Search, plan: Plan, target: Target) -> list[float]:
    """Return the same for one search that has just begun."""
    precisions = []
    for _ in MARKS[1:]:
        precisions.append(_precision(search, plan, target))
        asked = [m.path for m in search.questions(_OFFERED) if m.path in plan.markable][:QUESTIONS]
        liked = [path for path in asked if path in target.wanted]
        search.mark(liked, [path for path in asked if path not in target.wanted])
    search.look_closer()
    return [*precisions, _precision(search, plan, target)]


def _precision(search: Search, plan: Plan, target: Target) -> float:
    ranked = (match.path for match in search.results(None) if match.path in plan.scored)
    return average_precision(np.array([path in target.wanted for path in ranked], bool))
