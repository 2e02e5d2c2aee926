"""Each equation against a case worked by hand."""

import math

import numpy as np
import pytest
from pytest import approx

from desktop_cbir import tuning
from desktop_cbir.base.arrays import unit
from desktop_cbir.learning.feedback import calibration, clustering, graph, membership
from desktop_cbir.learning.feedback.rocchio import rocchio_weights
from desktop_cbir.learning.feedback.svm import Svm
from desktop_cbir.learning.feedback.training import Ranking, TrainingSet

# Two points at right angles, with a kernel value of 1/2 between them.
PAIR, HALVING, CLASSES = np.eye(2, dtype=np.float32), math.log(2) / 2, np.array([True, False])


def test_equation_4_puts_two_samples_on_their_margins():
    machine = Svm.train(PAIR, CLASSES, np.array([10.0, 10.0]), HALVING)
    assert machine.weights == approx([2, -2], abs=1e-3)  # 1 / (1 - 1/2)
    assert machine.decision(unit(np.array([[1.0, 0], [1, 1], [0, 1]]))) == approx(
        [1, 0, -1], abs=1e-3
    )


def test_equation_6_bounds_alpha_by_the_membership_and_drops_a_zero():
    points = np.vstack([PAIR, PAIR[:1]])
    svm = Svm.train(points, np.array([True, False, False]), np.array([0.5, 10, 0]), HALVING)
    assert svm.weights == approx([0.5, -0.5, 0])


def test_equation_7_falls_with_the_ratio_and_is_zero_from_one():
    w1 = membership.cluster_agreement(np.array([0, 1, 4, 5.0]), np.full(4, 4.0), scale=2)
    assert w1 == approx([1, math.exp(-0.5), 0, 0])


def test_equation_9_multiplies_the_agreements_with_the_nearest_centres_and_the_svm():
    centres = np.array([[1.0], [5]]), np.array([[-2.0], [9]])
    labels = membership.pseudo_labels(np.arange(2), CLASSES, np.zeros((2, 1)), centres, np.zeros(2))
    assert labels.cluster_agreement == approx([math.exp(-tuning.A1 / 4), 0])
    assert labels.membership == approx([math.exp(-tuning.A1 / 4) / 2, 0])


def test_equation_8_mirrors_for_an_irrelevant_label():
    w2 = membership.svm_agreement(np.full(2, math.log(3) / 2), CLASSES, scale=2)
    assert w2 == approx([0.75, 0.25])


def test_a_potential_counts_the_point_and_its_neighbours():
    assert clustering.potentials(np.array([[0, 1], [1, 0.0]]), 2) == approx([1 + 1 / math.e] * 2)


def test_two_stage_clustering_finds_the_number_of_groups_and_their_means():
    points = np.array([[0], [0.1], [0.5], [10], [10.2]])
    assert clustering.subtractive_clustering(points, 2).tolist()[0] == 1
    assert clustering.cluster_centres(points).ravel() == approx([0.2, 10.1])


def test_rocchio_takes_part_of_the_irrelevant_mean_away():
    shares = rocchio_weights(np.array([True, True, False]), 0.25)
    assert shares == approx([0.5, 0.5, -0.25])


def test_diffusion_between_two_photos_sums_a_geometric_series():
    links = graph.neighbour_graph(unit(np.array([[1.0, 0], [1, 1]])), 1)
    assert graph.diffuse(links, np.array([1.0, 0]), 0.5) == approx([4 / 3, 2 / 3], abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_the_span_rule_agrees_with_training_again(seed):
    points = unit(np.random.default_rng(seed).normal(size=(12, 40))).astype(np.float32)
    relevant, bounds = np.arange(12) < 5, np.full(12, 100.0)
    quick = Svm.train(points, relevant, bounds, 2).held_out(12)
    for left in range(12):
        again = Svm.train(points, relevant, np.where(np.arange(12) == left, 0, bounds), 2)
        assert quick[left] == approx(again.decision(points[[left]])[0], abs=0.02)


def test_the_cut_takes_a_group_only_if_it_raises_the_expected_f1():
    # Of 15 expected matches, F1 is 18/25, 28/35 and 30/45 after one, two and three groups.
    assert calibration.best_f1_cut(np.full(3, 10.0), np.array([0.9, 0.5, 0.1]), found=0) == 2


def test_held_out_marks_move_the_point_of_even_odds_whatever_the_scale_of_the_scores():
    scores, unmarked = np.random.default_rng(0).normal(size=2000), np.ones(2000, bool)

    def matches(middle, scale=1, offset=0):
        held_out = np.linspace(0, 3, 60)
        marks = TrainingSet(held_out, held_out > middle, np.arange(60), np.zeros(60, bool))
        ranking = Ranking(scale * scores + offset, scale * held_out + offset)
        return calibration.calibrate(ranking, marks, unmarked, None).likely.sum()

    assert matches(1) == approx((scores > 1).sum(), rel=0.3)
    assert matches(2.3) == approx((scores > 2.3).sum(), rel=0.5)
    assert matches(1, scale=40, offset=-7) == matches(1)
