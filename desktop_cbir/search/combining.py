"""An expression of several uncertain terms: its chances, and what a mark says of each term."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from desktop_cbir import tuning
from desktop_cbir.base.arrays import Bools, Floats, Ints
from desktop_cbir.search.constraints import Known
from desktop_cbir.search.expression import Expression, Term, evaluate


@dataclass(frozen=True, eq=False)
class TermChances:
    """For some photos, the chance of each term of an `expression`, with its negation applied."""

    expression: Expression
    chances: Mapping[Term, Floats]

    @classmethod
    def of(
        cls,
        expression: Expression,
        known: Mapping[Term, Known],
        guessed: Mapping[Term, Floats],
        photos: Ints,
    ) -> "TermChances":
        """Return them, from what is `known` by id and else from what is `guessed` of each photo."""
        chances = {}
        for term, masks in known.items():
            is_true, is_possible = (mask.take(photos, mode="clip") for mask in masks)
            own = np.where(is_true, 1.0, is_possible * guessed.get(term, 0.0))
            chances[term] = 1 - own if term.is_negated else own
        return cls(expression, chances)

    def take(self, at: Ints) -> "TermChances":
        """Return the same for some of the photos."""
        return TermChances(self.expression, {term: own[at] for term, own in self.chances.items()})

    def whole(self) -> Floats:
        """Return the chance that each photo matches."""
        return evaluate(self.expression, self.chances.__getitem__)

    def importance(self, term: Term) -> Floats:
        """Return how much of each photo's chance depends on a term."""
        return self._given(term, 1) - self._given(term, 0)

    def deciding(self, terms: Sequence[Term]) -> Ints:
        """Return, for each photo, on which of some terms its match depends the most.

        That is the least likely of those that must all hold, and the likeliest of alternatives.
        """
        return np.asarray(np.argmax(list(map(self.importance, terms)), 0))

    def given_marks(self, relevant: Bools, terms: Sequence[Term]) -> dict[Term, Floats]:
        """Return the chance of each of some guessed terms, by Bayes' rule, once photos are marked.

        A yes on "Tom with a dog" makes both certain. A no is owed to the dog if Tom is the surer.
        Where a fact explains a mark, that says nothing of a term, and the result is a half.
        """
        doubted = {t: self.chances[t].clip(tuning.SLIPS, 1 - tuning.SLIPS) for t in terms}
        prior, found = TermChances(self.expression, {**self.chances, **doubted}), {}
        for term in terms:
            holds, fails = prior._given(term, 1), prior._given(term, 0)
            yes = doubted[term] * np.where(relevant, holds, 1 - holds)
            no = (1 - doubted[term]) * np.where(relevant, fails, 1 - fails)
            found[term] = np.where(holds > fails, yes / (yes + no + 1e-12), 0.5)
        return found

    def _given(self, term: Term, value: int) -> Floats:
        fixed = np.full(len(self.chances[term]), float(value))
        return evaluate(self.expression, lambda t: fixed if t == term else self.chances[t])
