import numpy as np
from numpy.testing import assert_allclose

from desktop_cbir.learning.annotation import bayes


def test_equation_5_is_the_share_of_photos_with_the_word():
    assert_allclose(np.exp(bayes.log_priors(np.array([1, 6]), 8)), [0.125, 0.75])


def test_equation_6_is_a_diagonal_gaussian():
    means, variances = np.array([[0.0, 0.0], [1.0, 2.0]]), np.array([[1.0, 4.0], [1.0, 9.0]])
    densities = np.exp(bayes.log_densities(np.array([[1.0, 2.0]]), means, variances))
    # One deviation away on both axes from the first word, and at the second word's mean.
    assert_allclose(densities, [[np.exp(-1) / (2 * np.pi * 2), 1 / (2 * np.pi * 3)]])


def test_equation_6_takes_variances_that_the_words_share():
    densities = bayes.log_densities(np.zeros((1, 1)), np.array([[0.0], [4.0]]), np.array([[4.0]]))
    assert_allclose(np.exp(densities), np.array([[1, np.exp(-2)]]) / np.sqrt(8 * np.pi))


def test_equation_1_weighs_likelihoods_by_priors():
    posteriors = bayes.log_posteriors(np.log([[0.2, 0.6]]), np.log([0.5, 0.25]))
    assert_allclose(np.exp(posteriors), [[0.4, 0.6]])


def test_equations_2_and_3_add_up_each_photos_own_regions():
    values = np.log([[0.1, 0.2], [0.3, 0.5], [0.7, 0.9]])
    sums = bayes.sum_over_regions(values, np.array([2, 1]))
    assert_allclose(np.exp(sums), [[0.4, 0.7], [0.7, 0.9]])


def test_densities_too_small_for_a_float_still_compare():
    sums = bayes.sum_over_regions(np.array([[-5000.0, -5000], [-5000, -9000]]), np.array([2]))
    assert_allclose(np.exp(bayes.log_posteriors(sums, np.zeros(2))), [[2 / 3, 1 / 3]])


def test_equation_4_takes_the_highest_posterior():
    assert bayes.likeliest_words(np.log([[0.2, 0.7, 0.1], [0.5, 0.2, 0.3]])).tolist() == [1, 0]


def test_a_larger_region_has_the_first_choice_of_words():
    posteriors = np.log([[0.2, 0.5, 0.3], [0.06, 0.9, 0.04], [0.5, 0.4, 0.1], [0.8, 0.1, 0.1]])
    assert bayes.words_of_largest_regions(posteriors).tolist() == [1, 0, 2]


def test_only_five_regions_give_a_word():
    assert bayes.words_of_largest_regions(np.eye(8)).tolist() == [0, 1, 2, 3, 4]
