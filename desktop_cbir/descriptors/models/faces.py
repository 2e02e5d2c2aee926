"""Faces: YuNet (Wu, Peng and Yu, 2023) finds them, and SFace (Zhong and others, 2021) tells who.

A folder may offer another recogniser instead: `recogniser.onnx`, described by `recogniser.json`.
"""

import hashlib
import json
from pathlib import Path
from typing import TYPE_CHECKING

from desktop_cbir.base.boxes import as_boxes, same_thing
from desktop_cbir.base.parts import Bag
from desktop_cbir.descriptors.profile import ChannelProfile, Download, Profile, Runtime
from desktop_cbir.errors import ModelError, explained
from desktop_cbir.records import Box

if TYPE_CHECKING:
    from PIL.Image import Image

    from desktop_cbir.descriptors.neural.faces import FaceFinder

_YUNET, _SFACE = "face_detection_yunet_2023mar.onnx", "face_recognition_sface_2021dec.onnx"
_DETECTOR, _RECOGNISER, _SETTINGS = "detector.onnx", "recogniser.onnx", "recogniser.json"
# OpenCV's FaceRecognizerSF feeds it unscaled RGB values, and OpenCV's tutorial gives the cosine.
_SFACE_SETTINGS = {
    "name": "SFace",
    "channels": "RGB",
    "mean": [0, 0, 0],
    "deviation": [1, 1, 1],
    "same_person_above": 0.363,
}


def _build(source: Path, target: Path) -> tuple[str, str]:
    """Copy the files and try them. Each recogniser is a variant, whose vectors are kept apart."""
    from desktop_cbir.descriptors.neural.faces import provider_for

    is_other = (source / _SETTINGS).exists()
    (target / _DETECTOR).write_bytes(detector := _for_any_size((source / _YUNET).read_bytes()))
    with explained(f"read {(file := source / (_RECOGNISER if is_other else _SFACE))}"):
        weights = file.read_bytes()
        text = (
            (source / _SETTINGS).read_bytes() if is_other else json.dumps(_SFACE_SETTINGS).encode()
        )
    (target / _RECOGNISER).write_bytes(weights)
    (target / _SETTINGS).write_bytes(text)
    _same_person_above(target)
    _finder(Runtime(target))
    return hashlib.sha256(weights + text).hexdigest()[:8], provider_for(detector, weights)


def _for_any_size(detector: bytes) -> bytes:
    """YuNet is published for one size of picture, though its layers take any."""
    import onnx

    model = onnx.load_from_string(detector)
    del model.graph.value_info[:]
    for side in model.graph.input[0].type.tensor_type.shape.dim[2:]:
        side.ClearField("dim_value")
    for output in model.graph.output:
        output.type.tensor_type.shape.dim[1].ClearField("dim_value")
    return bytes(model.SerializeToString())


def _same_person_above(folder: Path) -> float:
    try:
        settings = json.loads((folder / _SETTINGS).read_bytes())
        _, _, _, cosine = (settings[key] for key in list(_SFACE_SETTINGS)[1:])
        if not 0 < cosine < 1:
            raise ValueError("same_person_above must lie between 0 and 1")
    except (ValueError, KeyError, TypeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ModelError(f"{_SETTINGS} cannot be used: {cause}.") from error
    return float(cosine)


def _finder(runtime: Runtime) -> "FaceFinder":
    from desktop_cbir.descriptors.neural.faces import load  # Only workers load OpenCV.

    detector, recogniser, settings = (
        runtime.folder / n for n in (_DETECTOR, _RECOGNISER, _SETTINGS)
    )
    modified = recogniser.stat().st_mtime_ns
    return load(detector, recogniser, settings, runtime.provider, runtime.threads, modified)


def _describe(runtime: Runtime, image: "Image") -> list[Bag]:
    vectors, boxes = _finder(runtime).find(image)
    return [Bag(vectors, boxes=boxes)]


def _describe_box(runtime: Runtime, image: "Image", box: Box) -> list[Bag]:
    vectors, boxes = _finder(runtime).find(image)
    at = same_thing(box, as_boxes(boxes))
    return [Bag(vectors[[] if at is None else [at]])]


PROFILE = Profile(
    name="faces",
    title="Faces: finds each face, and tells people apart",
    channels=(ChannelProfile("faces", None, has_faces=True),),
    describe=_describe,
    describe_box=_describe_box,
    same_person_above=_same_person_above,
    shorter_side=1500,
    download=Download(
        repository="opencv/face_recognition_sface",
        revision="main",
        files={
            _YUNET: "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
            _SFACE: "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
        },
        megabytes=39,
        build=_build,
        elsewhere={_YUNET: "opencv/face_detection_yunet"},
        replaceable=(_SFACE,),
    ),
)
