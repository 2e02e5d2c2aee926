"""The feedback methods by name."""

from collections.abc import Callable

from desktop_cbir.feedback.baselines import active_svm, rocchio
from desktop_cbir.feedback.marks import Marks, Ranking
from desktop_cbir.feedback.paper import published_plfsvm
from desktop_cbir.feedback.plfsvm import plfsvm
from desktop_cbir.feedback.space import Space

Learner = Callable[[Space, Marks], Ranking]

LEARNERS: dict[str, Learner] = {
    "plfsvm": plfsvm,
    "plfsvm-paper": published_plfsvm,
    "svm": active_svm,
    "rocchio": rocchio,
}
