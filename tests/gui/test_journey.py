"""The main job, from an open folder to exported tags."""

import csv
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QStandardPaths, Qt

from tests.gui.user import CONTROL, SHIFT

Key = Qt.Key
REDS = {f"red/{n}.jpg" for n in range(12)}


def exported(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return {row["path"]: row["tags"] for row in csv.DictReader(file)}


@pytest.fixture(autouse=True)
def _own_documents(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    monkeypatch.setattr(QStandardPaths, "writableLocation", lambda _: str(tmp_path))


def test_open_mark_tag_accept_and_export(launch, folder, tmp_path):
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    user = launch()
    user.open(folder)
    user.toggle("red/0.jpg", True)
    user.press("Search")
    for _ in range(2):
        questions = user.view.results.questions
        for path in user.names(questions.ids):
            user.toggle(path, path in REDS, questions)
        user.press("Next round")
    assert set(user.shown()[: user.grid.cells.cut]) == REDS
    user.press("Tag all…")
    user.answer("Colours|Red", "Tag")
    user.press("Start over")
    user.tag([f"blue/{n}.jpg" for n in range(6)], "Blue")
    user.select("blue/9.jpg")
    user.press("Accept Blue")
    user.press("Export…")
    user.press("Export")

    blues = {f"blue/{n}.jpg": "Blue" for n in [*range(6), 9]}
    assert exported(tmp_path / "photos.csv") == dict.fromkeys(REDS, "Colours|Red") | blues
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == before


def test_three_actions_besides_the_marks_export_the_matches(user, tmp_path):
    for path in "red/0.jpg", "red/1.jpg", "red/2.jpg", "blue/0.jpg", "green/0.jpg":
        user.toggle(path, path in REDS)
    for action in "Search", "Export…", "Export":
        user.press(action)
    assert {"red/0.jpg", "red/1.jpg", "red/2.jpg"} < set(exported(tmp_path / "photos.csv")) <= REDS


def test_the_journey_works_by_keyboard_alone(user, tmp_path):
    user.keys(Key.Key_Home, "ppp", Key.Key_End, "x", Key.Key_Return)
    assert user.session.finder.round_number == 1
    user.keys((Key.Key_K, CONTROL | SHIFT), "Sea", Key.Key_Return)
    user.keys(Key.Key_End, (Key.Key_K, CONTROL), "Odd", Key.Key_Return, Key.Key_Escape)
    user.keys((Key.Key_E, CONTROL), Key.Key_Return)
    rows = exported(tmp_path / "photos.csv")
    assert rows["blue/0.jpg"] == "Sea"
    assert user.tags()["red/9.jpg"] == ["Odd"]


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="Xvfb is not installed")
def test_the_journey_works_on_a_real_x_server():
    test = f"{Path(__file__)}::test_open_mark_tag_accept_and_export"
    command = [
        "xvfb-run",
        "-a",
        "-s",
        "-screen 0 1280x800x24",
        sys.executable,
        "-m",
        "pytest",
        test,
    ]
    run = subprocess.run(command, env=os.environ | {"QT_QPA_PLATFORM": "xcb"}, capture_output=True)
    assert run.returncode == 0, run.stdout.decode()[-3000:]
