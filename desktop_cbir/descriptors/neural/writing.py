"""Reading the writing in a photo with RapidOCR. This belongs in worker processes."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import rapidocr
from PIL import Image

from desktop_cbir.errors import ModelError, reason
from desktop_cbir.media.decode import decode
from desktop_cbir.media.formats import Original

# The models in its wheel. Named outright, none is ever fetched.
_MODELS = {
    "Det": "PP-OCRv6_det_small.onnx",
    "Cls": "ch_ppocr_mobile_v2.0_cls_mobile.onnx",
    "Rec": "PP-OCRv6_rec_small.onnx",
}
# The shorter side of the first look. A second, twice as close, follows where lines are thin.
_SIDE, _THIN_LINE, _THUMBNAIL_SIDE = 960, 24, 256
_LONGEST_SIDE = 3000
_LEAST_LETTERS = 2

onnxruntime.disable_telemetry_events()


@cache
def _reader() -> Any:
    folder = Path(rapidocr.__file__).parent / "models"
    settings = {f"{step}.model_path": str(folder / name) for step, name in _MODELS.items()}
    try:
        reader = rapidocr.RapidOCR(
            params={
                **settings,
                "Global.log_level": "critical",
                "Global.max_side_len": _LONGEST_SIDE,
                "Det.limit_side_len": 32,  # Or it would enlarge every small picture.
                "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            }
        )
        reader(Image.new("RGB", (64, 64)), use_det=False)
        reader(Image.new("RGB", (64, 64)), use_det=True)
    except Exception as error:  # Its errors and ONNX Runtime's share no narrower base.
        raise ModelError(f"The reader of writing cannot be loaded: {reason(error)}.") from error
    return reader


def writing_in(file: Original) -> str:
    """Return the lines of writing in a photo."""
    picture = decode(file, _SIDE)
    lines, thinnest = _lines(image := picture.image)
    if thinnest < _THIN_LINE and min(image.size) >= _THUMBNAIL_SIDE:
        closer = decode(file, 2 * _SIDE).image if picture.width > image.width else image
        size = 2 * image.width, 2 * image.height
        again, _ = _lines(closer.resize(size, Image.Resampling.BICUBIC))
        known = set(" ".join(again).casefold().split())
        lines = again + [line for line in lines if not known >= set(line.casefold().split())]
    return "\n".join(lines)


def _lines(image: Image.Image) -> tuple[list[str], float]:
    """Return the lines, and the height in pixels of the thinnest."""
    found = _reader()(image)
    if not getattr(found, "txts", None):
        return [], np.inf
    kept = [sum(map(str.isalnum, text)) >= _LEAST_LETTERS for text in found.txts]
    sides = np.linalg.norm(np.diff(found.boxes[kept], axis=1), axis=2)
    return [t for t, keep in zip(found.txts, kept, strict=True) if keep], sides.min(initial=np.inf)
