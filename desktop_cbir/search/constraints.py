"""What a search settles before it learns anything: by marks, tags, filters, facts and writing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from desktop_cbir.base.arrays import NO_ROWS, Bools, Floats, Ints, without
from desktop_cbir.base.text import tidy_tag
from desktop_cbir.catalogue.snapshots import Snapshot
from desktop_cbir.query import Query
from desktop_cbir.search.expression import (
    EXAMPLES,
    Expression,
    Group,
    Term,
    evaluate,
    expanded,
    joined,
    substituted,
    terms_of,
)
from desktop_cbir.search.facts import Facts, is_graded


@dataclass(frozen=True, eq=False)
class Target:
    """What one learner is to find: a `term`, as if it were not negated. The arrays hold photo ids.

    The examples lead the `relevant` photos. `phrase` has the words that a model is to read, and
    `written` the share of them that each row's writing or caption holds. Beside other
    uncertain terms, its `importance` says how much each row's match depends on it.
    """

    term: Term
    relevant: Ints
    irrelevant: Ints
    phrase: str
    tag: str
    written: Floats
    importance: Floats | None = None

    def taught(self, relevant: Ints, irrelevant: Ints) -> "Target":
        """Return the target with some more photos, which overrule what it had."""
        liked = np.concatenate([relevant, without(self.relevant, np.r_[relevant, irrelevant])])
        return replace(
            self, relevant=liked, irrelevant=np.union1d(without(self.irrelevant, liked), irrelevant)
        )


class Known(NamedTuple):
    """Whether a term is `true` of each photo id, and whether it is `possible`, if not negated."""

    true: Bools
    possible: Bools


@dataclass(frozen=True, eq=False)
class Constraints:
    """Masks are over the snapshot's rows. The other arrays hold photo ids."""

    expression: Expression  # Less the words that nothing can read.
    known: Mapping[Term, Known]
    targets: Sequence[Target]  # There is at least one. The first takes any examples.

    # What the user said of the whole search, whatever the filter. The examples come first.
    relevant: Ints
    irrelevant: Ints
    unmarked: Bools

    # The photos that pass the filter, in the order in which these groups are listed.
    confirmed: Ints  # They are relevant.
    certain: Ints  # They match by their facts, their tags or their writing alone.
    undecided: Bools  # The learners rank them.
    unranked: Ints  # They have no vectors.
    excluded: Ints  # A fact in the search box rules them out.
    rejected: Ints  # They are irrelevant.

    @property
    def uncertain(self) -> list[Term]:
        """Return the terms that give chances."""
        return _uncertain(self.expression)

    @property
    def is_simple(self) -> bool:
        """Return whether one learner decides all that the facts leave open."""
        return _is_simple(self.expression)


def find_constraints(
    facts: Facts, snapshot: Snapshot, query: Query, expression: Expression
) -> Constraints:
    """Sort a library's photos into those that a query settles, and those left to the learners."""
    relevant, irrelevant = _judged(facts, query)
    judged, hidden = np.concatenate([relevant, irrelevant]), facts.stacks.behind()
    expression, known, targets = _read_terms(facts, snapshot, query, expression, relevant)
    by_filter = facts.passing(query.where) if query.where else None

    def listed(photos: Ints) -> Ints:
        if by_filter is not None:
            return photos[np.isin(photos, by_filter)]
        return photos[(snapshot.rows(photos) >= 0) | np.isin(photos, snapshot.without_vectors)]

    certain = excluded = NO_ROWS
    # Words that no tag or writing speaks of settle nothing.
    if any(each.true.any() or not each.possible.all() for each in known.values()):
        every = np.r_[snapshot.ids, snapshot.without_vectors] if by_filter is None else by_filter
        is_certain, is_possible = (bound(expression, known, every, way) for way in (False, True))
        # The user's own yes stands, whatever the photo's facts.
        marked = np.fromiter(query.relevant, np.int64)
        excluded = without(every[~is_possible], np.concatenate([marked, irrelevant, hidden]))
        certain = without(every[is_certain], np.concatenate([judged, hidden]))
    settled = np.concatenate([judged, hidden, certain, excluded])
    return Constraints(
        expression=expression,
        known=known,
        targets=targets,
        relevant=relevant,
        irrelevant=irrelevant,
        unmarked=~snapshot.mask(np.concatenate([judged, hidden])),
        confirmed=without(listed(relevant), excluded),
        certain=certain,
        undecided=~snapshot.mask(settled) & (by_filter is None or snapshot.mask(by_filter)),
        unranked=without(listed(snapshot.without_vectors), settled),
        excluded=excluded,
        rejected=listed(irrelevant),
    )


def bound(expression: Expression, known: Mapping[Term, Known], photos: Ints, upper: bool) -> Bools:
    """Return of which photos an expression is certain or, with `upper`, possible."""

    def of(term: Term) -> Floats:
        is_so = known[term][upper != term.is_negated].take(photos, mode="clip")
        return np.asarray(is_so != term.is_negated, np.float32)

    return evaluate(expression, of) > 0 if known else np.full(len(photos), upper)


def best_written(ids: Ints, shares: Floats, has_model: bool) -> Ints:
    """Return the photos that hold all the words or, with no model, the most and at least half."""
    return np.compress(shares >= shares.max(initial=1 if has_model else 0.5), ids)


def _read_terms(
    facts: Facts, snapshot: Snapshot, query: Query, expression: Expression, relevant: Ints
) -> tuple[Expression, dict[Term, Known], list[Target]]:
    """Return the expression that is searched for, what is known of its terms, and its targets."""
    has_model, tag = snapshot.text_model is not None, tidy_tag(query.tag)
    has_examples = bool(query.examples or query.pictures or tag)
    expression = expanded(expression)
    wanted = [term for term in terms_of(expression) if term.is_learned and not term.is_negated]
    if len(wanted) != 1 and (has_examples or not _uncertain(expression)):
        expression, wanted = joined([EXAMPLES, expression]), [EXAMPLES]
    is_taught = len(relevant) or query.pictures or (has_model and tag)
    known, targets = {}, []
    for term in terms_of(expression):
        true, false, is_first = facts.certain(term), NO_ROWS, [term] == wanted
        if term.is_learned:
            having, false = facts.tagged(term.tags)
            written, shares = facts.holding_words(term.unquoted)
            by_writing = best_written(written, shares, has_model)
            # Writing no longer decides once the user has turned down more of its photos than not.
            is_wrong = len(query.irrelevant & {*by_writing}) > len(query.relevant & {*by_writing})
            true = np.r_[
                true, having, NO_ROWS if is_wrong and _is_simple(expression) else by_writing
            ]
            by_row, rows = np.zeros(len(snapshot.ids), np.float32), snapshot.rows(written)
            by_row[rows[rows >= 0]] = shares[rows >= 0]
            name = (is_first and tag) or next(iter(term.tags), "")
            target = Target(term, having, false, term.words * has_model, name, by_row)
            if not (len(true) or term.tags or target.phrase or (is_first and is_taught)):
                targets += [target] * is_first
                continue  # Nothing says what these words mean, so the others are all there is.
            targets.insert(0 if is_first else len(targets), target)
        known[term] = _known(true, false if term.is_learned or is_graded(term) else None)
    expression = substituted(expression, lambda term: term if term in known else Group())
    if not targets or (not _is_simple(expression) and targets[0].term not in known):
        targets = [target for target in targets if target.term in known]
    blank = Target(EXAMPLES, NO_ROWS, NO_ROWS, "", tag, np.zeros(len(snapshot.ids), np.float32))
    return expression, known, targets or [blank]


def _known(true: Ints, false: Ints | None) -> Known:
    """Without `false`, the term is a fact. The last place stands for all the higher ids."""
    size = int(np.r_[true, NO_ROWS if false is None else false].max(initial=0)) + 2
    is_true, is_possible = np.zeros(size, bool), np.ones(size, bool)
    is_true[true] = True
    if false is None:
        return Known(is_true, is_true)
    is_possible[false] = False
    return Known(is_true, is_possible | is_true)


def _uncertain(expression: Expression) -> list[Term]:
    return [term for term in terms_of(expression) if term.is_learned or is_graded(term)]


def _is_simple(expression: Expression) -> bool:
    uncertain = _uncertain(expression)
    return len(uncertain) < 2 and all(t.is_learned and not t.is_negated for t in uncertain)


def _judged(facts: Facts, query: Query) -> tuple[Ints, Ints]:
    """Return the relevant and the irrelevant photos. A mark overrules an example or the tag."""
    having, denied = facts.tagged((tidy_tag(query.tag),) if query.tag else ())
    liked = dict.fromkeys([*query.examples, *sorted(query.relevant.union(having.tolist()))])
    return (
        np.array([photo for photo in liked if photo not in query.irrelevant], np.int64),
        np.array(sorted(query.irrelevant | (set(denied.tolist()) - liked.keys())), np.int64),
    )
