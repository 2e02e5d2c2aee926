import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from desktop_cbir.descriptors import regions
from tests.pictures import picture

DOWN, RIGHT = np.indices((128, 128), np.float32)
LEFT_HALF = (np.indices((1, 32, 32))[2] < 16).astype(np.float32)
WHOLE = regions.cell_weights(np.ones((1, 32, 32), np.float32), 1)


def test_each_part_has_the_length_that_the_paper_gives():
    grey, lab = RIGHT / 128, np.zeros((3, 128, 128), np.float32)
    parts = [
        regions.grid_colour_moments(lab, regions.cell_weights(LEFT_HALF, 3)),
        regions.binary_patterns(grey, WHOLE),
        regions.gabor_moments(grey, WHOLE),
        regions.edge_orientations(grey, WHOLE),
        regions.gist(grey, regions.cell_weights(LEFT_HALF, 4)),
    ]
    assert tuple(part.size for part in parts) == regions.PARTS == (81, 59, 120, 37, 512)


def test_the_grid_lies_over_the_regions_own_box():
    mean, _, _ = regions.moments(RIGHT[None], regions.cell_weights(LEFT_HALF, 2))
    assert_allclose(mean.ravel(), [15.5, 47.5, 15.5, 47.5], rtol=1e-5)


def test_moments_of_a_quarter_of_ones():
    moments = regions.moments((RIGHT < 32)[None].astype(np.float32), WHOLE)
    assert_allclose(np.ravel(moments), [1 / 4, (3 / 16) ** 0.5, (3 / 32) ** (1 / 3)], rtol=1e-4)


def test_a_flat_region_has_one_pattern_and_no_edges_whatever_lies_beside_it():
    grey = np.where(RIGHT < 80, 0.5, np.random.default_rng(0).random((128, 128)))
    weights = regions.cell_weights(LEFT_HALF, 1)
    assert_allclose(regions.binary_patterns(grey, weights).max(), 1, rtol=1e-5)
    assert_allclose(regions.edge_orientations(grey, weights).ravel(), np.eye(37)[36], atol=1e-5)


@pytest.mark.parametrize(("ramp", "direction"), [(RIGHT, 0), (RIGHT + DOWN - 64, 9), (DOWN, 18)])
def test_an_edge_falls_in_the_bin_of_its_direction(ramp, direction):
    shares = regions.edge_orientations(np.clip(ramp - 63, 0, 2) / 2, WHOLE).ravel()
    assert shares[:36].argmax() == direction


def test_gist_finds_stripes_in_their_own_cell_scale_and_direction():
    stripes = np.sin(2 * np.pi * 0.15 * DOWN) * (DOWN < 32) * (RIGHT >= 96)
    cells = regions.cell_weights(np.ones((1, 32, 32), np.float32), 4)
    energy = regions.gist(stripes, cells).reshape(4, 4, 4, 8)
    assert np.unravel_index(energy.argmax(), energy.shape) == (0, 3, 1, 4)


def test_regions_come_back_from_their_stored_form():
    found = regions.describe(picture())
    assert found.values.shape == (found.labels.max() + 2, 809)
    assert_array_equal(regions.stored_values(found.to_bytes()), found.values)
    assert_array_equal(regions.stored_labels(found.to_bytes()), found.labels)


@pytest.mark.parametrize("size", [(1, 1), (300, 2), (64, 64)])
def test_a_blank_or_tiny_picture_is_one_region(size):
    assert regions.describe(Image.new("RGB", size, "white")).values.shape == (2, 809)
