"""The two texture features of Yap and Wu, section 4."""

from functools import cache

import numpy as np

from desktop_cbir.base.arrays import Floats


@cache
def _gabor_bank(side: int, orientations: int) -> Floats:
    """Return filters centred on 0.3 cycles a pixel, in the frequency domain."""
    frequencies = np.fft.fftfreq(side)
    down, right = frequencies[:, None], frequencies[None, :]
    angles = (np.arange(orientations) * np.pi / orientations)[:, None, None]
    along = right * np.cos(angles) + down * np.sin(angles)
    across = down * np.cos(angles) - right * np.sin(angles)
    width = 0.3 * np.tan(np.pi / (2 * orientations)) / 1.18  # Neighbours meet at half height.
    bank: Floats = np.exp(-((along - 0.3) ** 2) / (2 * 0.085**2) - across**2 / (2 * width**2))
    bank[:, 0, 0] = 0
    bank[bank < 1e-7] = 0  # Denormal numbers would slow the transforms down.
    return bank.astype(np.float32)


def gabor_responses(grey: Floats, scales: int, orientations: int) -> list[Floats]:
    """Return the response magnitudes at each octave, shapes (orientations, side, side).

    Each octave keeps only the lower half of the spectrum, so its side is half the last one's.
    """
    spectrum = np.fft.fft2(grey.astype(np.float32), norm="ortho")
    responses = []
    for _ in range(scales):
        side = len(spectrum)
        filtered = spectrum * _gabor_bank(side, orientations)
        responses.append(np.abs(np.fft.ifft2(filtered, norm="ortho")))
        low = np.r_[: side // 4, -(side // 4) : 0]
        spectrum = spectrum[np.ix_(low, low)] / 2
    return responses


def wavelet_moments(planes: Floats, levels: int) -> Floats:
    """Return the mean and deviation of the magnitudes in each detail band of each plane.

    The shape is (levels, 2, 3 bands, planes).
    """
    import pywt  # Only workers need it, and a small command should not wait for it.

    moments = []
    for bands in pywt.wavedec2(planes, "db2", mode="symmetric", level=levels)[1:]:
        magnitudes = np.abs(np.stack(bands))
        moments.append([magnitudes.mean((-2, -1)), magnitudes.std((-2, -1))])
    return np.array(moments)
