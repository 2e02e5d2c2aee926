import numpy as np
import pytest
from numpy.testing import assert_allclose

from desktop_cbir.descriptors import texture

DOWN, RIGHT = np.indices((80, 80))


@pytest.mark.parametrize(("axis", "orientation"), [(RIGHT, 0), (DOWN, 3)])
@pytest.mark.parametrize("octave", [0, 1, 2])
def test_a_wave_at_a_gabor_filters_centre_gives_half_its_amplitude(axis, orientation, octave):
    wave = 0.5 + 0.4 * np.cos(2 * np.pi * 0.3 / 2**octave * axis)
    responses = texture.gabor_responses(wave, 3, 6)
    assert_allclose(responses[octave][orientation], 0.2, atol=1e-3)
    means = np.array([response.mean((1, 2)) for response in responses])
    assert np.sort(means.ravel())[-2] < 0.1


def test_a_flat_picture_has_no_texture():
    flat = np.full((1, 64, 64), 0.7)
    assert max(response.max() for response in texture.gabor_responses(flat[0], 4, 6)) < 1e-6
    assert_allclose(texture.wavelet_moments(flat, 3), 0, atol=1e-9)


def test_the_finest_stripes_fall_in_one_wavelet_band():
    # The filters have a gain of root 2 along each axis. The mirrored border disturbs a little.
    stripes = np.broadcast_to((-1.0) ** np.arange(512), (1, 512, 512))
    means, deviations = texture.wavelet_moments(stripes, 1)[0, ..., 0]
    assert_allclose(means, [0, 2, 0], atol=0.02)
    assert deviations.max() < 0.1
