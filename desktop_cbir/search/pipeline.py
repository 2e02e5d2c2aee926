"""A search's round, step by step. It is the same for every size of library and for any channels."""

from dataclasses import dataclass, replace

import numpy as np

from desktop_cbir import tuning
from desktop_cbir.base.arrays import Floats, Ints, best, locate, without
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.snapshots import Snapshot
from desktop_cbir.descriptors.encoder import Encoder
from desktop_cbir.learning.feedback.calibration import calibrate_chances
from desktop_cbir.learning.feedback.training import Ranking, TrainingSet
from desktop_cbir.query import Query
from desktop_cbir.search.carried import Carried
from desktop_cbir.search.combining import TermChances
from desktop_cbir.search.constraints import Constraints, Target, bound, find_constraints
from desktop_cbir.search.expression import Term
from desktop_cbir.search.facts import Facts, is_graded
from desktop_cbir.search.learner import Learned, TermLearner
from desktop_cbir.search.locating import Locator, Locators
from desktop_cbir.search.parsing.parser import ParsedText
from desktop_cbir.search.rounds import Round
from desktop_cbir.search.words import WordFits


@dataclass(frozen=True)
class Pipeline:
    """Runs rounds on one library. It keeps nothing between them."""

    catalogue: Catalogue
    facts: Facts
    encoder: Encoder

    def run(
        self, snapshot: Snapshot, query: Query, text: ParsedText, task: Task, last: Round | None
    ) -> Round:
        """Return a query's round, given its parsed `text`.

        The same query on the same files gives the same round, or in a large library very nearly
        so. The `last` one spares work.
        """
        constraints = find_constraints(self.facts, snapshot, query, text.expression)
        carried = Carried(last.fits.carried if last and last.snapshot is snapshot else None)
        fits = WordFits(snapshot, len(constraints.targets), carried)
        learned, locators = None, Locators([Locator(query, snapshot, None)])
        if len(snapshot.ids):
            hidden = self.facts.stacks.behind()
            learner = TermLearner(
                self.catalogue, self.encoder, snapshot, task, fits, constraints, hidden
            )
            learn = self._learn_one if constraints.is_simple else self._learn_several
            learned, locators = learn(learner, query, constraints)
        return Round(query, text, snapshot, constraints, learned, locators, fits)

    def _learn_one(
        self, learner: TermLearner, query: Query, constraints: Constraints
    ) -> tuple[Learned, Locators]:
        """Every mark teaches the one term, except a no that a fact explains."""
        disliked, target = constraints.irrelevant, constraints.targets[0]
        facts = {
            t: k._replace(possible=k.possible | (t == target.term))
            for t, k in constraints.known.items()
        }
        disliked = disliked[bound(constraints.expression, facts, disliked, upper=True)]
        learned = learner.learn(target.taught(constraints.relevant, disliked), query)
        return learned, Locators([Locator(query, learner.snapshot, learned)])

    def _learn_several(
        self, learner: TermLearner, query: Query, constraints: Constraints
    ) -> tuple[Learned, Locators]:
        """Each term learns from the marks that it explains, and their chances are combined."""
        snapshot, targets = learner.snapshot, constraints.targets
        learner.read_words([target.phrase for target in targets if target.phrase])
        marks = np.array(sorted(query.marks), np.int64)
        liked, disliked = (
            without(constraints.relevant, marks),
            without(constraints.irrelevant, marks),
        )
        targets = [targets[0].taught(liked, disliked), *targets[1:]]
        targets = [replace(target, importance=np.ones(len(snapshot.ids))) for target in targets]
        wanted = [
            at
            for at, t in enumerate(targets)
            if t.term in constraints.known and not t.term.is_negated
        ]
        queries = [_share_of(query, at, wanted) for at in range(len(targets))]
        quick = (replace(each, method="rocchio", looks={}) for each in queries)
        unaided = self._chances(
            snapshot, constraints, targets, [*map(learner.learn, targets, quick)]
        )
        learner.fits.needed = best(unaided.whole(), tuning.SAMPLE)
        targets = _with_marks(targets, unaided, snapshot, query, constraints.uncertain)
        for at in wanted:
            targets[at] = replace(targets[at], importance=unaided.importance(targets[at].term))
        each = list(map(learner.learn, targets, queries))
        chances = self._chances(snapshot, constraints, targets, each)
        # The first wanted term's view of the photos stands for the search's, in its questions.
        first = each[next(iter(wanted), 0)]
        judged = snapshot.known_rows(np.r_[constraints.relevant, constraints.irrelevant])
        taught = TrainingSet(
            vectors=first.features.take(judged),
            relevant=np.isin(snapshot.ids[judged], constraints.relevant),
            rows=judged,
            volunteered=~np.isin(snapshot.ids[judged], marks),
        )
        unheeded = ~np.isin(judged, np.concatenate([learned.marks.rows for learned in each]))
        calibration = calibrate_chances(chances.whole(), taught, constraints.unmarked, unheeded)
        ranking = Ranking(calibration.scores, calibration.held_out, first.ranking.pseudo_labels)
        locators = [Locator(query, snapshot, each[at], at) for at in wanted]
        return (
            first._replace(marks=taught, ranking=ranking, calibration=calibration),
            Locators(
                locators or [Locator(query, snapshot, None)],
                chances,
                [targets[at].term for at in wanted],
            ),
        )

    def _chances(
        self,
        snapshot: Snapshot,
        constraints: Constraints,
        targets: list[Target],
        each: list[Learned],
    ) -> TermChances:
        """Return every row's chance of each term. A marked row's ignores its own mark."""
        guessed = {t.term: learned.chances() for t, learned in zip(targets, each, strict=True)}
        guessed |= {t: self._measured(t, snapshot.ids) for t in constraints.known if is_graded(t)}
        return TermChances.of(constraints.expression, constraints.known, guessed, snapshot.ids)

    def _measured(self, term: Term, photos: Ints) -> Floats:
        measured, measures = self.facts.measures()
        return np.append(measures.chances(term.chip.value), 0)[locate(photos, measured)]


def _with_marks(
    targets: list[Target], chances: TermChances, snapshot: Snapshot, query: Query, terms: list[Term]
) -> list[Target]:
    """Give each target the marks that settle its term, by the `chances` without any."""
    rows = snapshot.known_rows(list(query.marks))
    relevant = np.isin(marks := snapshot.ids[rows], list(query.relevant))
    inferred = chances.take(rows).given_marks(relevant, terms)

    # Where several terms may fail, the least likely one explains the mark, and spares the others.
    least = np.min([np.full(len(marks), tuning.LEAST_CHANCE), *inferred.values()], axis=0)

    def taught(target: Target) -> Target:
        own = inferred.get(target.term, np.full(len(marks), 0.5))
        holds, fails = marks[1 - own < tuning.LEAST_CHANCE], marks[own <= least]
        return target.taught(*((fails, holds) if target.term.is_negated else (holds, fails)))

    return list(map(taught, targets))


def _share_of(query: Query, at: int, wanted: list[int]) -> Query:
    """Return what one target may use of a query. Nothing says which of two things a box is on."""
    looks = {photo: look for photo, look in query.looks.items() if look.term == at}
    marks = {p: m if [at] == wanted else m._replace(box=None) for p, m in query.marks.items()}
    return replace(query, marks=marks, looks=looks, pictures=query.pictures if at == 0 else ())
