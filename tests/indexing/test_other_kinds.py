"""Photoshop's files are shown, and no other picture is passed over in silence."""

import os
import struct
import subprocess
import sys

import numpy as np
import pytest

from desktop_cbir import cli
from desktop_cbir.media.decode import decode
from tests import judge, pictures


def save_psd(path, image, bits):
    planes = np.asarray(image).transpose(2, 0, 1).astype(f">u{bits // 8}") * (2**bits // 255)
    header = struct.pack(">4sH6xHIIHH", b"8BPS", 1, 3, image.height, image.width, bits, 3)
    path.write_bytes(header + bytes(14) + planes.astype(f">u{bits // 8}").tobytes())
    return path


@pytest.mark.parametrize("bits", [8, 16])
def test_a_photoshop_file_shows_its_picture_and_its_keywords(own, indexed, bits):
    path = save_psd(own / "a.PSD", image := pictures.picture(), bits)
    judge.write(path, "-XMP:Subject=Heron")
    (own / "cut.psd").write_bytes(path.read_bytes()[:40])
    assert np.abs(np.asarray(decode(str(path)).image, int) - image).mean() < 1
    sound, cut = indexed().photos()
    assert (sound.width, sound.tags, sound.problem) == (96, ["Heron"], None) and cut.problem


def test_pictures_of_other_kinds_are_counted_in_one_line(own, indexed, capsys):
    pictures.save(own / "a.jpg")
    for name in "b.xcf", "c.XCF", "d.exr", "notes.txt":
        (own / name).touch()
    assert indexed().index().unread == {".xcf": 2, ".exr": 1}
    assert cli.run(["index", str(own)]) == 0
    assert capsys.readouterr().err.count("2 XCF, 1 EXR") == 1


@pytest.mark.skipif(os.name == "nt", reason="Only Unix can close a stream in this way.")
@pytest.mark.parametrize("closed", [">&-", "2>&-"])
def test_a_command_runs_with_a_closed_stream(library, folder, closed):
    command = "sh", "-c", f'"$0" -m desktop_cbir list "$1" {closed}', sys.executable, folder
    done = subprocess.run(command, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
