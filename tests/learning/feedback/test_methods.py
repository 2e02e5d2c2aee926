"""What every method must do, on made-up groups of vectors."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from desktop_cbir.base.arrays import best, unit
from desktop_cbir.evaluation.measures import average_precision
from desktop_cbir.learning.feedback import cutoff, paper, plfsvm, questions, space, svm
from desktop_cbir.learning.feedback.marks import Marks, Ranking
from desktop_cbir.learning.feedback.methods import rank_with
from desktop_cbir.learning.feedback.space import Space
from desktop_cbir.records import METHODS

every_method = pytest.mark.parametrize(
    "learner", [partial(rank_with, name) for name in METHODS], ids=METHODS
)


def groups(sizes, noise=0.8, seed=0):
    """Return vectors, and which of them are in the first group."""
    random = np.random.default_rng(seed)
    kinds = np.repeat(np.arange(len(sizes)), sizes)
    centres = random.normal(size=(len(sizes), 64))
    vectors = centres[kinds] + noise * random.normal(size=(len(kinds), 64))
    return vectors.astype(np.float32), kinds == 0


def marked(library, liked=(), disliked=(), words=None):
    rows = np.array([*liked, *disliked], np.int64)
    unmarked = ~np.isin(np.arange(len(library)), rows)
    return Marks(library.take(rows), np.arange(len(rows)) < len(liked), rows, unmarked, words)


@every_method
@pytest.mark.parametrize("disliked", [(), (30, 60, 90)])
def test_the_marked_group_comes_first_and_the_same_each_time(learner, disliked):
    vectors, wanted = groups([30] * 10)
    library = Space.of(vectors)
    first, again = (learner(library, marked(library, (0, 1, 2), disliked)) for _ in range(2))
    assert average_precision(wanted[best(first.scores)]) > 0.95
    assert np.array_equal(first.scores, again.scores)


@every_method
def test_irrelevant_marks_alone_push_their_group_down(learner):
    vectors, unwanted = groups([30] * 4)
    library = Space.of(vectors)
    assert unwanted[best(learner(library, marked(library, (), (0, 1))).scores)[-25:]].all()


@every_method
@pytest.mark.parametrize("seed", range(25))
def test_any_marks_on_any_tiny_library_give_finite_scores(learner, seed):
    random = np.random.default_rng(seed)
    count = random.integers(1, 9)
    distinct = random.normal(size=(random.integers(1, 6), 8)).astype(np.float32)
    library = Space.of(distinct[random.integers(len(distinct), size=count)])
    said = random.integers(3, size=count)
    marks = marked(library, np.flatnonzero(said == 1), np.flatnonzero(said == 2))
    ranking = learner(library, marks)
    assert ranking.scores.shape == (count,) and np.isfinite(ranking.scores).all()
    labels = ranking.pseudo_labels
    assert marks.unmarked[labels.rows].all() and len(set(labels.rows)) == len(labels.rows)
    assert ((labels.membership >= 0) & (labels.membership <= 1)).all()


@every_method
def test_words_keep_counting_after_marks(learner):
    library = Space.of(groups([30] * 4)[0])
    words = np.zeros(120, np.float32)
    words[20:25] = 1
    scores = learner(library, marked(library, (0, 1), (40, 70), words)).scores
    silent = learner(library, marked(library, (0, 1), (40, 70))).scores
    lift = scores - silent
    assert lift[20:25].min() > lift[2:20].max()


def test_the_published_method_labels_the_nearest_photo_to_each_cluster():
    library = Space.of(groups([10] * 4, noise=0.1)[0])
    labels = paper.published_plfsvm(
        library, marked(library, (0, 1, 10, 11), (20, 21))
    ).pseudo_labels
    assert (labels.rows // 10).tolist() == [0, 1, 2]
    assert labels.relevant.tolist() == [True, True, False]
    assert np.allclose(labels.membership, labels.cluster_agreement * labels.svm_agreement)


@pytest.mark.parametrize("sizes", [[7, 7, 6], [5] + [100] * 20, [100] * 20, [5000] + [250] * 20])
def test_five_rounds_find_a_target_of_any_size_as_a_set(sizes):
    vectors, wanted = groups(sizes)
    library, said = Space.of(vectors), [0]
    for _ in range(6):
        marks = marked(library, [r for r in said if wanted[r]], [r for r in said if not wanted[r]])
        ranking = plfsvm.learn(library, marks)
        said += questions.varied(
            library, marks, ranking, marks.unmarked, 2 + sizes[1] // 30
        ).tolist()
    scores, left = ranking.scores[marks.unmarked], wanted[marks.unmarked]
    outlook = cutoff.Outlook(scores, ranking.calibration, marks.relevant.sum())
    taken = scores > outlook.threshold()
    assert (taken != left).sum() <= 0.1 * sizes[0]
    told = outlook.matches_among(scores[~taken])
    assert abs(told.expected - left[~taken].sum()) <= max(1, 0.1 * sizes[0])
    assert told.low <= told.expected <= told.high


@pytest.mark.parametrize("frames", [20, 400])
def test_a_burst_gets_one_question(frames):
    vectors = groups([1] * 1000)[0]
    vectors[:frames] = vectors[0] + 0.01 * vectors[:frames]
    library = Space.of(vectors)
    marks = marked(library, [999])
    ranking = Ranking(np.linspace(0, 1, 1000, dtype=np.float32), boundary=0)
    assert (questions.most_informative(ranking, marks.unmarked, 10) < frames).all()
    asked = questions.varied(library, marks, ranking, marks.unmarked, 10)
    assert len(set(asked)) == 10 and (asked < frames).sum() == 1


def test_views_of_one_scene_wait_until_other_scenes_are_asked():
    vectors = groups([1] * 200)[0]
    vectors[:10] = unit(vectors[0]) + 0.45 * unit(vectors[10:20])
    library = Space.of(unit(vectors))
    marks, scores = marked(library, [199]), np.where(np.arange(200) < 10, 0.5, 1.5)
    asked = questions.varied(library, marks, Ranking(scores, boundary=0), marks.unmarked, 10)
    assert (asked < 10).sum() == 1


def test_the_nearest_are_asked_even_when_all_lie_far_from_the_boundary():
    library = Space.of(groups([1] * 200)[0])
    marks, scores = marked(library, [199]), np.where(np.arange(200) < 10, -2.0, -2.5)
    asked = questions.varied(library, marks, Ranking(scores, boundary=0), marks.unmarked, 10)
    assert sorted(asked) == list(range(10))


def test_packed_rows_and_a_shortlist_keep_the_exact_top(monkeypatch):
    vectors, _ = groups([100] * 40)
    dense = Space.of(vectors)
    monkeypatch.setattr(space, "DENSE_ROWS", 0)
    packed, marks = Space.of(vectors), marked(dense, range(5), range(100, 3000, 100))
    machine = svm.train(marks.vectors, marks.relevant, np.full(len(marks), 10.0), 0.7)
    exact = best(machine.decision(dense.dense), 200)
    assert len(np.intersect1d(best(machine.score_all(packed, marks, 600), 200), exact)) >= 198
    direction = unit(vectors[0])
    assert np.allclose(packed.project(direction), dense.project(direction), atol=0.02)


def test_a_tag_without_rejections_does_not_match_half_the_library():
    vectors, wanted = groups([100] * 40, noise=2)
    library = Space.of(vectors)
    marks = replace(marked(library, range(60)), volunteered=np.ones(60, bool))
    ranking = plfsvm.learn(library, marks)
    scores = ranking.scores[marks.unmarked]
    taken = scores > cutoff.Outlook(scores, ranking.calibration, 60).threshold()
    assert wanted[marks.unmarked][taken].mean() > 0.5
