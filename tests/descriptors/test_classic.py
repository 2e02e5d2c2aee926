import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from desktop_cbir.descriptors.models import classic
from desktop_cbir.media.samples import shipped_photos

LENGTHS = [length for length, _ in classic.FEATURES]


def test_the_parts_cover_the_vector_and_share_the_distance():
    assert classic.describe(Image.new("RGB", (9, 9))).shape == (sum(LENGTHS),)
    assert sum(share for _, share in classic.FEATURES) == pytest.approx(1)


@pytest.mark.parametrize("size", [(1, 1), (500, 1), (64, 64)])
def test_a_picture_of_one_colour_fills_one_bin_and_has_no_texture(size):
    vector = classic.describe(Image.new("RGB", size, "red"))
    whole, middle, correlogram, moments, *textures = np.split(vector, np.cumsum(LENGTHS)[:-1])
    assert [part[part > 0].tolist() for part in (whole, middle, correlogram)] == [[1], [1], [1] * 3]
    assert_allclose(moments[:27], np.repeat([0.5324, 0.8009, 0.672], 9), atol=2e-3)
    assert np.abs(np.concatenate([moments[27:], *textures])).max() < 0.06


def test_real_photos_fit_the_stored_range_and_are_found_at_half_their_size():
    photos = list(shipped_photos().values())
    full = np.stack([classic.describe(photo) for photo in photos])
    half = np.stack([classic.describe(photo.reduce(2)) for photo in photos])
    assert np.quantile(np.abs(full), 0.995) <= 1
    nearest = np.linalg.norm(half[:, None] - full, axis=2).argmin(1)
    assert nearest.tolist() == list(range(len(photos)))
