"""The pseudo-label fuzzy SVM as Yap and Wu published it, and their baseline, the active SVM."""

import numpy as np

from desktop_cbir import tuning
from desktop_cbir.base.arrays import Floats, Ints
from desktop_cbir.learning.feedback.candidates import Candidates
from desktop_cbir.learning.feedback.clustering import cluster_centres
from desktop_cbir.learning.feedback.membership import pseudo_labels
from desktop_cbir.learning.feedback.rocchio import rocchio
from desktop_cbir.learning.feedback.svm import Svm, score_all
from desktop_cbir.learning.feedback.training import PseudoLabels, Ranking, TrainingSet


def active_svm(marks: TrainingSet, candidates: Candidates) -> Ranking:
    """Rank by an SVM on the marks alone (Tong and Chang). With one class, rank as Rocchio does."""
    if not marks.has_both_classes:
        return rocchio(marks, candidates)
    return _ranking(_plain_svm(marks), marks, candidates, PseudoLabels())


def published_plfsvm(marks: TrainingSet, candidates: Candidates) -> Ranking:
    """Rank by the fuzzy SVM on the marks and on one pseudo-label for each of their clusters."""
    if not marks.has_both_classes or not candidates.unmarked.any():
        return active_svm(marks, candidates)
    liked, disliked = (cluster_centres(marks.vectors[marks.relevant == c]) for c in (True, False))
    rows = nearest_unmarked(candidates, np.vstack([liked, disliked]))
    relevant, vectors = np.arange(len(rows)) < len(liked), candidates.features.take(rows)
    plain = _plain_svm(marks)
    labels = pseudo_labels(rows, relevant, vectors, (liked, disliked), plain.decision(vectors))
    # A photo that is nearest to several centres is used once, with its best supported label.
    order = np.argsort(-labels.membership, kind="stable")
    kept = order[np.unique(rows[order], return_index=True)[1]]
    labels = PseudoLabels._make(column[kept] for column in labels)
    svm = Svm.train(
        vectors=np.vstack([marks.vectors, vectors[kept]]),
        relevant=np.concatenate([marks.relevant, labels.relevant]),
        bounds=np.concatenate([plain.bounds, tuning.PENALTY * labels.membership]),
        gamma=plain.gamma,
    )
    return _ranking(svm, marks, candidates, labels)


def nearest_unmarked(candidates: Candidates, centres: Floats) -> Ints:
    """Return the unmarked row that is nearest to each centre (section 3B)."""
    # Rows have unit length, so the nearest is the one with the largest product.
    products = (candidates.scan(centre, with_words=False) for centre in centres)
    return np.array([np.where(candidates.unmarked, each, -np.inf).argmax() for each in products])


def _plain_svm(marks: TrainingSet) -> Svm:
    bounds = np.full(len(marks), tuning.PENALTY)
    return Svm.train(marks.vectors, marks.relevant, bounds, tuning.PLAIN_GAMMA)


def _ranking(svm: Svm, marks: TrainingSet, candidates: Candidates, labels: PseudoLabels) -> Ranking:
    held_out = svm.held_out(len(marks)) + candidates.word_scores_of(marks.rows)
    return Ranking(score_all(svm, candidates), held_out, labels, boundary=0)
