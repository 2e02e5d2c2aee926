"""From a query to its round: what is learned, and where each photo then stands."""

from dataclasses import replace

import numpy as np

from desktop_cbir.base.arrays import NO_ROWS, Ints
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.query import Query
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.catalogue.snapshots import Snapshot
from desktop_cbir.descriptors.encoder import Encoder
from desktop_cbir.errors import require_choice
from desktop_cbir.learning.feedback.lesson import Lesson
from desktop_cbir.learning.feedback.marks import Ranking
from desktop_cbir.learning.feedback.methods import rank_with
from desktop_cbir.records import METHODS, Filter
from desktop_cbir.search.evidence import Judged, gather_lesson, judged_photos
from desktop_cbir.search.fitting import Fit, fit
from desktop_cbir.search.moments import at_best_moments
from desktop_cbir.search.rounds import Round, Standing
from desktop_cbir.search.wording import Wording


def rank(
    catalogue: Catalogue,
    encoder: Encoder,
    scope: Scope,
    snapshot: Snapshot,
    query: Query,
    wording: Wording,
    task: Task = UNWATCHED,
) -> Round:
    """Return a query's round, which learns its cut-off when first asked.

    The same query on the same photos gives the same round.
    """
    require_choice("method", query.method, METHODS)
    known = judged_photos(catalogue, query, wording.tags)
    fitting = Fit() if query.words_alone else fit(catalogue, scope, wording)
    has_text = snapshot.descriptor.has_text
    saying = fitting.saying(has_text)
    # Words that nothing can use are refused, unless something else in the box can be.
    phrase = wording.phrase if has_text or not (wording.terms or len(saying)) else ""
    named = next((tags[0] for tags in wording.tags), "")
    taught = replace(query, text=phrase, tag=query.tag or named)

    def teach(photos: Snapshot, judged: Judged) -> Lesson:
        return gather_lesson(catalogue, encoder, photos, taught, judged, task, fitting)

    snapshot = at_best_moments(snapshot, taught, known, teach)
    lesson = teach(snapshot, known)
    passing = _passing(catalogue, scope, query.where)
    if limits := [snapshot.mask(ids) for ids in (passing, fitting.allowed) if ids is not None]:
        lesson = replace(lesson, listed=np.logical_and.reduce(limits))
    task.check()
    ranking = Ranking(np.empty(0))
    if len(snapshot.space):
        ranking = rank_with(query.method, *lesson.prepared)
    task.check()
    examples = np.isin(known.relevant, query.examples)
    liked = [known.relevant[examples], _by_score(snapshot, ranking, known.relevant[~examples])]
    known = Judged(np.concatenate(liked), _by_score(snapshot, ranking, known.irrelevant))
    # Photos match by their writing only until the user has turned down more of those than not.
    if np.isin(known.irrelevant, saying).sum() > np.isin(known.relevant, saying).sum():
        saying = NO_ROWS
    elif not (len(saying) or lesson.marks.relevant.any() or lesson.marks.words is not None):
        saying = NO_ROWS if fitting.allowed is None else fitting.allowed
    standing = Standing(wording, fitting.allowed, saying)
    whole = Round(query, snapshot, lesson, ranking, known, standing, known, lesson.marks.unmarked)
    return _narrowed(whole, query.where, passing)


def filtered(catalogue: Catalogue, scope: Scope, round: Round, where: Filter | None) -> Round:
    """Return a round that lists the photos which pass a filter now. Nothing is learned again."""
    return _narrowed(round, where, _passing(catalogue, scope, where))


def _passing(catalogue: Catalogue, scope: Scope, where: Filter | None) -> Ints | None:
    return catalogue.photos.ids(scope, where) if where else None


def _narrowed(round: Round, where: Filter | None, passing: Ints | None) -> Round:
    snapshot, known, allowed = round.snapshot, round.known, round.standing.allowed

    def listed(photos: Ints) -> Ints:
        if passing is not None:
            return photos[np.isin(photos, passing)]
        return photos[(snapshot.rows(photos) >= 0) | np.isin(photos, snapshot.without_vectors)]

    liked, sure, barred = listed(known.relevant), NO_ROWS, NO_ROWS
    judged = np.concatenate([known.relevant, known.irrelevant])
    unranked = listed(_without(snapshot.without_vectors, judged))
    candidates = round.marks.unmarked & (True if passing is None else snapshot.mask(passing))
    if allowed is not None:  # The user's own yes stands, whatever the photo's facts.
        fits = np.isin(liked, allowed) | np.isin(liked, list(round.query.relevant))
        others = np.concatenate([snapshot.ids[candidates], unranked])
        liked, barred = liked[fits], np.concatenate([liked[~fits], _without(others, allowed)])
    if len(round.standing.sure):
        sure = listed(_without(np.array([*dict.fromkeys(round.standing.sure.tolist())]), judged))
    if len(settled := np.concatenate([sure, barred])):
        candidates &= ~snapshot.mask(settled)
    return replace(
        round,
        query=replace(round.query, where=where),
        judged=Judged(liked, listed(known.irrelevant)),
        candidates=candidates,
        unranked=_without(unranked, settled),
        sure=sure[np.argsort(-round.scores(sure), kind="stable")],
        barred=barred,
    )


def _without(photos: Ints, others: Ints) -> Ints:
    return photos[~np.isin(photos, others)]


def _by_score(snapshot: Snapshot, ranking: Ranking, photos: Ints) -> Ints:
    if len(photos) == 0:
        return NO_ROWS
    rows = snapshot.rows(photos)
    scores = np.full(len(photos), -np.inf)
    scores[rows >= 0] = ranking.scores[rows[rows >= 0]]
    return photos[np.lexsort((photos, rows, -scores))]
