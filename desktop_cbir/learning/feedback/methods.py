"""The feedback methods by name."""

from collections.abc import Callable

from desktop_cbir.learning.feedback.candidates import Candidates
from desktop_cbir.learning.feedback.paper import active_svm, published_plfsvm
from desktop_cbir.learning.feedback.plfsvm import plfsvm
from desktop_cbir.learning.feedback.rocchio import rocchio
from desktop_cbir.learning.feedback.training import Ranking, TrainingSet

LEARNERS: dict[str, Callable[[TrainingSet, Candidates], Ranking]] = {
    "plfsvm": plfsvm,
    "plfsvm-paper": published_plfsvm,
    "svm": active_svm,
    "rocchio": rocchio,
}
