"""Learning one term of a search: from its photos and words to a chance for every photo."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from desktop_cbir.base.arrays import Floats, Ints
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.snapshots import Snapshot
from desktop_cbir.descriptors.encoder import Encoder
from desktop_cbir.learning.feedback.calibration import Calibration, calibrate, probit
from desktop_cbir.learning.feedback.candidates import Candidates, LastScan
from desktop_cbir.learning.feedback.features import Features
from desktop_cbir.learning.feedback.methods import LEARNERS
from desktop_cbir.learning.feedback.training import Ranking, TrainingSet
from desktop_cbir.query import Query
from desktop_cbir.search.closer import CloseUpReader, CloseUps
from desktop_cbir.search.constraints import Constraints, Target
from desktop_cbir.search.features import chances_by_faces, choose_features, share_of_faces
from desktop_cbir.search.samples import SampleReader
from desktop_cbir.search.words import WordFits, WordScores, choose_phrase, score_words


class Learned(NamedTuple):
    """What the steps made. `calibration` is None if nothing says what a match is."""

    words: WordScores | None
    features: Features
    marks: TrainingSet
    ranking: Ranking
    calibration: Calibration | None
    close_ups: CloseUps | None

    def chances(self) -> Floats:
        """Return every row's chance, to combine with others. A mark has its held-out one.

        Some of a term's marks were only inferred, so any words keep half of the say.
        """
        if (calibration := self.calibration) is None:
            return np.zeros(len(self.features))
        scores, rows = calibration.scores.copy(), self.marks.rows
        scores[rows[rows >= 0]] = calibration.held_out[rows >= 0]
        chances = calibration.chances_at(scores)
        if self.words is None or self.words.chances is None:
            return chances
        return np.asarray(ndtr((probit(chances) + probit(self.words.chances)) / 2))


@dataclass(frozen=True)
class TermLearner:
    """Learns the targets of one round. The `hidden` photos stand behind others in their stacks."""

    catalogue: Catalogue
    encoder: Encoder
    snapshot: Snapshot
    task: Task
    fits: WordFits
    constraints: Constraints
    hidden: Ints

    def read_words(self, phrases: Sequence[str]) -> None:
        """Have the model read several phrases at once, which is quicker than one by one."""
        if phrases and self.snapshot.text_model:
            self.encoder.phrases(self.snapshot.text_model, phrases, self.task)

    def learn(self, target: Target, query: Query) -> Learned:
        """Return what a query's method makes of a target."""
        snapshot, task = self.snapshot, self.task
        reader = SampleReader(self.catalogue, self.encoder, snapshot, task, self.fits.carried)
        samples = reader.read(query, target)
        close_ups = CloseUpReader(self.catalogue, self.encoder, snapshot, task).read(query)
        is_person = self.catalogue.people.is_person(target.tag)
        faces = share_of_faces(snapshot, samples, is_person, bool(target.phrase))
        # Only typed words count beside a person, since a name says nothing of a picture.
        is_wordless = faces > 0.5 and not target.phrase
        phrase = (
            None if is_wordless else choose_phrase(self.encoder, snapshot, samples, target, task)
        )
        words = phrase and score_words(self.fits, phrase, target, close_ups)
        features, marks, weights = weighed = choose_features(
            snapshot, samples, words, close_ups, faces
        )
        chances = None if weights.are_words_overruled else words and words.chances
        unmarked = ~snapshot.mask(np.concatenate([target.relevant, target.irrelevant, self.hidden]))
        candidates = Candidates(
            features=features,
            indexes=[channel.index for channel in snapshot.channels],
            unmarked=unmarked,
            listed=self.constraints.undecided & unmarked,
            word_scores=words and weights.word_trust * words.scores,
            word_trust=weights.word_trust,
            prior_chances=chances_by_faces(snapshot, samples, weighed)
            if chances is None
            else chances,
            last=self.fits.carried.get(
                ("scan", phrase and phrase.vector.tobytes(), target.term), LastScan
            ),
        )
        task.check()
        ranking = LEARNERS[query.method](marks, candidates)
        task.check()
        calibration = calibrate(ranking, marks, unmarked, candidates.prior_chances)
        return Learned(words, features, marks, ranking, calibration, close_ups)
