"""The default method: Yap and Wu's fuzzy SVM, with pseudo-labels from graph diffusion.

The marks spread over a graph of near neighbours to give the relevant pseudo-labels, and random
photos are the irrelevant ones. It scans the library twice, the first time roughly, and otherwise
works on a shortlist.
"""

import math
from typing import NamedTuple

import numpy as np

from desktop_cbir import tuning
from desktop_cbir.base.arrays import Bools, Floats, Ints, best
from desktop_cbir.learning.feedback.calibration import calibrate
from desktop_cbir.learning.feedback.candidates import Candidates, best_among
from desktop_cbir.learning.feedback.clustering import cluster_centres
from desktop_cbir.learning.feedback.graph import Graph, diffuse, neighbour_graph
from desktop_cbir.learning.feedback.membership import pseudo_labels
from desktop_cbir.learning.feedback.rocchio import rocchio, rocchio_weights
from desktop_cbir.learning.feedback.svm import Svm, score_all
from desktop_cbir.learning.feedback.training import PseudoLabels, Ranking, TrainingSet


class Neighbourhood(NamedTuple):
    """The best unmarked `rows` by Rocchio's score. The graph's nodes are the marks, then these.

    `reached` says how much relevance spreads from the marks to each of them, and `target_size` how
    many unmarked photos match by Rocchio's score.
    """

    rows: Ints
    vectors: Floats
    graph: Graph
    reached: Floats
    target_size: int


def plfsvm(marks: TrainingSet, candidates: Candidates) -> Ranking:
    """Rank for any marks. One example, or words alone, rank by plain likeness."""
    has_words = candidates.word_scores is not None
    has_target = has_words or marks.relevant.any()
    if len(marks) + has_words < 2 or not has_target or candidates.unmarked.sum() < 2:
        return rocchio(marks, candidates)
    near = find_neighbourhood(marks, candidates)
    svm, labels = train_with_pseudo_labels(marks, candidates, near)
    linear_term, own_pull = rocchio_term(marks, candidates, near)
    scores = score_all(svm, candidates, linear_term, labels.rows)
    held_out: Floats = svm.held_out(len(marks)) + marks.vectors @ linear_term - own_pull
    held_out += candidates.word_scores_of(marks.rows)
    held_out, scores[near.rows] = smooth(near.graph, marks, held_out, scores[near.rows])
    return Ranking(scores, held_out, labels)


def find_neighbourhood(marks: TrainingSet, candidates: Candidates) -> Neighbourhood:
    """Link the marks and the likeliest photos to their nearest neighbours, and spread the marks."""
    first, unmarked = rocchio(marks, candidates, roughly=True), candidates.unmarked
    rows = best_among([unmarked], first.scores, tuning.SHORTLIST)
    vectors, nodes = candidates.features.take(rows), len(marks) + len(rows)
    neighbours = min(tuning.NEIGHBOURS, math.isqrt(nodes))
    graph = neighbour_graph(np.vstack([marks.vectors, vectors]), neighbours)
    seeds = np.zeros(nodes, np.float32)
    seeds[: len(marks)] = np.where(marks.relevant, 1, -tuning.REPULSION)
    if candidates.word_scores is not None:  # The photos that fit the words best count as marks.
        seeds[len(marks) + best(candidates.word_scores[rows], neighbours)] = candidates.word_trust
    reached = diffuse(graph, seeds, tuning.DIFFUSION)[len(marks) :]
    calibration = calibrate(first, marks, unmarked, candidates.prior_chances)
    size = calibration.counts[: calibration.likely_bins].sum() if calibration else 0
    return Neighbourhood(rows, vectors, graph, reached, int(size))


def train_with_pseudo_labels(
    marks: TrainingSet, candidates: Candidates, near: Neighbourhood
) -> tuple[Svm, PseudoLabels]:
    """Train the SVM twice: first to judge the pseudo-labels, and then with their memberships."""
    rows, vectors, relevant, weights = _choose_pseudo_labels(candidates, near)
    samples = np.vstack([marks.vectors, vectors])
    classes = np.concatenate([marks.relevant, relevant])

    def bounds(memberships: Floats | float) -> Floats:
        return tuning.PENALTY * np.concatenate([np.ones(len(marks)), weights * memberships])

    first = Svm.train(samples, classes, bounds(1), tuning.GAMMA)
    centres = _centres(marks, vectors, relevant)
    labels = pseudo_labels(rows, relevant, vectors, centres, first.own_decisions()[len(marks) :])
    # The floor leaves each class a sample, even where the clusters support none.
    fuzzy = bounds(labels.membership.clip(1e-3))
    return Svm.train(samples, classes, fuzzy, tuning.GAMMA, first.kernel), labels


def rocchio_term(
    marks: TrainingSet, candidates: Candidates, near: Neighbourhood
) -> tuple[Floats, Floats]:
    """Return Rocchio's direction, whitened, and what each mark adds to its own score along it.

    An SVM heeds only the hardest marks. Their average is steadier, until there are many.
    """
    weights, whitened = rocchio_weights(marks.relevant), candidates.features.whiten(marks.vectors)
    direction = weights @ whitened
    strength = tuning.ROCCHIO_WEIGHT * marks.relevant.any() / (1 + len(marks) / tuning.FEW_MARKS)
    own = weights * np.einsum("ij,ij->i", whitened, marks.vectors)
    # It is scaled so that the photos which are most like the marks get `strength`.
    products = np.concatenate([near.vectors @ direction, marks.vectors @ direction - own])
    leading = products[best(products, tuning.NEIGHBOURS)]
    scale = np.float32(strength / max(np.abs(leading).mean(), 1e-6))
    return scale * direction, scale * own


def smooth(graph: Graph, marks: TrainingSet, held_out: Floats, scores: Floats) -> list[Floats]:
    """Move the marks' held-out scores, and the other nodes' scores, towards their neighbours'."""
    middle, own = np.median(scores), np.concatenate([held_out, scores])
    known = np.where(marks.relevant, 1, -1)
    around = graph @ (np.concatenate([known, scores]) - middle) + middle
    return np.split(own + tuning.SMOOTHING * (around - own), [len(marks)])


def _choose_pseudo_labels(
    candidates: Candidates, near: Neighbourhood
) -> tuple[Ints, Floats, Bools, Floats]:
    """Return their rows, vectors and labels, and the most that each may weigh against a mark."""
    order = best(near.reached)
    # Their number is capped, because the time to train grows with it.
    liked = order[: np.clip(near.target_size, 1, min(tuning.NEIGHBOURS**2, len(order) - 1))]
    # Where few photos match, the marks reach few of them strongly, and the others weigh little.
    reach = near.reached[liked].clip(1e-6)
    rows, vectors = candidates.background
    # The node that is reached least makes sure that there is an irrelevant one.
    others = ~np.isin(rows, near.rows[[*liked, order[-1]]])
    rows = np.concatenate([near.rows[liked], near.rows[order[-1:]], rows[others]])
    vectors = np.vstack([near.vectors[liked], near.vectors[order[-1:]], vectors[others]])
    weights = np.append(reach / reach.mean(), np.ones(len(rows) - len(liked)))
    return rows, vectors, np.arange(len(rows)) < len(liked), tuning.PSEUDO_WEIGHT * weights


def _centres(marks: TrainingSet, vectors: Floats, relevant: Bools) -> tuple[Floats, Floats]:
    """Return each class's centres for equation 7. The library's middle is an irrelevant one."""
    liked = marks.vectors[marks.relevant] if marks.relevant.any() else vectors[relevant]
    # Only its less alike half counts, because most of a folder may be what the user wants.
    likeness = (background := vectors[~relevant]) @ liked.mean(0)
    disliked = [background[likeness <= np.median(likeness)].mean(0, keepdims=True)]
    if not marks.relevant.all():
        disliked.append(cluster_centres(marks.vectors[~marks.relevant]))
    return cluster_centres(liked), np.vstack(disliked)
