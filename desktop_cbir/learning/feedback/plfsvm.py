"""The default method: Yap and Wu's frame, with pseudo-labels that tell the SVM something new.

A round passes over the library twice. All else works on a shortlist, whatever the library's size.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from desktop_cbir.base.arrays import NO_ROWS, Bools, Floats, Ints, best, rbf
from desktop_cbir.learning.feedback import baselines
from desktop_cbir.learning.feedback.clustering import cluster_centres
from desktop_cbir.learning.feedback.cutoff import carried_over, curve_weights, even_odds
from desktop_cbir.learning.feedback.graph import Graph, diffuse, neighbour_graph
from desktop_cbir.learning.feedback.marks import Marks, PseudoLabels, Ranking, SCurve
from desktop_cbir.learning.feedback.membership import (
    cluster_agreement,
    membership,
    nearest_centres,
    svm_agreement,
)
from desktop_cbir.learning.feedback.space import View
from desktop_cbir.learning.feedback.svm import Machine, fuzzy_dual, left_out_shift
from desktop_cbir.learning.feedback.words import word_shift


@dataclass(frozen=True)
class Recipe:
    """The method's settings. The benchmarks switch its stages off one at a time."""

    gamma: float = 0.7  # The kernel is exp(-gamma * squared distance), between unit vectors.
    penalty: float = 5.0  # The SVM's C, which is also the most that a mark can weigh.
    graph_rows: int = 1000  # The best unmarked rows that join the marks in the neighbour graph.
    neighbours: int = 10  # The links that each node of that graph makes.
    diffusion: float = 0.9  # The share of relevance that each step passes along the links.
    irrelevant_weight: float = 0.25  # An irrelevant mark's push, against a relevant one's pull.
    pseudo_relevant: int = 80  # The rows that diffusion reaches most, labelled relevant.
    background: int = 300  # Rows drawn from the whole library, labelled irrelevant.
    near_misses: int = 60  # Rows of the graph that diffusion hardly reaches, labelled irrelevant.
    relevant_share: float = 0.08  # What a relevant pseudo-label may weigh against a mark.
    irrelevant_share: float = 0.07  # The same for an irrelevant one.
    fuzzy: bool = True  # Whether memberships weigh the pseudo-labels, or all weigh the same.
    radius: float = 1.5  # Of subtractive clustering, which finds the centres for equation 7.
    a1: float = 1.0  # Equation 7's scale, for the agreement with the clusters.
    a2: float = 3.0  # Equation 8's scale, for the agreement with the SVM.
    rocchio_weight: float = 2.5  # The weight of Rocchio's linear score beside the SVM's, at first.
    smoothing: float = 0.4  # The share of a row's score that comes from its graph neighbours.
    shortlist: int | None = None  # The rows that get the exact kernel, if not the usual number.


DEFAULT = Recipe()
# Words start the diffusion from the rows that fit them best, each at half a mark's strength.
_WORD_SEEDS, _WORD_SEED_STRENGTH = 10, 0.5
# What every pseudo-label weighs in the first training, which equation 8 needs.
_UNJUDGED_MEMBERSHIP = 0.5
_MARKS_THAT_HALVE_ROCCHIO = 14
# Words plainly name a photo this many deviations above even odds. It then stays above the line.
_PLAINLY, _KEPT_ABOVE = 0.0, 0.05


@dataclass(frozen=True)
class _Neighbourhood:
    """The best unmarked rows by a linear score. The graph's nodes are the marks, then these."""

    rows: Ints
    vectors: Floats
    graph: Graph
    reached: Floats


def plfsvm(space: View, marks: Marks, recipe: Recipe = DEFAULT) -> Ranking:
    """Rank for any marks. One example, or words alone, rank by plain likeness."""
    if len(marks) + (marks.words is not None) <= 1 and marks.word_curve is None:
        return baselines.rocchio(space, marks)
    return learn(space, marks, recipe)


def learn(space: View, marks: Marks, recipe: Recipe = DEFAULT) -> Ranking:
    """Train the fuzzy SVM on marks and pseudo-labels, and score every row with it."""
    open_count = int(np.count_nonzero(marks.unmarked))
    if marks.word_curve and (len(marks) == 0 or open_count < 2):
        plain = baselines.rocchio(space, marks)
        none = np.empty(0), np.empty(0, bool)
        calibration = curve_weights(*none, by_words=_by_words(marks, plain.scores))
        return replace(plain, calibration=calibration)
    if open_count < 2 or not (marks.relevant.any() or marks.words is not None):
        return baselines.rocchio(space, marks)
    near = _neighbourhood(space, marks, recipe, min(recipe.graph_rows, open_count))
    rows, relevant, shares = _choose_pseudo_labels(marks, near, recipe, open_count)
    count = len(marks)
    vectors = np.vstack([marks.vectors, space.take(rows)])
    classes = np.concatenate([marks.relevant, relevant])
    kernel = rbf(vectors, vectors, recipe.gamma)

    def bounds_for(memberships: Floats | float) -> Floats:
        return recipe.penalty * np.concatenate([np.ones(count), shares * memberships])

    bounds = bounds_for(_UNJUDGED_MEMBERSHIP)
    weights, bias = fuzzy_dual(kernel, classes, bounds)
    w1 = _cluster_agreement(marks, vectors[count:], relevant, recipe)
    w2 = svm_agreement(kernel[count:] @ weights + bias, relevant, recipe.a2)
    labels = PseudoLabels(rows, relevant, w1, w2, membership(w1, w2))
    if recipe.fuzzy:
        # The floor leaves each class a sample even where the clusters support none.
        bounds = bounds_for(labels.membership.clip(1e-3))
        weights, bias = fuzzy_dual(kernel, classes, bounds)

    linear_term, own_pull, offset = _rocchio_term(space, marks, near, recipe)
    used = weights != 0
    machine = Machine(vectors[used], weights[used], bias - offset, recipe.gamma, linear_term)
    scores = machine.score_all(space, marks, recipe.shortlist)
    held_out: Floats = machine.decision(marks.vectors) - own_pull
    held_out -= left_out_shift(kernel, weights, bounds, count)
    if marks.words is not None:
        held_out += np.where(marks.rows >= 0, word_shift(marks.words[marks.rows]), 0)
    scores[near.rows], held_out = _smoothed(near, marks, scores[near.rows], held_out, recipe)
    by_words = _by_words(marks, scores)
    calibration = curve_weights(held_out, marks.relevant, marks.volunteered, scores, by_words)
    boundary = even_odds(calibration)
    if marks.word_curve and marks.words is not None and marks.relevant.all():
        # Yeses alone say nothing against a photo that the words plainly name.
        plainness = (marks.words - marks.word_curve.middle) * marks.word_curve.slope
        named = marks.unmarked & (plainness > _PLAINLY)
        scores[named] = np.maximum(scores[named], boundary + _KEPT_ABOVE * (1 + plainness[named]))
    return Ranking(scores, boundary, labels, calibration, held_out)


def _by_words(marks: Marks, scores: Floats) -> SCurve | None:
    if marks.word_curve is None or marks.words is None or not marks.unmarked.any():
        return None
    return carried_over(marks.word_curve, marks.words[marks.unmarked], scores[marks.unmarked])


def _neighbourhood(space: View, marks: Marks, recipe: Recipe, size: int) -> _Neighbourhood:
    linear = baselines.rocchio(space, marks, recipe.irrelevant_weight).scores
    rows = best(np.where(marks.unmarked, linear, -np.inf), size)
    vectors = space.take(rows)
    neighbours = min(recipe.neighbours, math.isqrt(len(marks) + size))
    graph = neighbour_graph(np.vstack([marks.vectors, vectors]), neighbours)
    seeds = np.zeros(len(marks) + size, np.float32)
    seeds[: len(marks)] = np.where(marks.relevant, 1, -recipe.irrelevant_weight)
    if marks.words is not None:
        fitting = best(marks.words[rows], min(_WORD_SEEDS, size // 8 + 1))
        seeds[len(marks) + fitting] = _WORD_SEED_STRENGTH
    return _Neighbourhood(
        rows, vectors, graph, diffuse(graph, seeds, recipe.diffusion)[len(marks) :]
    )


def _choose_pseudo_labels(
    marks: Marks, near: _Neighbourhood, recipe: Recipe, open_count: int
) -> tuple[Ints, Bools, Floats]:
    """Return rows, their labels, and the most that each may weigh against a mark."""
    order = best(near.reached)
    liked = order[: max(1, min(recipe.pseudo_relevant, open_count // 4))]
    # Where few photos match, the marks reach few strongly, and the others weigh little.
    reach = near.reached[liked].clip(1e-6)

    random, total = np.random.default_rng(0), len(marks.unmarked)
    background = random.choice(total, min(total, recipe.background), replace=False)
    background = background[marks.unmarked[background]]
    misses = NO_ROWS
    if recipe.near_misses and open_count > len(order):
        misses = random.permutation(near.rows[order[len(order) // 2 :]])[: recipe.near_misses]
    disliked = np.setdiff1d(np.concatenate([background, misses]), near.rows[liked])
    if len(disliked) == 0:
        disliked = near.rows[order[-1:]]
    shares = [
        recipe.relevant_share * reach / reach.mean(),
        np.full(len(disliked), recipe.irrelevant_share),
    ]
    rows = np.concatenate([near.rows[liked], disliked])
    return rows, np.arange(len(rows)) < len(liked), np.concatenate(shares)


def _cluster_agreement(marks: Marks, vectors: Floats, relevant: Bools, recipe: Recipe) -> Floats:
    """Apply equation 7, with the middle of the library as one more irrelevant cluster."""
    liked = marks.vectors[marks.relevant] if marks.relevant.any() else vectors[relevant]
    # Only its unlike half, because most of a folder may be what the user wants.
    background = vectors[~relevant]
    likeness = background @ liked.mean(0)
    disliked = [background[likeness <= np.median(likeness)].mean(0, keepdims=True)]
    if not marks.relevant.all():
        disliked.append(cluster_centres(marks.vectors[~marks.relevant], recipe.radius))
    centres = cluster_centres(liked, recipe.radius), np.vstack(disliked)
    return cluster_agreement(*nearest_centres(vectors, relevant, *centres), recipe.a1)


def _rocchio_term(
    space: View, marks: Marks, near: _Neighbourhood, recipe: Recipe
) -> tuple[Floats, Floats, float]:
    """Return Rocchio's direction, whitened; each mark's pull on its own score; and the middle.

    An SVM listens to the hardest marks only. With few marks, their average is steadier.
    """
    shares = baselines.rocchio_shares(marks.relevant, recipe.irrelevant_weight)
    whitened = space.whiten(marks.vectors)
    direction = shares @ whitened
    weight = (
        recipe.rocchio_weight
        * bool(marks.relevant.any())
        / (1 + len(marks) / _MARKS_THAT_HALVE_ROCCHIO)
    )
    products = near.vectors @ direction
    scale = weight / max(products[best(products, 10)].mean(), 0.2 * np.linalg.norm(direction), 1e-9)
    own = shares * np.einsum("ij,ij->i", whitened, marks.vectors)
    return np.float32(scale) * direction, scale * own, weight / 2


def _smoothed(
    near: _Neighbourhood, marks: Marks, scores: Floats, held_out: Floats, recipe: Recipe
) -> tuple[Floats, Floats]:
    """Move the shortlist's scores, and the marks' held-out ones, towards their neighbours'."""
    middle, share = np.median(scores), recipe.smoothing
    known = np.concatenate([np.where(marks.relevant, 1, -1), scores])
    around = near.graph @ (known - middle) + middle
    blended = (1 - share) * np.concatenate([held_out, scores]) + share * around
    return blended[len(marks) :], blended[: len(marks)]
