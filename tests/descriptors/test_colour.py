import numpy as np
from numpy.testing import assert_allclose
from PIL import Image

from desktop_cbir.descriptors import colour


def test_white_black_and_red_have_their_known_lab_values():
    image = Image.fromarray(np.array([[[255, 255, 255], [0, 0, 0], [255, 0, 0]]], np.uint8))
    expected = [[100, 0, 0], [0, 0, 0], [53.24, 80.09, 67.20]]
    assert_allclose(100 * colour.to_lab(image)[:, 0].T, expected, atol=0.1)


def test_dark_and_pale_pixels_are_grey_whatever_their_hue():
    hsv = np.array([[200, 255, 10], [90, 5, 255], [0, 24, 32], [255, 255, 255]]).T
    bins, count = colour.quantise(hsv, hues=2, saturations=2, values=2, greys=4)
    assert (bins.tolist(), count) == ([0, 3, 4, 11], 12)


def test_the_histogram_holds_shares():
    assert colour.colour_histogram(np.array([[0, 2], [2, 2]]), 4).tolist() == [0.25, 0, 0.75, 0]


def test_the_moments_are_mean_deviation_and_cube_root_of_skew():
    # The offsets from the mean are -1, -1, -1 and 3.
    assert_allclose(colour.colour_moments(np.array([0.0, 0, 0, 4])), [1, 3**0.5, 6 ** (1 / 3)])


def test_the_correlogram_counts_neighbours_of_the_same_colour():
    # Three pixels of colour 0 have six neighbours between them, and four of those are alike.
    assert_allclose(colour.auto_correlogram(np.array([[0, 0], [0, 1]]), 3, (1,)), [4 / 6, 0, 0])


def test_a_chequerboard_repeats_at_even_distances_only():
    board = np.indices((6, 6)).sum(0) % 2
    assert colour.auto_correlogram(board, 2, (1, 2)).tolist() == [0, 0, 1, 1]


def test_grid_cells_are_in_reading_order_and_drop_the_remainder():
    cells = colour.grid_cells(np.arange(25).reshape(5, 5), 2)
    assert cells.tolist() == [[0, 1, 5, 6], [2, 3, 7, 8], [10, 11, 15, 16], [12, 13, 17, 18]]
