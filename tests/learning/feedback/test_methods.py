"""What every method must do, on made-up groups of vectors."""

from dataclasses import replace

import numpy as np
import pytest

from desktop_cbir import tuning
from desktop_cbir.base.arrays import best, best_where, unit
from desktop_cbir.evaluation.measures import average_precision
from desktop_cbir.learning.feedback import paper, questions
from desktop_cbir.learning.feedback.calibration import calibrate
from desktop_cbir.learning.feedback.methods import LEARNERS
from desktop_cbir.learning.feedback.plfsvm import plfsvm
from desktop_cbir.learning.feedback.svm import Svm, score_all
from desktop_cbir.records import METHODS
from tests.learning.feedback.arrays import channel_of, taught

every_method = pytest.mark.parametrize("learner", [LEARNERS[m] for m in METHODS], ids=METHODS)


def groups(sizes, noise=0.8, seed=0):
    """Return vectors, and which of them are in the first group."""
    random = np.random.default_rng(seed)
    kinds = np.repeat(np.arange(len(sizes)), sizes)
    centres = random.normal(size=(len(sizes), 64))
    vectors = centres[kinds] + noise * random.normal(size=(len(kinds), 64))
    return vectors.astype(np.float32), kinds == 0


def marked(library, *said):
    return taught([library], *said)


def asked(library, worth):
    """Return ten varied questions, after a mark on the last photo."""
    marks, candidates = marked(library, [len(library) - 1])
    return questions.varied(worth, candidates.unmarked, 10, candidates.features, marks.vectors)


@every_method
@pytest.mark.parametrize("disliked", [(), (30, 60, 90)])
def test_the_marked_group_comes_first_and_the_same_each_time(learner, disliked):
    vectors, wanted = groups([30] * 10)
    library = channel_of(vectors)
    first, again = (learner(*marked(library, (0, 1, 2), disliked)) for _ in range(2))
    assert average_precision(wanted[best(first.scores)]) > 0.95
    assert np.array_equal(first.scores, again.scores)


@every_method
def test_irrelevant_marks_alone_push_their_group_down(learner):
    vectors, unwanted = groups([30] * 4)
    library = channel_of(vectors)
    assert unwanted[best(learner(*marked(library, (), (0, 1))).scores)[-25:]].all()


@every_method
@pytest.mark.parametrize("seed", range(25))
def test_any_marks_on_any_tiny_library_give_finite_scores(learner, seed):
    random = np.random.default_rng(seed)
    count = random.integers(1, 9)
    distinct = random.normal(size=(random.integers(1, 6), 8)).astype(np.float32)
    library = channel_of(distinct[random.integers(len(distinct), size=count)])
    said = random.integers(3, size=count)
    marks, candidates = marked(library, np.flatnonzero(said == 1), np.flatnonzero(said == 2))
    ranking = learner(marks, candidates)
    assert ranking.scores.shape == (count,) and np.isfinite(ranking.scores).all()
    labels = ranking.pseudo_labels
    assert candidates.unmarked[labels.rows].all() and len(set(labels.rows)) == len(labels.rows)
    assert ((labels.membership >= 0) & (labels.membership <= 1)).all()


@every_method
def test_words_keep_counting_after_marks(learner):
    library = channel_of(groups([30] * 4)[0])
    words = np.zeros(120, np.float32)
    words[20:25] = 1
    scores = learner(*marked(library, (0, 1), (40, 70), words)).scores
    silent = learner(*marked(library, (0, 1), (40, 70))).scores
    lift = scores - silent
    assert lift[20:25].min() > lift[2:20].max()


def test_the_published_method_labels_the_nearest_photo_to_each_cluster():
    library = channel_of(groups([10] * 4, noise=0.1)[0])
    labels = paper.published_plfsvm(*marked(library, (0, 1, 10, 11), (20, 21))).pseudo_labels
    assert (labels.rows // 10).tolist() == [0, 1, 2]
    assert labels.relevant.tolist() == [True, True, False]
    assert np.allclose(labels.membership, labels.cluster_agreement * labels.svm_agreement)


@pytest.mark.parametrize("sizes", [[7, 7, 6], [5] + [100] * 20, [100] * 20, [5000] + [250] * 20])
def test_five_rounds_find_a_target_of_any_size_as_a_set(sizes):
    vectors, wanted = groups(sizes)
    library, said = channel_of(vectors), [0]
    for _ in range(6):
        liked, disliked = [r for r in said if wanted[r]], [r for r in said if not wanted[r]]
        marks, candidates = marked(library, liked, disliked)
        unmarked = candidates.unmarked
        found = calibrate(plfsvm(marks, candidates), marks, unmarked, None)
        worth, count = -np.abs(found.scores - found.even_odds), 2 + sizes[1] // 30
        said += questions.varied(
            worth, unmarked, count, candidates.features, marks.vectors
        ).tolist()
    assert (found.likely != wanted)[unmarked].sum() <= 0.1 * sizes[0]
    told = found.matches_among(below := unmarked & ~found.likely)
    assert abs(told.expected - wanted[below].sum()) <= max(1, 0.1 * sizes[0])
    assert told.low <= told.expected <= told.high


@pytest.mark.parametrize("frames", [20, 400])
def test_a_burst_gets_one_question(frames):
    vectors = groups([1] * 1000)[0]
    vectors[:frames] = vectors[0] + 0.01 * vectors[:frames]
    worth = np.linspace(0, -1, 1000, dtype=np.float32)
    assert (best_where(worth, np.ones(1000, bool), 10) < frames).all()
    rows = asked(channel_of(vectors), worth)
    assert len(set(rows)) == 10 and (rows < frames).sum() == 1


def test_views_of_one_scene_wait_until_other_scenes_are_asked():
    vectors = groups([1] * 200)[0]
    vectors[:10] = unit(vectors[0]) + 0.45 * unit(vectors[10:20])
    worth = np.where(np.arange(200) < 10, -0.1, -0.3)
    assert (asked(channel_of(unit(vectors)), worth) < 10).sum() == 1


def test_the_nearest_are_asked_even_when_all_lie_far_from_the_boundary():
    worth = np.where(np.arange(200) < 10, -2.0, -2.5)
    assert sorted(asked(channel_of(groups([1] * 200)[0]), worth)) == list(range(10))


@pytest.mark.parametrize("limit", [0, 4000], ids=["large", "small"])
def test_a_shortlist_keeps_the_exact_top(monkeypatch, limit):
    monkeypatch.setattr(tuning, "LARGE_LIBRARY", limit)
    monkeypatch.setattr(tuning, "SHORTLIST", 600)
    monkeypatch.setattr(tuning, "CLASS_SIZE", 50)
    library = channel_of(groups([100] * 40)[0])
    marks, candidates = marked(library, range(5), range(100, 3000, 100))
    svm = Svm.train(marks.vectors, marks.relevant, np.full(len(marks), 10.0), 0.7)
    exact = svm.decision(candidates.features.take(np.arange(4000)))
    quick = score_all(svm, candidates)
    assert len(np.intersect1d(best(quick, 200), best(exact, 200))) >= 198
    assert np.isclose(quick, exact, atol=1e-5).mean() < 0.5 and np.abs(quick - exact).mean() < 0.05


def test_a_tag_without_rejections_does_not_match_half_the_library():
    vectors, wanted = groups([100] * 40, noise=2)
    marks, candidates = marked(channel_of(vectors), range(60))
    marks = replace(marks, volunteered=np.ones(60, bool))
    likely = calibrate(plfsvm(marks, candidates), marks, candidates.unmarked, None).likely
    assert wanted[candidates.unmarked & likely].mean() > 0.5
