"""The real detector with a real recogniser. They are not part of the project, so these may skip."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image
from skimage import data

from desktop_cbir import CbirError, Crop
from desktop_cbir.base.arrays import unit
from desktop_cbir.descriptors.install import install
from desktop_cbir.descriptors.models import faces
from desktop_cbir.descriptors.profile import Runtime
from tests.conftest import DATA

MODEL, YUNET = DATA.parent / "models" / "faces", "face_detection_yunet_2023mar.onnx"
HEAD = Image.fromarray(data.astronaut()).crop((130, 20, 330, 240))


@pytest.fixture
def files(tmp_path):
    if not MODEL.is_dir():
        pytest.skip(f"The face models are not in {MODEL}; see DESKTOP_CBIR_DATA.")
    return shutil.copytree(MODEL, tmp_path / "files", copy_function=shutil.copyfile)


def test_it_finds_a_tight_portrait_a_crowd_and_no_speck(files, own, indexed):
    crowd, speck = Image.new("RGB", (4000, 3300)), Image.new("RGB", (400, 300), "grey")
    for number in range(300):
        crowd.paste(HEAD, (200 * (number % 20), 220 * (number // 20)))
    speck.paste(HEAD.resize((12, 13)), (50, 50))
    tight = HEAD.crop((40, 30, 155, 170)).resize((2300, 2800))
    for name, image in {"crowd": crowd, "speck": speck, "tight": tight, "head": HEAD}.items():
        image.save(own / f"{name}.jpg")
    Image.new("RGB", (1, 1)).save(own / "dot.png")
    (library := indexed()).add_model("faces", files)
    assert library.index().problems == {}
    counts = [len(library.faces([name])) for name in ("crowd.jpg", "tight.jpg", "speck.jpg")]
    assert counts == [300, 1, 0]
    [head] = library.faces(["head.jpg"])
    found = library.search(like=Crop(head.path, head.box)).matches()
    assert {match.path for match in found} == {"head.jpg", "tight.jpg", "crowd.jpg"}


def test_sface_would_get_what_opencv_gives_it(files):
    """The other recogniser takes the same input, so it can stand in on both sides."""
    import cv2

    from desktop_cbir.descriptors.neural.faces import _aligned, _pyramid

    picture = np.asarray(HEAD)[..., ::-1].copy()
    [face] = cv2.FaceDetectorYN.create(str(files / YUNET), "", HEAD.size).detect(picture)[1]
    theirs = cv2.FaceRecognizerSF.create(str(files / "recogniser.onnx"), "")
    aligned = theirs.alignCrop(picture, face)
    expected = unit(theirs.feature(aligned)[0])
    cosines = []
    for change in {}, {"channels": "BGR"}, {"deviation": [255] * 3}:
        (files / "recogniser.json").write_text(json.dumps(faces._SFACE_SETTINGS | change))
        finder = faces._finder(Runtime(install("faces", files).build.folder))
        ours = finder._describe(_aligned(_pyramid(np.asarray(HEAD)), face[4:14]))
        cosines.append(unit(ours) @ expected)
    assert cosines[0] > 0.999 > max(cosines[1:])
    [(left, top, *_)] = finder.find(HEAD)[1] * np.tile(HEAD.size, 2)
    assert (left, top) == pytest.approx(face[:2], abs=6)


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        (YUNET, b"cut short", "corrupt"),
        (YUNET, None, "Cannot read"),
        ("recogniser.onnx", b"\x08\x07cut short", "recogniser.onnx is damaged"),
        ("recogniser.json", b'{"channels": "RGB"}', "lacks 'mean'"),
        ("recogniser.json", None, "face_recognition_sface"),
    ],
)
def test_a_wrong_file_gets_one_line_and_turns_nothing_on(files, library, file, content, cause):
    files.chmod(0o700)
    (files / file).write_bytes(content) if content else (files / file).unlink()
    with pytest.raises(CbirError, match=cause) as raised:
        library.add_model("faces", files)
    assert "\n" not in str(raised.value) and library.models() == []
