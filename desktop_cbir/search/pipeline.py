"""A search's round, step by step. It is the same for every size of library and for any channels."""

from dataclasses import dataclass

from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.catalogue.snapshots import Snapshot
from desktop_cbir.catalogue.stacks import Stacks
from desktop_cbir.descriptors.encoder import Encoder
from desktop_cbir.learning.feedback.calibration import calibrate
from desktop_cbir.learning.feedback.candidates import Candidates
from desktop_cbir.learning.feedback.methods import LEARNERS
from desktop_cbir.query import Query
from desktop_cbir.search.closer import CloseUpReader
from desktop_cbir.search.constraints import find_constraints
from desktop_cbir.search.features import chances_by_faces, choose_features, share_of_faces
from desktop_cbir.search.parsing import ParsedText
from desktop_cbir.search.rounds import Learned, Round
from desktop_cbir.search.samples import SampleReader
from desktop_cbir.search.words import choose_phrase, score_words


@dataclass(frozen=True)
class Pipeline:
    """Runs rounds on one library. It keeps nothing between them."""

    catalogue: Catalogue
    scope: Scope
    stacks: Stacks
    encoder: Encoder

    def run(
        self, snapshot: Snapshot, query: Query, text: ParsedText, task: Task, last: Round | None
    ) -> Round:
        """Return a query's round, given its parsed `text`.

        The same query on the same files gives the same round. The `last` one only spares work.
        """
        constraints = find_constraints(
            self.catalogue, self.scope, self.stacks, snapshot, query, text
        )
        if len(snapshot.ids) == 0:
            return Round(query, text, snapshot, constraints, None)
        samples = SampleReader(self.catalogue, self.encoder, snapshot, task).read(
            query, constraints
        )
        close_ups = CloseUpReader(self.catalogue, self.encoder, snapshot, task).read(query)
        is_person = self.catalogue.people.is_person(constraints.tag)
        faces = share_of_faces(snapshot, samples, is_person, bool(constraints.phrase))
        # Only typed words count beside a person, since a name says nothing of a picture.
        is_wordless = faces > 0.5 and not constraints.phrase
        phrase = (
            None
            if is_wordless
            else choose_phrase(self.encoder, snapshot, samples, constraints, task)
        )
        earlier = (
            last.learned.words if last and last.learned and last.snapshot is snapshot else None
        )
        words = phrase and score_words(snapshot, phrase, constraints, close_ups, earlier)
        features, marks, weights = weighed = choose_features(
            snapshot, samples, words, close_ups, faces
        )
        chances = None if weights.are_words_overruled else words and words.chances
        candidates = Candidates(
            features=features,
            indexes=[channel.index for channel in snapshot.channels],
            unmarked=constraints.unmarked,
            listed=constraints.undecided,
            word_scores=words and weights.word_trust * words.scores,
            word_trust=weights.word_trust,
            prior_chances=chances_by_faces(snapshot, samples, weighed)
            if chances is None
            else chances,
        )
        task.check()
        ranking = LEARNERS[query.method](marks, candidates)
        task.check()
        calibration = calibrate(ranking, marks, constraints.unmarked, candidates.prior_chances)
        learned = Learned(words, features, marks, ranking, calibration, close_ups)
        return Round(query, text, snapshot, constraints, learned)
