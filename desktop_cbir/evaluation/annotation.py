"""Measuring suggested tags: teach with some photos' words, and score the suggestions for others."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from desktop_cbir.base.arrays import NO_ROWS, Bools, Floats
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.catalogue.labels import Evidence
from desktop_cbir.errors import InputError, checked_count
from desktop_cbir.evaluation.annotation_measures import (
    WORDS_PER_PHOTO,
    Measures,
    average_precisions,
    measure,
    precision_and_recall,
)
from desktop_cbir.evaluation.truth import Truth, read_truth
from desktop_cbir.library import Library
from desktop_cbir.records import AnyPath
from desktop_cbir.tagging.suggester import Suggester
from desktop_cbir.tagging.training import RegionOptions

_HOLD_BACK_ONE_IN = 5
_MOST_HELD_BACK = 2000
_SUGGESTIONS_AT_ONCE = 200_000

Words = Mapping[int, Sequence[str]]


@dataclass(frozen=True)
class Trial:
    """The words of the photos to learn from and of those to test on, by photo id.

    `unknown` are the paths that the truth names and the library lacks.
    """

    taught: Words
    tested: Words
    unknown: Sequence[str] = ()

    def thinned(self, every: int) -> "Trial":
        """Return the trial with only every n-th photo taught, or none for 0."""
        checked_count("The step between training photos", every)
        return replace(self, taught=dict(list(self.taught.items())[::every] if every else []))


@dataclass(frozen=True, slots=True)
class WordResult:
    """How well one word was learned from its `examples`, judged on the `tested` that have it."""

    word: str
    examples: int
    tested: int
    precision: float
    recall: float
    average_precision: float


@dataclass(frozen=True)
class AnnotationReport:
    """The measures over all words, and each word's own, best learned first."""

    descriptor: str
    tagger: str
    taught: int
    tested: int
    measures: Measures
    words: list[WordResult]


def plan_trial(library: Library, file: AnyPath | None = None) -> Trial:
    """Take the words from `file`, else truth.csv, else the user's tags, else the subfolders."""
    given = file is not None or (library.names.folder / "truth.csv").exists()
    if not given and (tags := library.browser.tags(library.browser.tagged())):
        return _hold_back(library, tags)
    truth = read_truth(library, file)
    return replace(_split(library, truth), unknown=truth.unknown)


def _split(library: Library, truth: Truth) -> Trial:
    if odd := set(truth.splits.values()) - {"train", "test", ""}:
        raise InputError(f"The truth has the split {min(odd)!r}. Write train or test.")
    tested = {p: words for p, words in truth.labels.items() if truth.splits[p] == "test"}
    if not tested:
        return _hold_back(library, {p: words for p, words in truth.labels.items() if words})
    return Trial({p: words for p, words in truth.labels.items() if p not in tested}, tested)


def _hold_back(library: Library, words: Words) -> Trial:
    """Test on every fifth picture in order of content, so that copies stay on the same side."""
    snapshot = library.snapshots.current()
    rows = snapshot.known_rows(list(words))
    pictures = np.unique(snapshot.pictures[rows])
    if len(pictures) < _HOLD_BACK_ONE_IN:
        raise InputError(
            f"Too few tagged photos to hold some back: tag at least {_HOLD_BACK_ONE_IN}."
        )
    kept = np.isin(snapshot.pictures[rows], pictures[::_HOLD_BACK_ONE_IN][:_MOST_HELD_BACK])
    tested = {photo: words[photo] for photo in snapshot.ids[rows[kept]].tolist()}
    return Trial({p: each for p, each in words.items() if p not in tested}, tested)


def evidence_of(words: Words) -> dict[str, Evidence]:
    """Return photos' words as the evidence that tagging them would give."""
    photos = defaultdict(list)
    for photo, each in words.items():
        for word in each:
            photos[word].append(photo)
    return {word: Evidence(np.array(ids), NO_ROWS) for word, ids in photos.items()}


def evaluate(
    library: Library,
    trial: Trial,
    tagger: str = "auto",
    task: Task = UNWATCHED,
    largest_regions: bool = False,
    mining: bool = True,
) -> AnnotationReport:
    """Score the suggestions for the test photos, over the words that they have.

    Every word of the trial may be suggested. The catalogue's tags are neither read nor changed.
    """
    evidence, wanted = evidence_of(trial.taught), evidence_of(trial.tested)
    if not wanted:
        raise InputError("No test photo has a label, so there is nothing to measure.")
    words, photos = sorted(wanted), list(trial.tested)
    vocabulary = [*words, *sorted(evidence.keys() - wanted.keys())]
    truth = np.stack([np.isin(photos, wanted[word].having) for word in words], 1)
    suggester = library.suggestions.taught_with(evidence, RegionOptions(largest_regions, mining))
    chosen, confidences = _suggested(suggester, photos, vocabulary, tagger, task)
    chosen, confidences = chosen[:, : len(words)], confidences[:, : len(words)]
    columns = [*precision_and_recall(chosen, truth), average_precisions(confidences, truth)]
    results = [
        WordResult(word, len(evidence[word].having) if word in evidence else 0, tested, *scores)
        for word, tested, scores in zip(
            words, truth.sum(0).tolist(), np.transpose(columns).tolist(), strict=True
        )
    ]
    return AnnotationReport(
        library.descriptor,
        tagger,
        len(trial.taught),
        len(photos),
        measure(chosen, confidences, truth),
        sorted(results, key=lambda result: -result.average_precision),
    )


def _suggested(
    suggester: Suggester, photos: list[int], words: list[str], tagger: str, task: Task
) -> tuple[Bools, Floats]:
    """Return which words are among each photo's first five, and every word's confidence."""
    columns = {word: column for column, word in enumerate(words)}
    chosen = np.zeros((len(photos), len(words)), bool)
    confidences = np.zeros(chosen.shape)
    step = _SUGGESTIONS_AT_ONCE // len(words) + 1
    for start in range(0, len(photos), step):
        some = photos[start : start + step]
        suggestions = suggester.suggest(some, len(words), tagger, words, task)
        for row, photo in enumerate(some, start):
            order = [columns[each.tag] for each in suggestions[photo]]
            chosen[row, order[:WORDS_PER_PHOTO]] = True
            confidences[row, order] = [each.confidence for each in suggestions[photo]]
    return chosen, confidences
