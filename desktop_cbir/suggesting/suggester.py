"""Suggested tags for photos, and suggested photos for tags."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from desktop_cbir.annotation.learner import Learner
from desktop_cbir.annotation.ranking import priorities
from desktop_cbir.arrays import Floats, Ints, best
from desktop_cbir.catalogue.labels import Evidence
from desktop_cbir.errors import require_choice, require_count
from desktop_cbir.records import TAGGERS, Suggestion
from desktop_cbir.tasks import UNWATCHED, Task
from desktop_cbir.workspace import Workspace

SHOWN_CONFIDENCE = 0.5


@dataclass(frozen=True, slots=True)
class TagSummary:
    """How many of the folder's photos have a tag, probably lack it, and probably have it wrongly."""

    tag: str
    having: int
    missing: int
    doubtful: int


class Suggester:
    """Learns from the tagged photos of every folder. `evidence` replaces the catalogue's labels."""

    def __init__(
        self, workspace: Workspace, evidence: Mapping[str, Evidence] | None = None
    ) -> None:
        self._workspace, self._given = workspace, evidence

    def suggest(
        self,
        ids: Sequence[int] | Ints,
        top: int = 5,
        tagger: str = "auto",
        vocabulary: Sequence[str] | None = None,
        task: Task = UNWATCHED,
    ) -> dict[int, list[Suggestion]]:
        """Return the best tags that each photo lacks."""
        require_count("top", top)
        evidence, photos, confidences = self._scores(tagger, task)
        tags, shares = list(evidence), np.array([len(e.having) for e in evidence.values()])
        order = priorities(confidences, shares / max(1, len(photos)))
        for column, (tag, known) in enumerate(evidence.items()):
            barred = vocabulary is not None and tag not in vocabulary
            order[np.isin(photos, [*known.having, *known.denied]) | barred, column] = -1
        found: dict[int, list[Suggestion]] = {int(photo): [] for photo in ids}
        for row in np.flatnonzero(np.isin(photos, ids)):
            chosen = [c for c in best(order[row], top) if order[row, c] >= 0]
            found[int(photos[row])] = [
                Suggestion(tags[c], float(confidences[row, c])) for c in chosen
            ]
        return found

    def overview(self, tagger: str = "auto", task: Task = UNWATCHED) -> list[TagSummary]:
        """Return each tag's state in the open folder, with the most missing first."""
        evidence, photos, _ = self._scores(tagger, task)
        summaries = [
            TagSummary(
                tag,
                int(np.isin(photos, known.having).sum()),
                int((self.candidates(tag, tagger, task)[1] >= SHOWN_CONFIDENCE).sum()),
                len(self.doubtful(tag, tagger, task)[0]),
            )
            for tag, known in evidence.items()
        ]
        return sorted(summaries, key=lambda summary: -summary.missing)

    def candidates(
        self, tag: str, tagger: str = "auto", task: Task = UNWATCHED
    ) -> tuple[Ints, Floats]:
        """Return the folder's photos that lack a tag and were not denied it, best first."""
        evidence, photos, confidences = self._scores(tagger, task)
        if tag not in evidence:
            return photos[:0], np.empty(0)
        lacking = ~np.isin(photos, [*evidence[tag].having, *evidence[tag].denied])
        column = confidences[lacking, list(evidence).index(tag)]
        return photos[lacking][best(column)], column[best(column)]

    def doubtful(
        self, tag: str, tagger: str = "auto", task: Task = UNWATCHED
    ) -> tuple[Ints, Floats]:
        """Return the photos where a tag is probably wrong, with the tag's confidence on each."""
        evidence, photos, confidences = self._scores(tagger, task)
        if tag not in evidence:
            return photos[:0], np.empty(0)
        column = confidences[:, list(evidence).index(tag)]
        odd = np.isin(photos, evidence[tag].having) & (column < 0.03)
        return photos[odd], column[odd]

    def _scores(self, tagger: str, task: Task) -> tuple[dict[str, Evidence], Ints, Floats]:
        require_choice("tagger", tagger, TAGGERS)
        known = self._workspace.catalogue.labels.evidence() if self._given is None else self._given
        evidence = {tag: each for tag, each in known.items() if len(each.having)}
        snapshot = self._workspace.snapshot()
        labels = np.zeros((len(snapshot.ids), len(evidence)), np.float32)
        for column, each in enumerate(evidence.values()):
            labels[snapshot.known_rows(each.having), column] = 1
        tagged, vectors = labels.any(1), snapshot.space.take(np.arange(len(labels)))
        learner = Learner(vectors[tagged], sparse.csr_array(labels[tagged]), task)
        rows = np.where(tagged, np.cumsum(tagged) - 1, -1)
        return evidence, snapshot.ids, learner.confidences(vectors, rows)
