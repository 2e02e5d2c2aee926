"""The protocol for small things: a simulated user looks for a kind of thing in busy scenes."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.base.text import leaf
from desktop_cbir.errors import InputError
from desktop_cbir.evaluation.measures import average_precision
from desktop_cbir.evaluation.retrieval import by_words_alone
from desktop_cbir.export.tables import read_box_table
from desktop_cbir.library import Library
from desktop_cbir.library.search import Search
from desktop_cbir.records import AnyPath, Box, Crop

SMALL, FEWEST_PHOTOS = 0.05, 6
FIRST_MARKS = 2, 5, 10
_CROPS, _ROUNDS, _QUESTIONS, _SHOWN = 3, 2, 10, 20


@dataclass(frozen=True)
class Kind:
    """A kind of thing, and its boxes in each photo that shows it, the largest first."""

    label: str
    boxes: Mapping[str, Sequence[Box]]

    @property
    def larger(self) -> set[str]:
        """Return the photos that show it too large to be scored."""
        return {path for path, boxes in self.boxes.items() if _area(boxes[0]) >= SMALL}

    def precision(self, ranked: Iterable[str], left_out: Collection[str] = ()) -> float:
        """Return a ranking's average precision for the photos that show it small, or NaN."""
        ignored = self.larger.union(left_out)
        hits = np.array([path in self.boxes for path in ranked if path not in ignored], bool)
        return average_precision(hits) if hits.any() else np.nan


@dataclass(frozen=True)
class Findings:
    """Average precisions for one kind, or their means over kinds.

    `first_marks` has a pair for each of `FIRST_MARKS`: the words alone, and with those marks,
    both on the photos that are still unmarked. Of the `right` photos among the words' first
    twenty, `on_the_thing` have the centre of their box on it.
    """

    label: str
    words: float
    crop: float
    marks: float
    boxed_marks: float
    first_marks: tuple[tuple[float, float], ...]
    right: int
    on_the_thing: int


def read_kinds(
    library: Library, table: AnyPath | None = None, fewest: int = FEWEST_PHOTOS
) -> tuple[list[Kind], list[str]]:
    """Return the kinds that at least `fewest` photos show small, and the unknown paths."""
    found: dict[str, dict[str, list[Box]]] = defaultdict(lambda: defaultdict(list))
    rows = read_box_table(library.names.folder / "boxes.csv" if table is None else table)
    ids = {name: library.names.find_in_table(name) for name in {row.path for row in rows}}
    paths = library.names.paths(filter(None, ids.values()))
    for row in sorted(rows, key=lambda row: -_area(row.box)):
        if photo := ids[row.path]:
            found[row.label][paths[photo]].append(row.box)
    kinds = [Kind(label, dict(found[label])) for label in sorted(found)]
    if not (kinds := [kind for kind in kinds if len(kind.boxes) - len(kind.larger) >= fewest]):
        raise InputError(
            f"There is nothing to search for: no kind is small, under {SMALL:.0%} of the picture, "
            f"in {fewest} of the folder's photos."
        )
    return kinds, sorted(name for name, photo in ids.items() if not photo)


def measure(
    library: Library, kinds: Sequence[Kind], method: str = "plfsvm", task: Task = UNWATCHED
) -> list[Findings]:
    """Let the user search for each kind. It stores nothing, and gives the same each time."""
    searched = task.track(f"Searching with {method}", kinds, len(kinds))
    return [_findings(library, kind, method) for kind in searched]


def overall(findings: Sequence[Findings]) -> Findings:
    """Return the means over the kinds, and the sums of their counts."""
    precisions = [(f.words, f.crop, f.marks, f.boxed_marks) for f in findings]
    words, crop, marks, boxed = _means(precisions)
    first = tuple(map(tuple, _means([f.first_marks for f in findings])))
    counts = sum(f.right for f in findings), sum(f.on_the_thing for f in findings)
    return Findings("all", words, crop, marks, boxed, first, *counts)


def _means(rows: Sequence[Any]) -> Any:
    """Return the means of the values that are not NaN, as nested lists."""
    return np.ma.masked_invalid(rows).mean(0).filled(np.nan).tolist()


def _findings(library: Library, kind: Kind, method: str) -> Findings:
    def from_words() -> Search:
        return by_words_alone(library, leaf(kind.label), method)

    results, larger = from_words().results(None), kind.larger
    by_words = [match.path for match in results]
    shown = [match for match in results if match.path not in larger][:_SHOWN]
    hits = [points_at(m.box, kind.boxes[m.path]) for m in shown if m.path in kind.boxes]
    first = []
    for count in FIRST_MARKS:
        marked = _answer(search := from_words(), kind, count, {})
        first.append((kind.precision(by_words, marked), kind.precision(_ranked(search), marked)))
    after, crops = [], largest_crops(library, kind)
    for drawn in {}, crops:
        search = from_words()
        for _ in range(_ROUNDS):
            _answer(search, kind, _QUESTIONS, drawn)
        after.append(kind.precision(_ranked(search)))
    by_crops = [
        kind.precision(_ranked(library.search(like=crop, method=method)), [str(crop.path)])
        for crop in list(crops.values())[:_CROPS]
    ]
    words, crop = kind.precision(by_words), float(np.mean(by_crops or np.nan))
    return Findings(kind.label, words, crop, after[0], after[1], tuple(first), len(hits), sum(hits))


def _answer(search: Search, kind: Kind, count: int, crops: Mapping[str, Crop]) -> list[str]:
    """Answer questions truly, whatever the thing's size, and return the photos that were asked."""
    asked = [match.path for match in search.questions(count)]
    liked = [path for path in asked if path in kind.boxes]
    disliked = [path for path in asked if path not in kind.boxes]
    search.mark([crops.get(path, path) for path in liked], disliked)
    return asked


def largest_crops(library: Library, kind: Kind) -> dict[str, Crop]:
    """Return each photo's largest box, the largest first, less those too tiny to be drawn."""
    crops = {}
    for photo, (path, boxes) in zip(
        library.names.require(kind.boxes), kind.boxes.items(), strict=True
    ):
        with suppress(InputError):
            crops[path] = Crop(path, library.searching.box_on(photo, boxes[0]))
    return crops


def _ranked(search: Search) -> list[str]:
    return [match.path for match in search.results(None)]


def points_at(box: Box | None, things: Sequence[Box]) -> bool:
    """Return whether a box's centre lies on one of the things."""
    if box is None:
        return False
    x, y = (box.left + box.right) / 2, (box.top + box.bottom) / 2
    return any(t.left <= x <= t.right and t.top <= y <= t.bottom for t in things)


def _area(box: Box) -> float:
    return (box.right - box.left) * (box.bottom - box.top)
