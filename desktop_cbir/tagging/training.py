"""Keeping the labels, the vectors and the trained taggers up to date, with little work."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from desktop_cbir.base.arrays import NO_ROWS, Ints
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.labels import ACCEPTED, Evidence
from desktop_cbir.catalogue.snapshots import Snapshot
from desktop_cbir.descriptors.encoder import Encoder
from desktop_cbir.errors import require_choice
from desktop_cbir.records import TAGGERS, Box
from desktop_cbir.tagging.corrected import CorrectedTagger
from desktop_cbir.tagging.examples import NOTHING, half_reviewed, with_levels
from desktop_cbir.tagging.taggers import LearnedTagger, Tagger, Untaught
from desktop_cbir.tagging.vectors import FEW_PHOTOS, TOLERATED_SHARE, TaggerVectors

Sightings = Mapping[str, Mapping[int, Box]]


@dataclass(frozen=True)
class RegionOptions:
    """Tian's other rule for choosing words, and whether to run Algorithm 1."""

    largest_regions: bool = False
    mining: bool = True


@dataclass(frozen=True)
class _Trained:
    """A model, all the evidence at the time of its training, and the number of its photos."""

    model: CorrectedTagger
    evidence: Mapping[str, Evidence]
    photos: int
    sightings: Sightings


def _has_same_examples(trained: _Trained, vectors: TaggerVectors) -> bool:
    """Return whether no tagged photo has got, lost or changed its picture."""
    then = trained.model.vectors
    tagged = np.concatenate([NO_ROWS, *(known.having for known in trained.evidence.values())])
    return np.array_equal(
        vectors.rows_in(then)[vectors.known_rows(tagged)], then.known_rows(tagged)
    )


class Trainer:
    """`evidence` includes the levels above the tags, and `used` names the tags themselves."""

    def __init__(
        self,
        catalogue: Catalogue,
        encoder: Encoder,
        snapshot: Snapshot,
        given: Mapping[str, Evidence] | None,
        options: RegionOptions,
    ) -> None:
        self._catalogue, self._encoder, self.snapshot = catalogue, encoder, snapshot
        self._given, self._options, self._labels = given, options, catalogue.labels
        self._revision, self.behind = -1, NO_ROWS
        self._vectors: TaggerVectors | None = None
        self._trained: dict[str, _Trained] = {}
        self.evidence: dict[str, Evidence] = {}
        self.used: list[str] = []
        self._sightings: Sightings = {}

    def vectors(self) -> TaggerVectors:
        """Return the vectors. When they change much, all that was learned is dropped."""
        if (last := self._vectors) is not None and last.own is self.snapshot:
            return last
        vectors = TaggerVectors(self._catalogue, self._encoder, self.snapshot, self.behind, last)
        follows = last is not None and vectors.origin is last.origin
        self._vectors, self._trained = (
            vectors,
            {
                name: replace(trained, model=trained.model.following(vectors))
                for name, trained in self._trained.items()
                if follows and _has_same_examples(trained, vectors)
            },
        )
        return vectors

    def model(self, tagger: str, task: Task) -> CorrectedTagger:
        """Read all the labels, and return a tagger that knows them."""
        require_choice("tagger", tagger, TAGGERS)
        self._read_labels()
        task.check()
        vectors, trained = self.vectors(), self._trained.get(tagger)
        if trained and trained.evidence is not self.evidence:
            tags = trained.evidence.keys() | self.evidence.keys()
            replaced = trained.sightings != self._sightings or self._outgrown(trained, tags)
            if replaced or self._outdated(trained, self.evidence, tags):
                trained = None
        if trained is None:
            task.check()
            trained = self._trained[tagger] = self._train(vectors, tagger, task)
        return trained.model

    def model_for(self, tag: str, tagger: str, task: Task) -> tuple[CorrectedTagger, Evidence]:
        """Return a tagger that knows one tag, and its evidence, reading no more than it must."""
        self.vectors()
        if (trained := self._trained.get(tagger)) and self._given is None:
            branch = [tag, *(name for name in self.evidence if name.startswith(f"{tag}|"))]
            known = with_levels(self._labels.evidence(branch)).get(tag, NOTHING)
            if tag in trained.model.columns and not self._outdated(trained, {tag: known}, [tag]):
                return trained.model, known
        return self.model(tagger, task), self.evidence.get(tag, NOTHING)

    def _read_labels(self) -> None:
        revision = self._labels.revision() if self._given is None else 0
        if revision == self._revision:
            return
        stated = self._labels.evidence() if self._given is None else self._given
        self.evidence = with_levels(stated)
        places = self._catalogue.sightings.by_tag() if self._given is None else {}
        self._sightings = {
            t: {p: at.box for p, at in some.items() if at.seconds is None}
            for t, some in places.items()
        }
        self.used = sorted(tag for tag, known in stated.items() if len(known.having))
        if self._vectors is not None and self._vectors.misses_labelled_photos():
            self._vectors = None
        self._revision = revision

    def _outgrown(self, trained: _Trained, tags: Iterable[str]) -> bool:
        """Return whether a tag has appeared, gone, or doubled its photos."""
        for tag in tags:
            then, now = (len(e.get(tag, NOTHING).having) for e in (trained.evidence, self.evidence))
            if now > 2 * then or now == 0 < then:
                return True
        return False

    def _outdated(
        self, trained: _Trained, evidence: Mapping[str, Evidence], tags: Iterable[str]
    ) -> bool:
        """Return whether too much has been edited, review decisions aside, for mere corrections."""
        edited = [NO_ROWS]
        for tag in tags:
            then, now = (e.get(tag, NOTHING).having for e in (trained.evidence, evidence))
            if not np.array_equal(then, now):
                edited.append(np.setdiff1d(trained.model.examples.get(tag, NOTHING).having, now))
                edited.append(self._not_accepted(tag, np.setdiff1d(now, then)))
        tolerated = 0 if trained.photos < FEW_PHOTOS else TOLERATED_SHARE * trained.photos
        return len(np.unique(np.concatenate(edited))) > tolerated

    def _not_accepted(self, tag: str, photos: Ints) -> Ints:
        """Return the photos that got a tag, or one below it, by other means than a suggestion."""
        return np.array(
            [
                photo
                for photo, states in self._labels.states(photos).items()
                if not any(
                    s == ACCEPTED and f"{t}|".startswith(f"{tag}|") for t, s in states.items()
                )
            ],
            np.int64,
        )

    def _train(self, vectors: TaggerVectors, name: str, task: Task) -> _Trained:
        photos = np.unique(np.concatenate([NO_ROWS, *(e.having for e in self.evidence.values())]))
        left_out = half_reviewed(vectors, photos, task) if self._given is None else NO_ROWS
        examples = {}
        for tag, known in self.evidence.items():
            task.check()
            having = known.having[~np.isin(known.having, left_out)]
            if len(vectors.known_rows(having)):
                examples[tag] = Evidence(having, known.denied)
        tagger: Tagger
        if name != "auto":
            from desktop_cbir.tagging.regions import RegionTagger

            options = (
                self._options.largest_regions or name == "largest-regions",
                self._options.mining,
            )
            tagger = RegionTagger(self._catalogue, self.snapshot.pictures, examples, task, *options)
        else:
            tagger = (
                LearnedTagger(vectors, examples, self._sightings, task) if examples else Untaught()
            )
        model = CorrectedTagger(vectors, tagger, examples)
        return _Trained(model, self.evidence, len(photos) - len(left_out), self._sightings)
