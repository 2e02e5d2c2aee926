"""Finding faces, aligning them and describing them. This belongs in worker processes."""

import json
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from desktop_cbir.base.arrays import Floats, unit
from desktop_cbir.base.processes import still_working
from desktop_cbir.descriptors.neural.runtime import open_session
from desktop_cbir.errors import ModelError, reason

if TYPE_CHECKING:
    from PIL.Image import Image

# YuNet sees faces of about 10 to 300 pixels. So it looks at a picture at two sizes, each given by
# the longer side: one for a crowd, and one for a portrait, with a margin in case that is tight.
_CROWD_SIDE, _PORTRAIT_SIDE, _MARGIN = 1024, 224, 48
_LEAST_SCORE, _MOST_OVERLAP = 0.7, 0.3
# A narrower face, in pixels, holds too little to tell one person from another.
_NARROWEST = 16
# Where the eyes, the nose and the corners of the mouth lie in ArcFace's aligned face.
_SIDE = 112
_TEMPLATE = np.array(
    [
        38.2946 + 51.6963j,
        73.5318 + 51.5014j,
        56.0252 + 71.7366j,
        41.5493 + 92.3655j,
        70.7299 + 92.2041j,
    ]
)


class FaceFinder:
    """A detector and a recogniser. The `settings` say how the recogniser's input is prepared."""

    def __init__(self, detector: Path, recogniser: Path, settings: Path, threads: int) -> None:
        cv2.setNumThreads(threads)
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        weights = np.fromfile(detector, np.uint8)  # On Windows, OpenCV cannot open every path.
        self._detector = cv2.FaceDetectorYN.create(
            "onnx", weights, weights[:0], (_SIDE, _SIDE), _LEAST_SCORE, _MOST_OVERLAP
        )
        self._session = open_session(recogniser.read_bytes(), threads=threads)
        given = json.loads(settings.read_bytes())
        self._order = ["RGB".index(colour) for colour in given["channels"].upper()]
        self._mean, self._deviation = np.array(given["mean"]), np.array(given["deviation"])
        if not np.isfinite(trial := self._describe(np.ones((_SIDE, _SIDE, 3)))).all():
            raise ValueError("it gives no numbers")
        self._width = len(trial)

    def find(self, image: "Image") -> tuple[Floats, Floats]:
        """Return the (k, d) unit vectors and (k, 4) boxes of the faces, the largest first."""
        found = _detect(self._detector, pixels := np.asarray(image))
        vectors = np.empty((len(found), self._width), np.float32)
        for at, face in enumerate(found):
            vectors[at] = self._describe(_aligned(pixels, face[4:14]))
            still_working()
        corners = np.hstack([found[:, :2], found[:, :2] + found[:, 2:4]])
        return vectors, (corners / np.tile(image.size, 2)).clip(0, 1)

    def _describe(self, face: Floats) -> Floats:
        """Return an aligned face's unit vector. Its mirror image counts too, which steadies it."""
        scaled = (face[..., self._order] - self._mean) / self._deviation
        prepared, name = scaled.transpose(2, 0, 1)[None], self._session.get_inputs()[0].name
        views = (np.ascontiguousarray(each, np.float32) for each in (prepared, prepared[..., ::-1]))
        return unit(np.sum([self._session.run(None, {name: v})[0].ravel() for v in views], 0))


@cache
def load(
    detector: Path, recogniser: Path, settings: Path, threads: int, modified: int
) -> FaceFinder:
    """Return the finder for some files, as they were `modified` last, or raise `ModelError`."""
    try:
        return FaceFinder(detector, recogniser, settings, threads)
    except Exception as error:  # OpenCV's and ONNX Runtime's errors share no narrower base.
        cause = " ".join(reason(error).split())[:200]
        raise ModelError(
            f"{recogniser.name} is damaged, or does not fit its {settings.name}. ({cause})"
        ) from error


def _detect(detector: Any, pixels: Any) -> Floats:
    """Return a row for each face: x, y, width and height, its five points, and its score."""
    longer, rows = max(pixels.shape[:2]), [np.empty((0, 15), np.float32)]
    for side, margin in (_CROWD_SIDE, 0), (_PORTRAIT_SIDE, _MARGIN):
        scale = min(1, side / longer)
        size = [max(1, round(length * scale)) for length in pixels.shape[1::-1]]
        small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)[..., ::-1]
        small = np.pad(small, ((margin, margin), (margin, margin), (0, 0)))
        detector.setInputSize(small.shape[1::-1])
        if (found := detector.detect(small)[1]) is not None:
            found[:, [0, 1, *range(4, 14)]] -= margin
            found[:, :14] /= scale
            rows.append(found[found[:, 2] >= _NARROWEST])
    faces = np.vstack(rows)
    kept = cv2.dnn.NMSBoxes(faces[:, :4].tolist(), faces[:, 14].tolist(), 0, _MOST_OVERLAP)
    faces = faces[list(kept)]
    return faces[np.argsort(-faces[:, 2] * faces[:, 3], kind="stable")]


def _aligned(pixels: Any, points: Floats) -> Floats:
    """Return a face, turned and scaled so that its five points best fit the template."""
    # As complex numbers, the best similarity transform is a straight line's least squares.
    factor, shift = np.polyfit(points[::2] + 1j * points[1::2], _TEMPLATE, 1)
    matrix = np.array(
        [[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]]
    )
    # Warping takes single pixels, so a large face is warped large and then averaged down.
    times = max(1, round(1 / abs(factor)))
    large = cv2.warpAffine(pixels, matrix * times, (_SIDE * times,) * 2)
    return np.asarray(cv2.resize(large, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA), np.float32)
