"""Suggested tags for photos, and suggested photos for tags."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from desktop_cbir.base.arrays import NO_ROWS, Floats, Ints
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.base.text import tidy_tag
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.labels import Evidence
from desktop_cbir.catalogue.snapshots import Snapshot
from desktop_cbir.descriptors.encoder import Encoder
from desktop_cbir.errors import InputError
from desktop_cbir.learning.annotation.ranking import KEYWORD_BONUS, rarity_bonus
from desktop_cbir.records import SHOWN_CONFIDENCE, Box, Subject, Suggestion, TagSummary
from desktop_cbir.tagging import review
from desktop_cbir.tagging.candidates import ByFaces, CandidateTags, Offer, meanings
from desktop_cbir.tagging.corrected import CorrectedTagger, same
from desktop_cbir.tagging.examples import NOTHING
from desktop_cbir.tagging.people import PeopleTagger
from desktop_cbir.tagging.taggers import WordTagger, chunks, word_vectors
from desktop_cbir.tagging.training import RegionOptions, Trainer
from desktop_cbir.tagging.vectors import TaggerVectors
from desktop_cbir.tagging.vocabulary import current_keywords, unused

if TYPE_CHECKING:
    from desktop_cbir.tagging.regions import RegionMap

_SYNONYM_COSINE = 0.965
_SHOWN_FIRST = (SHOWN_CONFIDENCE,)
# Even a doubtful tag of the user's own can pass a likely word from a list.
_OWN_FIRST = (SHOWN_CONFIDENCE / 2, SHOWN_CONFIDENCE)


class Suggester:
    """Learns from the tagged photos of every folder. `evidence` replaces the catalogue's labels.

    It keeps what it has learned, and is for one thread at a time.
    """

    def __init__(
        self,
        catalogue: Catalogue,
        encoder: Encoder,
        snapshot: Snapshot,
        evidence: Mapping[str, Evidence] | None = None,
        options: RegionOptions | None = None,
    ) -> None:
        self._catalogue = catalogue
        self._trainer = Trainer(catalogue, encoder, snapshot, evidence, options or RegionOptions())
        self._words: tuple[object, CorrectedTagger] | None = None
        self._keywords: tuple[object, list[str]] | None = None
        self._summaries: dict[str, tuple[Evidence, TagSummary]] = {}
        self._summarised: object = None
        self._people: PeopleTagger | None = None

    def follow(self, snapshot: Snapshot, behind: Ints, people: PeopleTagger | None) -> None:
        """Work on these photos from now on. If they differ much, all is learned again.

        No review lists those `behind` others. The tags that `people` knows are left to it.
        """
        self._trainer.snapshot, self._trainer.behind, self._people = snapshot, behind, people

    def suggest(
        self,
        ids: Sequence[int] | Ints,
        top: int = 5,
        tagger: str = "auto",
        vocabulary: Sequence[str] | None = None,
        task: Task = UNWATCHED,
    ) -> dict[int, list[Suggestion]]:
        """Return the `top` best tags that each photo lacks and was not denied, however unlikely.

        `vocabulary` replaces the candidate tags. A photo without a vector gets none.
        """
        model = self._trainer.model(tagger, task)
        found: dict[int, list[Suggestion]] = {int(photo): [] for photo in ids}
        rows = model.vectors.known_rows(np.array(list(found), np.int64))
        if not len(rows) or not top:
            return found
        if vocabulary is None:
            offers = self._usual_offers(model, tagger, task)
        else:
            offers = self._named_offers(model, vocabulary, tagger, task)
        evidence = self._trainer.evidence
        if people := self._people:
            offers = self._with_people(offers, model.vectors, people, vocabulary)
            evidence = evidence | {tag: people.said.evidence[tag] for tag in people.columns}
        candidates = CandidateTags(offers, evidence)
        pieces = chunks(len(rows), len(candidates.names))
        for piece in task.track("Suggesting tags", pieces, len(pieces)):
            photos = model.vectors.ids[rows[piece]].tolist()
            found.update(zip(photos, candidates.best(rows[piece], top, task), strict=True))
        return found

    def overview(self, tagger: str = "auto", task: Task = UNWATCHED) -> list[TagSummary]:
        """Return each tag's state in the open folder, with the most missing first."""
        model = self._trainer.model(tagger, task)
        if self._summarised != (model, model.vectors):
            self._summaries, self._summarised = {}, (model, model.vectors)
        people = self._people.columns if self._people else {}
        summaries = list(map(self._people.summary, people)) if self._people else []
        for tag in (tag for tag in self._trainer.used if tag not in people):
            task.check()
            known = self._trainer.evidence[tag]
            if tag not in self._summaries or not same(self._summaries[tag][0], known):
                self._summaries[tag] = known, _summary(model, tag, known, task)
            summaries.append(self._summaries[tag][1])
        return sorted(summaries, key=lambda summary: (-summary.missing, -summary.having))

    def subjects(self, task: Task = UNWATCHED) -> dict[str, Subject]:
        """Return the likely photos, best first, of each unused word that is surely there."""
        model = self._trainer.model("auto", task)
        if not _reads_words(model, "auto"):
            raise InputError("Only a model of words, such as siglip2, can say what is in photos.")
        keywords = current_keywords(self._catalogue)
        words = self._word_model(model.vectors, keywords, KEYWORD_BONUS, True, task)
        new, evidence = self._new_keywords(model.vectors, keywords, task), self._trainer.evidence
        return review.subjects(words, {word: evidence.get(word, NOTHING) for word in new}, task)

    def candidates(
        self, tag: str, tagger: str = "auto", task: Task = UNWATCHED, wanted: int | None = None
    ) -> review.Undecided:
        """Return the folder's photos that lack a tag and were not denied it, best first.

        In a large library they are only some more than are `wanted`.
        """
        if people := self._knowing(tag := tidy_tag(tag)):
            ids, confidences = people.candidates(tag)
            return review.Undecided(ids, confidences, int(np.sum(confidences >= SHOWN_CONFIDENCE)))
        model, known = self._model_of(tag, tagger, task)
        if tag not in model.columns:
            return review.Undecided(NO_ROWS, np.empty(0, np.float32), 0)
        return review.undecided(model, tag, known, task, wanted)

    def doubtful(
        self, tag: str, tagger: str = "auto", task: Task = UNWATCHED
    ) -> tuple[Ints, Floats]:
        """Return the photos where a tag is probably wrong, least confident first."""
        if people := self._knowing(tag := tidy_tag(tag)):
            return people.doubtful(tag)
        model, known = self._trainer.model_for(tag, tagger, task)
        if tag not in model.columns:
            return NO_ROWS, np.empty(0, np.float32)
        return review.doubtful(model, tag, known, task)

    def box_finder(self, tag: str, tagger: str, task: Task) -> Callable[[Ints], list[Box | None]]:
        """Return a function that says where photos seem to show a tag. Any thread may call it."""
        if people := self._knowing(tag := tidy_tag(tag)):
            return lambda photos: list(map(people.boxes(tag, photos).get, photos.tolist()))
        return partial(_boxes, self._model_of(tag, tagger, task)[0], tag)

    def regions(self, photo: int, name: str = "regions", task: Task = UNWATCHED) -> "RegionMap":
        """Return a photo's regions, and the word that each supports."""
        from desktop_cbir.tagging.regions import RegionTagger

        tagger = self._trainer.model(name, task).tagger
        assert isinstance(tagger, RegionTagger)
        return tagger.explain(photo, task)

    def _knowing(self, tag: str) -> PeopleTagger | None:
        return self._people if self._people and tag in self._people.columns else None

    def _with_people(
        self,
        offers: list[Offer],
        vectors: TaggerVectors,
        people: PeopleTagger,
        vocabulary: Sequence[str] | None,
    ) -> list[Offer]:
        """Offer each person by their face alone, under a tag that is in use if they have one."""
        if vocabulary is None:
            by_use = sorted(people.columns, key=self._trainer.used.__contains__, reverse=True)
            tags = {tag: tag for tag in {people.columns[t]: t for t in reversed(by_use)}.values()}
        else:
            meant = meanings(vocabulary, people.said.evidence)
            tags = {word: tag for word, tag in meant.items() if tag in people.columns}
        others = (
            replace(
                o,
                tags={w: t for w, t in o.tags.items() if w not in tags and t not in people.columns},
            )
            for o in offers
        )
        return [*others, Offer(ByFaces(vectors, people), tags, offers[0].levels)]

    def _model_of(self, tag: str, tagger: str, task: Task) -> tuple[CorrectedTagger, Evidence]:
        """Return what judges a tag: the tagger, or for a listed word with no photo yet its text."""
        model, known = self._trainer.model_for(tag, tagger, task)
        if tag not in model.columns and _reads_words(model, tagger):
            keywords = current_keywords(self._catalogue)
            if tag in keywords:
                model = self._word_model(model.vectors, keywords, KEYWORD_BONUS, True, task)
        return model, known

    def _usual_offers(self, model: CorrectedTagger, tagger: str, task: Task) -> list[Offer]:
        own = {tag: tag for tag in self._trainer.used if tag in model.columns}
        if not _reads_words(model, tagger):
            return [Offer(model, own, _levels(tagger))]
        keywords = current_keywords(self._catalogue)
        words = self._word_model(model.vectors, keywords, KEYWORD_BONUS, True, task)
        new = {word: word for word in self._new_keywords(model.vectors, keywords, task)}
        return [Offer(model, own, _OWN_FIRST), Offer(words, new, _SHOWN_FIRST)]

    def _named_offers(
        self, model: CorrectedTagger, vocabulary: Sequence[str], tagger: str, task: Task
    ) -> list[Offer]:
        tags = meanings(vocabulary, self._trainer.evidence)
        own = {word: tag for word, tag in tags.items() if tag in model.columns}
        new = {word: tag for word, tag in tags.items() if word not in own}
        offers = [Offer(model, own, _levels(tagger))]
        if new and _reads_words(model, tagger):
            most = max((len(known.having) for known in model.examples.values()), default=0)
            bonus = float(rarity_bonus(np.zeros(1), most)[0])
            words = self._word_model(model.vectors, list(new.values()), bonus, False, task)
            offers.append(Offer(words, new, _SHOWN_FIRST))
        elif new and not own:
            raise InputError(
                "No photo is tagged with any of these words. Only siglip2 or siglip, "
                "with the auto tagger, can suggest a word without examples."
            )
        return offers

    def _new_keywords(self, vectors: TaggerVectors, keywords: list[str], task: Task) -> list[str]:
        """Return the keyword list, less other spellings and synonyms of the user's own tags."""
        used = self._trainer.used
        key = vectors.descriptor, used, keywords
        if self._keywords is None or self._keywords[0] != key:
            keywords = unused(keywords, used)
            if keywords and used:
                cosines = (
                    word_vectors(vectors, keywords, task) @ word_vectors(vectors, used, task).T
                )
                keywords = [keywords[i] for i in np.flatnonzero(cosines.max(1) < _SYNONYM_COSINE)]
            self._keywords = key, keywords
        return self._keywords[1]

    def _word_model(
        self, vectors: TaggerVectors, words: list[str], bonus: float, compete: bool, task: Task
    ) -> CorrectedTagger:
        key = vectors.origin, words, bonus, compete
        if self._words is None or self._words[0] != key:
            tagger = WordTagger(vectors, words, bonus, compete, task)
            self._words = key, CorrectedTagger(vectors, tagger, {})
        self._words = key, self._words[1].following(vectors)
        return self._words[1]


def _boxes(model: CorrectedTagger, tag: str, photos: Ints) -> list[Box | None]:
    if tag not in model.columns:
        return [None] * len(photos)
    return model.boxes(model.vectors.rows(photos), np.full(len(photos), model.columns[tag]))


def _reads_words(model: CorrectedTagger, tagger: str) -> bool:
    return tagger == "auto" and model.vectors.descriptor.has_text


def _levels(tagger: str) -> Sequence[float]:
    """Tian's tagger keeps the order of the paper."""
    return _SHOWN_FIRST if tagger == "auto" else ()


def _summary(model: CorrectedTagger, tag: str, known: Evidence, task: Task) -> TagSummary:
    having = int(np.isin(known.having, model.vectors.folder_ids).sum())
    if tag not in model.columns:
        return TagSummary(tag, having, 0, 0)
    missing = review.undecided(model, tag, known, task, wanted=0).missing
    return TagSummary(tag, having, missing, len(review.doubtful(model, tag, known, task)[0]))
