"""Tags follow their photos, and agree with what other programs write."""

import os
import shutil

import pytest
from PIL import Image, ImageEnhance

from desktop_cbir import FolderError, Library
from tests import judge


@pytest.fixture
def tagged(library):
    library.add_tags({"red/0.jpg": ["a"], "red/1.jpg": ["b"]})
    return library


def test_tags_follow_a_rename_and_a_move_and_nothing_is_computed_again(tagged, folder):
    (folder / "red/0.jpg").rename(folder / "renamed.jpg")
    (folder / "red").rename(folder / "blue/moved")
    assert tagged.index().read == 0
    assert judge.tags(tagged) == {"renamed.jpg": {"a"}, "blue/moved/1.jpg": {"b"}}


def test_tags_follow_photos_that_swap_or_shift_names(tagged, folder):
    for old, new in ("0", "x"), ("1", "0"), ("x", "1"):
        (folder / f"red/{old}.jpg").rename(folder / f"red/{new}.jpg")
    tagged.index()
    assert judge.tags(tagged) == {"red/1.jpg": {"a"}, "red/0.jpg": {"b"}}
    for number in reversed(range(12)):
        (folder / f"red/{number}.jpg").rename(folder / f"red/{number + 1}.jpg")
    assert tagged.index().read == 0
    assert judge.tags(tagged) == {"red/2.jpg": {"a"}, "red/1.jpg": {"b"}}


def test_tags_follow_to_another_drive(tagged, folder, tmp_path):
    shutil.copytree(folder, tmp_path / "drive", copy_function=shutil.copyfile)
    shutil.rmtree(folder)
    with Library.open(tmp_path / "drive") as moved:
        assert moved.index().read == 0
        assert judge.tags(moved) == {"red/0.jpg": {"a"}, "red/1.jpg": {"b"}}


def test_tags_survive_an_edit_and_a_move_with_rewritten_metadata(tagged, folder):
    ImageEnhance.Brightness(Image.open(folder / "red/0.jpg")).enhance(1.2).save(
        folder / "red/0.jpg"
    )
    tagged.add_tags({"red/2.jpg": ["c"]})
    judge.write(folder / "red/1.jpg", "-XMP:Rating=5")
    judge.write((folder / "red/2.jpg").rename(folder / "moved.jpg"), "-XMP:Subject=theirs")
    tagged.index()
    expected = {"red/0.jpg": {"a"}, "red/1.jpg": {"b"}, "moved.jpg": {"c", "theirs"}}
    assert judge.tags(tagged) == expected


def test_a_duplicate_does_not_hide_the_tags_of_a_rewritten_move(tagged, folder):
    shutil.copy(folder / "red/2.jpg", folder / "copy.jpg")
    tagged.index()
    tagged.add_tags({"red/2.jpg": ["mine"], "copy.jpg": ["other"]})
    judge.write((folder / "red/2.jpg").rename(folder / "moved.jpg"), "-XMP:Rating=5")
    tagged.index()
    assert "mine" in judge.tags(tagged)["moved.jpg"]


@pytest.mark.parametrize("gone", [".", "red"])
def test_an_unplugged_drive_is_offline_not_deleted(tagged, folder, tmp_path, gone):
    before, mount = judge.tags(tagged), folder / gone
    mount.rename(tmp_path / "unplugged")
    if gone == ".":
        with pytest.raises(FolderError, match="tags are safe"):
            Library.open(folder)
        assert tagged.index().offline
    mount.mkdir()
    assert tagged.index().offline == (gone == ".")
    assert tagged.write_sidecars().written == []
    mount.rmdir()
    (tmp_path / "unplugged").rename(mount)
    assert tagged.index().read == 0
    assert judge.tags(tagged) == before


def test_a_backup_opened_while_the_original_is_unplugged_takes_nothing_away(
    tagged, folder, tmp_path
):
    (folder / "unsupported.nef").write_bytes(b"a camera from the future")
    tagged.index()
    tagged.add_tags({"unsupported.nef": ["c"]})
    before = judge.tags(tagged)
    shutil.copytree(folder, tmp_path / "backup")
    folder.rename(tmp_path / "unplugged")
    with Library.open(tmp_path / "backup") as backup:
        backup.index()
        (tmp_path / "unplugged").rename(folder)
        tagged.index()
        assert judge.tags(tagged) == judge.tags(backup) == before


def test_keywords_are_the_union_of_the_file_and_both_sidecars(library, folder):
    judge.write(folder / "red/0.jpg", "-XMP:Subject=inside", "-XMP:Subject=Heron")
    judge.sidecar(folder / "red/0.xmp", flat=["short"])
    judge.sidecar(folder / "red/0.jpg.xmp", paths=["Birds|Heron", "darktable|format|jpg"])
    library.index()
    assert judge.tags(library) == {"red/0.jpg": {"inside", "short", "Birds|Heron"}}


def test_outside_changes_arrive_but_what_the_user_decided_here_stands(library, folder):
    def after(flat):
        os.utime(judge.sidecar(folder / "red/0.xmp", flat=flat), (len(flat), len(flat)))
        library.index()
        return judge.tags(library)["red/0.jpg"]

    assert after(["theirs", "both", "unwanted"]) == {"theirs", "both", "unwanted"}
    library.add_tags({"red/0.jpg": ["mine", "both"]})
    library.remove_tags({"red/0.jpg": ["unwanted"]})
    assert after(["unwanted", "new"]) == {"mine", "both", "new"}
    (folder / "red/0.xmp").write_text("<half written")
    library.index()
    (folder / "red/0.xmp").unlink()
    library.index()
    assert judge.tags(library)["red/0.jpg"] == {"mine", "both", "new"}


def test_removing_a_hierarchy_does_not_take_a_flat_keyword_of_the_same_name(library, folder):
    judge.sidecar(folder / "red/0.xmp", flat=["Heron"])
    library.index()
    library.add_tags({"red/0.jpg": ["Birds|Heron"]})
    library.remove_tags({"red/0.jpg": ["Birds|Heron"]})
    judge.sidecar(folder / "red/0.xmp", flat=["Heron", "sky"])
    library.index()
    assert judge.tags(library) == {"red/0.jpg": {"Heron", "sky"}}
