"""What a search settles before it learns anything: by marks, tags, filters, facts and writing.

A stack is one photo from here on. Whatever holds for one of its files holds for its cover.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from desktop_cbir import tuning
from desktop_cbir.base.arrays import NO_ROWS, Bools, Floats, Ints, without
from desktop_cbir.base.text import plain_words, tidy_tag
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.labels import DENIED, is_tag
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.catalogue.snapshots import Snapshot
from desktop_cbir.catalogue.stacks import Stacks
from desktop_cbir.query import Query
from desktop_cbir.records import Filter
from desktop_cbir.search.names import FILLERS
from desktop_cbir.search.parsing import ParsedText

# Given a filter, it returns the ids of the photos that pass.
Passing = Callable[[Filter], Ints]


@dataclass(frozen=True, eq=False)
class Constraints:
    """Masks are over the snapshot's rows. The other arrays hold photo ids."""

    # What the learner is told, whatever the filter. The examples lead the relevant photos.
    relevant: Ints
    irrelevant: Ints
    phrase: str  # The typed words that a model is to read.
    tag: str
    written: Floats  # For each row, the share of the words that its writing or caption holds.
    unmarked: Bools

    # The photos that pass the filter, in the order in which these groups are listed.
    confirmed: Ints  # They are relevant.
    certain: Ints  # They match by their facts or their writing alone.
    undecided: Bools  # The learner ranks them.
    unranked: Ints  # They have no vectors.
    excluded: Ints  # A fact in the search box rules them out.
    rejected: Ints  # They are irrelevant.


def find_constraints(
    catalogue: Catalogue,
    scope: Scope,
    stacks: Stacks,
    snapshot: Snapshot,
    query: Query,
    text: ParsedText,
) -> Constraints:
    """Sort a library's photos into those that a query settles, and those left to the learner."""

    def passing(where: Filter) -> Ints:
        return _distinct(stacks.covers(stacks.shown(catalogue.photos.ids(scope, where), where)))

    relevant, irrelevant = _judged(catalogue, stacks, query, text.tags)
    judged, hidden = np.concatenate([relevant, irrelevant]), stacks.behind()
    has_model = snapshot.text_model is not None
    phrase, tag = (
        text.phrase * has_model,
        tidy_tag(query.tag) or next((t[0] for t in text.tags), ""),
    )
    by_facts = fitting_facts(passing, text)
    written, shares = holding_words(passing, "" if query.words_alone else text.words, by_facts)
    certain = best_written(written, shares, has_model)
    has_target = len(relevant) or query.pictures or phrase or (has_model and tag)
    if not (has_target or len(certain)) and by_facts is not None:
        certain = by_facts  # The facts are all there is to go by.
    elif np.isin(irrelevant, certain).sum() > np.isin(relevant, certain).sum():
        certain = NO_ROWS  # The user has turned down more matches by writing than not.

    by_filter = passing(query.where) if query.where else None

    def listed(photos: Ints) -> Ints:
        if by_filter is not None:
            return _among(photos, by_filter)
        return photos[(snapshot.rows(photos) >= 0) | np.isin(photos, snapshot.without_vectors)]

    excluded = NO_ROWS
    if by_facts is not None:  # The user's own yes stands, whatever the photo's facts.
        every = np.r_[snapshot.ids, snapshot.without_vectors] if by_filter is None else by_filter
        marked = np.fromiter(query.relevant, np.int64)
        excluded = without(every, np.concatenate([by_facts, marked, irrelevant, hidden]))
    settled = np.concatenate([judged, hidden, certain, excluded])
    by_row, rows = np.zeros(len(snapshot.ids), np.float32), snapshot.rows(written)
    by_row[rows[rows >= 0]] = shares[rows >= 0]
    return Constraints(
        relevant=relevant,
        irrelevant=irrelevant,
        phrase=phrase,
        tag=tag,
        written=by_row,
        unmarked=~snapshot.mask(np.concatenate([judged, hidden])),
        confirmed=without(listed(relevant), excluded),
        certain=without(listed(certain), judged),
        undecided=~snapshot.mask(settled) & (by_filter is None or snapshot.mask(by_filter)),
        unranked=without(listed(snapshot.without_vectors), settled),
        excluded=excluded,
        rejected=listed(irrelevant),
    )


def fitting_facts(passing: Passing, text: ParsedText) -> Ints | None:
    """Return the photos that meet every condition and any one date, or None if there are none."""
    restricting = [term for term in text.terms if term.chip.restricts]
    groups = [term.filters for term in restricting if term.chip.kind != "date"]
    if dates := [each for t in restricting if t.chip.kind == "date" for each in t.filters]:
        groups.append(tuple(dates))
    found = [np.concatenate([NO_ROWS, *map(passing, filters)]) for filters in groups]
    return _distinct(reduce(_among, found)) if found else None


def holding_words(passing: Passing, words: str, allowed: Ints | None) -> tuple[Ints, Floats]:
    """Return the photos with some of the words in their writing or caption, and with what share."""
    sought = [word for word in words.split() if plain_words(word) not in {"", *FILLERS}]
    sought = list(dict.fromkeys(sought))[: tuning.WRITTEN_WORDS]
    found = np.concatenate([NO_ROWS, *(passing(Filter(text=word)) for word in sought)])
    ids, counts = np.unique(
        found if allowed is None else _among(found, allowed), return_counts=True
    )
    return ids, counts / max(len(sought), 1)


def best_written(ids: Ints, shares: Floats, has_model: bool) -> Ints:
    """Return the photos that hold the most of the words: all of them, if a model can read them."""
    return np.compress(shares >= shares.max(initial=1 if has_model else tuning.WRITTEN_SHARE), ids)


def _judged(
    catalogue: Catalogue, stacks: Stacks, query: Query, named: Sequence[Sequence[str]]
) -> tuple[Ints, Ints]:
    """Return the relevant and the irrelevant photos. A mark overrules an example or a tag.

    For each name of a tag in the words, `named` has the tags that it may mean. The photos that
    have them all are meant or, if there is none, those that have any.
    """

    def covers(photos: list[int]) -> set[int]:
        return set(stacks.covers(np.array(photos, np.int64)).tolist())

    carriers: list[set[int]] = []
    denied: set[int] = set()
    for tags in [*named, [tidy_tag(query.tag)]] if query.tag else named:
        labels = [row for tag in tags for row in catalogue.labels.branch(tag)]
        having = [photo for photo, _, state in labels if is_tag(state)]
        if people := list(filter(catalogue.people.is_person, tags)):
            named_in = catalogue.people.photos_by_tag()
            having += [photo for tag in people for photo in named_in[tag]]
        carriers.append(covers(having))
        denied |= covers([p for p, name, state in labels if name in tags and state in DENIED])
    meant = (set.intersection(*carriers) or set.union(*carriers)) if carriers else set()
    liked = dict.fromkeys([*query.examples, *sorted(query.relevant | meant)])
    return (
        np.array([photo for photo in liked if photo not in query.irrelevant], np.int64),
        np.array(sorted(query.irrelevant | (denied - liked.keys())), np.int64),
    )


def _among(photos: Ints, others: Ints) -> Ints:
    return photos[np.isin(photos, others)]


def _distinct(photos: Ints) -> Ints:
    return photos[np.sort(np.unique(photos, return_index=True)[1])]
