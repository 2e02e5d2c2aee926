"""Finding faces, aligning them and describing them. This belongs in worker processes.

YuNet is surest of faces of about 30 to 300 pixels. So it first proposes faces in a picture of two
sizes, and then looks at each proposal again, enlarged or reduced to suit it. A row that it returns
has a face's left, top, width and height, the x and y of its five points, and its score.
"""

import json
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from numpy.typing import NDArray

from desktop_cbir.base.arrays import Floats, unit
from desktop_cbir.base.processes import still_working
from desktop_cbir.descriptors.neural.cards import best_provider
from desktop_cbir.descriptors.neural.runtime import open_session
from desktop_cbir.descriptors.profile import CPU
from desktop_cbir.errors import ModelError, reason

if TYPE_CHECKING:
    from PIL.Image import Image

Pixels = NDArray[Any]
# A picture, and then the same at a half of its sides, a quarter and so on.
Pyramid = list[Pixels]

# The longer side for a crowd. Then that for a portrait, and its margin in case it is cropped tight.
_CROWD_SIDE, _PORTRAIT_SIDE, _MARGIN = 1600, 224, 48
_PROPOSED_FROM, _SURE_FROM, _MOST_OVERLAP, _MOST_PROPOSALS = 0.2, 0.6, 0.3, 2000
_STRIDES, _WINDOW = (8, 16, 32), 160
# A narrower face, in pixels, holds too little to tell one person from another.
_NARROWEST, _BLURRED_SIDE = 16, 7
# Where the eyes, the nose and the corners of the mouth lie in ArcFace's aligned face.
_SIDE = 112
_TEMPLATE_X = np.array([38.2946, 73.5318, 56.0252, 41.5493, 70.7299])
_TEMPLATE_Y = np.array([51.6963, 51.5014, 71.7366, 92.3655, 92.2041])


class FaceFinder:
    """A detector and a recogniser. The `settings` say how the recogniser's input is prepared."""

    def __init__(
        self, detector: Path, recogniser: Path, settings: Path, provider: str, threads: int
    ) -> None:
        cv2.setNumThreads(threads)
        self._detector, self._recogniser = (
            open_session(file.read_bytes(), provider, threads) for file in (detector, recogniser)
        )
        given = json.loads(settings.read_bytes())
        self._order = ["RGB".index(colour) for colour in given["channels"].upper()]
        self._mean, self._deviation = np.array(given["mean"]), np.array(given["deviation"])
        if not np.isfinite(trial := self._describe(np.ones((_SIDE, _SIDE, 3)))).all():
            raise ValueError("it gives no numbers")
        self._width = len(trial)

    def find(self, image: "Image") -> tuple[Floats, Floats]:
        """Return the (k, d) vectors and (k, 4) boxes of the faces, the largest first.

        A vector's length is 1 for a clear face, and less for a poor one.
        """
        pixels = _pyramid(np.asarray(image))
        confirmed: list[Floats] = [np.empty((0, 15))]
        for proposal in self._propose(pixels):
            confirmed.append(self._confirm(pixels, proposal))
            still_working()
        found = _distinct(np.vstack(confirmed))
        found = found[np.argsort(-found[:, 2] * found[:, 3], kind="stable")]
        vectors = np.empty((len(found), self._width), np.float32)
        for at, face in enumerate(found):
            aligned = _aligned(pixels, face[4:14])
            # Its mirror image counts too, which steadies it.
            vectors[at] = unit(self._describe(aligned) + self._describe(aligned[:, ::-1]))
            vectors[at] *= self._quality(aligned, vectors[at])
            still_working()
        corners = np.hstack([found[:, :2], found[:, :2] + found[:, 2:4]])
        return vectors, (corners / np.tile(image.size, 2)).clip(0, 1)

    def _propose(self, pixels: Pyramid) -> Floats:
        rows, (height, width, _) = [], pixels[0].shape
        for side, margin in (_CROWD_SIDE, 0), (_PORTRAIT_SIDE, _MARGIN):
            scale = min(1, side / max(width, height))
            size = [max(1, round(length * scale)) for length in (width, height)]
            small = cv2.resize(pixels[_level(pixels, scale)], size, interpolation=cv2.INTER_LINEAR)
            found = self._detect(small, margin, _PROPOSED_FROM)
            rows.append(_moved_back(found, scale, margin * (1 + 1j)))
        return _distinct(np.vstack(rows))[:_MOST_PROPOSALS]

    def _confirm(self, pixels: Pyramid, proposal: Floats) -> Floats:
        """Return the face that fills half of a window around a proposal, if there is one."""
        scale, middle = _WINDOW / 2 / max(proposal[2:4]), proposal[:2] + proposal[2:4] / 2
        shift = complex(*(_WINDOW / 2 - scale * middle))
        found = self._detect(_warped(pixels, scale, shift, _WINDOW), 0, _SURE_FROM)
        is_central = np.abs(found[:, :2] + found[:, 2:4] / 2 - _WINDOW / 2).max(1) < _WINDOW / 4
        if not len(found := found[is_central]):
            return np.empty((0, 15))
        # Several cells predict each face, and their mean is steadier than the surest alone.
        return _moved_back(np.average(found, 0, found[:, 14], keepdims=True), scale, shift)

    def _detect(self, pixels: Pixels, margin: int, least: float) -> Floats:
        """Run YuNet, which predicts a face from each cell of three grids."""
        (height, width, _), step = pixels.shape, _STRIDES[-1]
        size = [-(-(length + 2 * margin) // step) * step for length in (height, width)]
        given = np.zeros((1, 3, *size), np.float32)
        given[0, ::-1, margin : margin + height, margin : margin + width] = cv2.split(pixels)
        outputs, rows = [each[0] for each in self._detector.run(None, {"input": given})], []
        for at, stride in enumerate(_STRIDES):
            is_face, is_object, boxes, points = outputs[at :: len(_STRIDES)]
            scores = np.sqrt(is_face.clip(0, 1) * is_object.clip(0, 1))
            cells = np.flatnonzero(scores >= least)
            corners = np.column_stack(np.divmod(cells, size[1] // stride)[::-1])
            sides, points = np.exp(boxes[cells, 2:]), points[cells] + np.tile(corners, 5)
            places = np.hstack([corners + boxes[cells, :2] - sides / 2, sides, points])
            rows.append(np.hstack([places * stride, scores[cells]]))
        return np.vstack(rows)

    def _quality(self, face: Pixels, vector: Floats) -> float:
        """Tiny, dark and blurred faces all seem alike. Such a face also seems like its own blur."""
        small = cv2.resize(face, (_BLURRED_SIDE,) * 2, interpolation=cv2.INTER_AREA)
        blurred = cv2.resize(small, (_SIDE, _SIDE), interpolation=cv2.INTER_CUBIC)
        return 1 - max(0.0, float(unit(self._describe(blurred)) @ vector)) ** 2

    def _describe(self, face: Pixels) -> Floats:
        scaled = (face[..., self._order] - self._mean) / self._deviation
        prepared = np.ascontiguousarray(scaled.transpose(2, 0, 1)[None], np.float32)
        [given] = self._recogniser.get_inputs()
        return np.asarray(self._recogniser.run(None, {given.name: prepared})[0].ravel())


@cache
def load(
    detector: Path, recogniser: Path, settings: Path, provider: str, threads: int, modified: int
) -> FaceFinder:
    """Return the finder for some files, as they were `modified` last, or raise `ModelError`."""
    try:
        return FaceFinder(detector, recogniser, settings, provider, threads)
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        cause = " ".join(reason(error).split())[:200]
        raise ModelError(
            f"{recogniser.name} is damaged, or does not fit its {settings.name}. ({cause})"
        ) from error


def provider_for(detector: bytes, recogniser: bytes) -> str:
    """Return the card that is best for both networks, or else the processor."""
    noise = np.random.default_rng(0).uniform(0, 255, (4, 1, 3, 800, 800)).astype(np.float32)
    card = best_provider(detector, list(noise))
    faces = list(noise[..., :_SIDE, :_SIDE].copy())
    return card if card != CPU and card == best_provider(recogniser, faces) else CPU


def _moved_back(faces: Floats, scale: float, shift: complex) -> Floats:
    """Return faces as they lay before their picture was scaled and then shifted."""
    faces[:, [0, *range(4, 14, 2)]] -= shift.real
    faces[:, [1, *range(5, 14, 2)]] -= shift.imag
    faces[:, :14] /= scale
    return faces


def _distinct(faces: Floats) -> Floats:
    """Return the faces that are wide enough and overlap no surer one, the surest first."""
    faces = faces[faces[:, 2] >= _NARROWEST]
    return faces[
        list(cv2.dnn.NMSBoxes(faces[:, :4].tolist(), faces[:, 14].tolist(), 0, _MOST_OVERLAP))
    ]


def _aligned(pixels: Pyramid, points: Floats) -> Pixels:
    """Return a face, turned and scaled so that its five points best fit the template."""
    # As complex numbers, the best similarity transform is a straight line's least squares.
    factor, shift = np.polyfit(points[::2] + 1j * points[1::2], _TEMPLATE_X + 1j * _TEMPLATE_Y, 1)
    return _warped(pixels, factor, shift, _SIDE)


def _pyramid(pixels: Pixels) -> Pyramid:
    levels = [pixels]
    while min(levels[-1].shape[:2]) > _SIDE:
        levels.append(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return levels


def _level(pixels: Pyramid, scale: float) -> int:
    """Return the smallest level that need not be enlarged. Interpolating it skips no pixel."""
    return int(np.clip(-np.log2(scale), 0, len(pixels) - 1))


def _warped(pixels: Pyramid, factor: complex, shift: complex, side: int) -> Pixels:
    """Return a square of a picture in which each point z has gone to `factor * z + shift`."""
    times = 2 ** (level := _level(pixels, abs(factor)))
    # A level's first pixel lies in the middle of those that it averages.
    factor, shift = factor * times, shift + factor * (1 + 1j) * (times - 1) / 2
    matrix = [[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]]
    return cv2.warpAffine(pixels[level], np.array(matrix), (side, side))
