"""Reading the writing in a photo with RapidOCR. This belongs in worker processes."""

import socket
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import rapidocr
from PIL import Image, ImageOps
from rapidocr.utils.process_img import get_rotate_crop_image

from desktop_cbir.base.arrays import Pixels
from desktop_cbir.errors import ModelError, reason
from desktop_cbir.media.decode import decode
from desktop_cbir.media.formats import Original

# The models in its wheel. Named outright, none is ever fetched.
_MODELS = {"Det": "PP-OCRv6_det_small.onnx", "Rec": "PP-OCRv6_rec_small.onnx"}
# The shorter side of the first look. A second, twice as close, follows where lines are thin.
_SIDE, _THIN_LINE, _LONGEST_SIDE = 960, 24, 3000
# A smaller picture is enlarged by up to this much, unless it is no more than a thumbnail.
_ENLARGEMENT, _THUMBNAIL_SIDE = 1.4, 256
# A word that is missed at one angle is often seen at another.
_TILT = 30
# A line that is read with less confidence is tried upside down, and with much less is dropped.
_SURE, _LIKELY, _LEAST_LETTERS = 0.95, 0.5, 2

onnxruntime.disable_telemetry_events()


@cache
def _reader() -> Any:
    folder = Path(rapidocr.__file__).parent / "models"
    settings = {f"{step}.model_path": str(folder / name) for step, name in _MODELS.items()}
    socket.has_ipv6 = False  # Or its downloader, which is never used, opens a socket to find out.
    try:
        reader = rapidocr.RapidOCR(
            params={
                **settings,
                "Global.log_level": "critical",
                "Global.max_side_len": _LONGEST_SIDE,
                "Det.limit_side_len": 32,  # Or it would enlarge every small picture.
                "Rec.rec_img_shape": [3, 48, 96],  # Or each short line is padded to 320 pixels.
                "Det.box_thresh": 0.3,
                "Det.unclip_ratio": 2.0,  # A wider margin keeps a slanted word's first letter.
                "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            }
        )
        reader.recognize_txt([blank := np.zeros((64, 64, 3), np.uint8)])
        reader(blank, use_cls=False, use_rec=False)
    except Exception as error:  # Its errors and ONNX Runtime's share no narrower base.
        raise ModelError(f"The reader of writing cannot be loaded: {reason(error)}.") from error
    return reader


def writing_in(file: Original, is_expected: bool) -> str:
    """Return the lines of writing in a photo. If some `is_expected`, it looks harder."""
    picture = decode(file, _SIDE)
    image, side = picture.image, min(picture.image.size)
    if _THUMBNAIL_SIDE <= side < _SIDE:
        image = ImageOps.scale(image, min(_ENLARGEMENT, _SIDE / side))
    lines, thinnest = _lines(image)
    if is_expected and not lines and side >= _THUMBNAIL_SIDE:
        return "\n".join(_lines(image.rotate(_TILT, Image.Resampling.BICUBIC, expand=True))[0])
    if thinnest < _THIN_LINE and picture.width > _ENLARGEMENT * image.width:
        again, _ = _lines(decode(file, 2 * _SIDE).image)
        known = set(" ".join(again).casefold().split())
        lines = again + [line for line in lines if not known >= set(line.casefold().split())]
    return "\n".join(lines)


def _lines(image: Image.Image) -> tuple[list[str], float]:
    """Return the lines, and the height in pixels of the thinnest."""
    reader, pixels = _reader(), np.ascontiguousarray(np.asarray(image)[..., ::-1])
    boxes = getattr(reader(pixels, use_cls=False, use_rec=False), "boxes", None)
    lines, thinnest = [], np.inf
    for box in () if boxes is None else boxes:
        strip = get_rotate_crop_image(pixels, box.astype(np.float32))
        confidence, text = _line(strip)
        if confidence < _SURE:
            confidence, text = max((confidence, text), _line(np.rot90(strip, 2)))
        if confidence >= _LIKELY and sum(map(str.isalnum, text)) >= _LEAST_LETTERS:
            lines.append(text)
            thinnest = min(thinnest, len(strip))
    return lines, thinnest


def _line(strip: Pixels) -> tuple[float, str]:
    found = _reader().recognize_txt([strip])
    return found.scores[0], found.txts[0]
