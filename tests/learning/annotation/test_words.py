import numpy as np

from desktop_cbir.learning.annotation.words import Words, directions, lead, text_logits, trust


def test_a_photo_that_suits_every_phrase_fits_none():
    phrases = np.array([[0.6, 0.8, 0], [0.6, 0, 0.8]])
    fits = np.array([[1.0, 0, 0], [0, 0.25, 0]]) @ directions(phrases, phrases, 117.3).T
    np.testing.assert_allclose(fits, [[0, 0], [11.73, -11.73]])


def test_even_odds_and_the_slope():
    np.testing.assert_allclose(text_logits(np.array([12.8, 14.8])), [0, 1])


def test_only_the_head_of_a_list_gains():
    np.testing.assert_allclose(lead(np.array([[9.0, 8, -9]])), [[1.3, 1.3 / np.e, 0]], atol=1e-6)


def test_a_word_is_trusted_as_far_as_its_examples_stand_out():
    np.testing.assert_allclose(trust(np.array([-1, 0, 0.9, 4])), [0, 0, 0.5, 1])


def test_standing_is_finite_in_a_library_of_one_photo():
    photo = np.array([[1.0, 0]])
    assert Words.among(np.eye(2), photo).read(photo)[1].tolist() == [[0, 0]]
