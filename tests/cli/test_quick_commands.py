"""`tag` and `list` do no more than they must, and a tag still finds and keeps its photo."""

import shutil
import subprocess
import sys

import pytest
from PIL import Image

from desktop_cbir import Library, cli
from tests import judge, pictures


@pytest.fixture
def tag(folder, capsys):
    def tag(*arguments):
        assert cli.run(["tag", str(folder), *arguments]) == 0
        return capsys.readouterr().out.strip()

    return tag


def decoded(folder):
    with Library.open(folder) as library:
        assert len(library.snapshots.current().ids) == 0
        return [photo.path for photo in library.photos() if photo.width]


def tags_after_indexing(folder):
    with Library.open(folder) as library:
        library.index()
        assert len(library.snapshots.current().ids) == len(library.photos())
        return {photo.path: list(photo.tags) for photo in library.photos() if photo.tags}


def test_only_the_named_photos_are_read_with_their_keywords(tag, folder):
    for name in "red/1.jpg", "red/2.jpg":
        judge.sidecar(folder / f"{name}.xmp", flat=["Old"])
    assert tag("--add", "New", "red/0.jpg") == "Tagged 1 photo."
    assert tag("--remove", "Old", "red/1.jpg") == "Removed from 1 photo."
    assert tag("--reject", "New", "blue/0.jpg") == "Turned down for 1 photo."
    (table := folder.parent / "tags.csv").write_text("path,tags\ngreen/0.jpg,Listed\n")
    assert tag("--import", str(table)) == "Tagged 1 photo."
    assert decoded(folder) == ["blue/0.jpg", "green/0.jpg", "red/0.jpg", "red/1.jpg"]
    expected = {"green/0.jpg": ["Listed"], "red/0.jpg": ["New"], "red/2.jpg": ["Old"]}
    assert tags_after_indexing(folder) == expected


def test_a_change_to_a_whole_tag_reaches_keywords_that_were_never_read(tag, folder):
    judge.sidecar(folder / "red/1.jpg.xmp", flat=["Old"])
    judge.sidecar(folder / "red/2.jpg.xmp", flat=["Unwanted"])
    assert tag("--rename", "Old", "New") == "Renamed on 1 photo."
    assert tag("--delete", "Unwanted") == "Removed from 1 photo."
    assert decoded(folder) == ["red/1.jpg", "red/2.jpg"]
    assert tags_after_indexing(folder) == {"red/1.jpg": ["New"]}


def test_a_copy_that_was_there_stays_untagged_and_a_later_one_does_not(tag, folder):
    shutil.copy(folder / "red/0.jpg", folder / "before.jpg")
    shutil.copy(folder / "red/0.jpg", folder / "was there.jpg")
    tag("--add", "One", "red/0.jpg", "red/1.jpg")
    shutil.copy(folder / "red/1.jpg", folder / "later.jpg")
    assert tags_after_indexing(folder).keys() == {"red/0.jpg", "red/1.jpg", "later.jpg"}


def edit(source, target):
    with Image.open(source) as image:
        edited = image.point(lambda value: value + 6)
    source.unlink()
    edited.save(target, quality=80)


def test_a_tag_follows_an_edit_that_came_before_any_index(tag, folder):
    tag("--add", "Kept", "red/0.jpg")
    edit(folder / "red/0.jpg", folder / "red/0.jpg")
    assert tags_after_indexing(folder) == {"red/0.jpg": ["Kept"]}


@pytest.mark.parametrize(
    ("change", "left"),
    [
        (["--remove", "Old", "red/0.jpg"], {}),
        (["--rename", "Old", "New"], {"red/0.jpg": ["New"]}),
    ],
)
def test_a_photo_that_was_edited_meanwhile_is_recognised_first(library, tag, folder, change, left):
    library.add_tags({"red/0.jpg": ["Old"]})
    edit(folder / "red/0.jpg", folder / "red/0.jpg")
    assert tag(*change).endswith(" 1 photo.")
    assert tags_after_indexing(folder) == left


def test_naming_a_lookalike_does_not_give_it_the_tags_of_a_missing_photo(library, tag, folder):
    library.add_tags({"red/0.jpg": ["Mine"]})
    with Image.open(folder / "red/0.jpg") as image:
        image.save(folder / "same.png")
    edit(folder / "red/0.jpg", folder / "alike.jpg")
    pictures.save(folder / "other.jpg", seed=70)
    tag("--add", "Named", "alike.jpg")
    assert tags_after_indexing(folder) == {"alike.jpg": ["Named"], "same.png": ["Mine"]}


def test_list_and_tag_load_no_learning_video_or_ocr_library(library, folder):
    script = """if True:
        import sys
        from desktop_cbir import cli
        assert cli.run(["list", sys.argv[1]]) == 0
        assert cli.run(["tag", sys.argv[1], "--add", "A", "red/0.jpg"]) == 0
        heavy = {"scipy", "sklearn", "skimage", "av", "cv2", "rapidocr", "onnxruntime", "PySide6"}
        heavy |= {"pywt", "PIL", "lxml"}
        assert not heavy & sys.modules.keys(), heavy & sys.modules.keys()"""
    done = subprocess.run([sys.executable, "-c", script, folder], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
