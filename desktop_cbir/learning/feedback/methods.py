"""The feedback methods by name."""

from desktop_cbir.learning.feedback.baselines import active_svm, rocchio
from desktop_cbir.learning.feedback.marks import Marks, Ranking
from desktop_cbir.learning.feedback.paper import published_plfsvm
from desktop_cbir.learning.feedback.plfsvm import plfsvm
from desktop_cbir.learning.feedback.space import View


def rank_with(method: str, space: View, marks: Marks) -> Ranking:
    """Score every row of a space by one of `records.METHODS`."""
    match method:
        case "plfsvm":
            return plfsvm(space, marks)
        case "plfsvm-paper":
            return published_plfsvm(space, marks)
        case "svm":
            return active_svm(space, marks)
        case "rocchio":
            return rocchio(space, marks)
    raise ValueError(method)
