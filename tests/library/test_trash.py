"""A group goes to the trash whole, with its tags passed on, or else nothing moves."""

import os
import shutil
from types import SimpleNamespace

import psutil
import pytest
import send2trash
from PIL import Image

from desktop_cbir import DuplicateGroup, IdenticalCopy, InputError, Library, cli
from tests import clips, judge, pictures
from tests.systems import link

pytestmark = pytest.mark.usefixtures("no_workers")


@pytest.fixture
def copied(own, indexed):
    pictures.save(own / "large.png", size=(400, 300))
    Image.open(own / "large.png").resize((200, 150)).save(own / "small.jpg")
    pictures.save(own / "other.jpg", seed=1)
    judge.sidecar(own / "small.jpg.xmp", ["Theirs"], rating=0)
    return indexed()


@pytest.fixture
def live_twice(own):
    pictures.save(own / "a/IMG.JPG")
    clips.save(own / "a/IMG.MOV", [(pictures.picture(), 1)], tone=440)
    shutil.copytree(own / "a", own / "b")


def test_a_trashed_copy_leaves_its_tags_and_marks_and_can_come_back(copied, own, trash):
    assert copied.duplicate_groups() == [DuplicateGroup(["large.png", "small.jpg"], False)]
    copied.add_tags({"small.jpg": ["Mine"], "other.jpg": ["Not this"]})
    copied.reject_tags({"small.jpg": ["Not this"]})
    (search := copied.search()).mark("small.jpg")
    kept = shutil.copy2(own / "small.jpg", own.parent)
    judge.sidecar(own / "small.jpg.xmp", ["Theirs", "Since the scan"], rating=0)
    assert copied.trash_duplicates("large.png", "small.jpg") == 1
    assert trash() == ["small.jpg", "small.jpg.xmp"] and copied.index().photos == 2
    assert judge.digests(own).keys() == {"large.png", "other.jpg"}
    assert judge.tags(copied)["large.png"] == {"Mine", "Theirs", "Since the scan"}
    assert copied.review("Not this") == [] and not copied.missing_photos()
    assert [mark.path for mark in search.marks()] == ["large.png"]
    shutil.move(kept, own)
    copied.index()
    assert "Mine" in judge.tags(copied)["small.jpg"]


@pytest.mark.parametrize(
    "change",
    [
        lambda own: pictures.save(own / "large.png", seed=5),
        lambda own: pictures.save(own / "small.jpg", seed=5),
        lambda own: (own / "large.png").unlink(),
        lambda own: judge.sidecar(own / "small.jpg.xmp", ["Theirs"], rating=5),
        lambda own: pictures.save_raw(own / "small.dng"),
    ],
    ids=["kept edited", "spare edited", "kept gone", "spare rated", "RAW file added"],
)
def test_a_change_since_the_scan_unlists_the_group_and_moves_nothing(copied, own, trash, change):
    assert copied.duplicate_groups()
    change(own)
    assert copied.duplicate_groups() == []
    with pytest.raises(InputError, match="Nothing was moved"):
        copied.trash_duplicates("large.png", "small.jpg")
    assert trash() == [] and "large.png" not in judge.tags(copied)


def test_a_trashed_spare_gives_its_tags_to_no_later_lookalike(own, indexed, trash):
    shutil.copy(pictures.save(own / "a.jpg", size=(400, 300)), own / "a 2.jpg")
    (library := indexed()).add_tags({"a 2.jpg": ["Mine"]})
    library.trash_identical()
    (other := Image.open(own / "a.jpg")).paste("black", (10, 10, 25, 25))
    other.save(own / "next.jpg")
    library.index()
    assert judge.tags(library) == {"a.jpg": {"Mine"}}


def test_one_photo_that_is_no_spare_keeps_the_whole_group(copied, trash):
    for others in ["small.jpg", "other.jpg"], ["small.jpg", "large.png"]:
        with pytest.raises(InputError, match="no spare copy"):
            copied.trash_duplicates("large.png", others)
    assert trash() == []


@pytest.mark.parametrize("stacked", [True, False])
def test_a_stack_goes_whole(live_twice, own, indexed, trash, stacked):
    library = indexed(videos=True, stacked=stacked)
    library.add_tags({"b/IMG.MOV": ["Laugh"]})
    assert library.duplicate_groups() == [DuplicateGroup(["a/IMG.JPG", "b/IMG.JPG"], True)]
    library.trash_duplicates("a/IMG.JPG", "b/IMG.JPG")
    assert trash() == ["IMG.JPG", "IMG.MOV"] and os.listdir(own / "b") == []
    assert library.tags()["Laugh"] and library.missing_photos() == []


def test_a_stack_stays_whole_if_its_clip_is_unique_or_not_indexed(live_twice, own, indexed, trash):
    with pytest.raises(InputError, match=r"IMG\.MOV may belong to it"):
        indexed().trash_duplicates("a/IMG.JPG", "b/IMG.JPG")
    clips.save(own / "a/IMG.MOV", [(pictures.picture(), 1)])
    with pytest.raises(InputError, match=r"its file b/IMG\.MOV"):
        (library := indexed(videos=True)).trash_duplicates("a/IMG.JPG", "b/IMG.JPG")
    assert library.duplicate_groups() == [] and trash() == []


@pytest.mark.parametrize("fails_at", [0, 1])
def test_where_the_trash_fails_everything_is_put_back(
    live_twice, own, indexed, monkeypatch, fails_at
):
    def send(path, sent=[]):  # noqa: B006
        if len(sent) == fails_at:
            raise send2trash.TrashPermissionError(path)
        sent.append(os.unlink(path))

    monkeypatch.setattr(send2trash, "send2trash", send)
    library, before = indexed(videos=True), judge.digests(own)
    library.add_tags({"b/IMG.JPG": ["Mine"]})
    with pytest.raises(InputError, match="cannot be moved to the trash"):
        library.trash_duplicates("a/IMG.JPG", "b/IMG.JPG")
    library.index()
    assert judge.digests(own) == before and judge.tags(library) == {"b/IMG.JPG": {"Mine"}}


@pytest.mark.parametrize(
    ("drive", "bin_size", "cause"),
    [
        ("rw,removable", None, "no Recycle Bin"),
        ("rw,remote", None, "no Recycle Bin"),
        (None, None, "no Recycle Bin"),
        ("rw,fixed", 0, "switched off"),
    ],
)
def test_windows_is_never_left_to_delete_for_good(
    copied, own, trash, monkeypatch, drive, bin_size, cause
):
    drives = [SimpleNamespace(mountpoint=str(own.resolve()), opts=drive)] * bool(drive)
    monkeypatch.setattr("desktop_cbir.base.trash._IS_WINDOWS", True)
    monkeypatch.setattr("desktop_cbir.base.trash._recycle_bin_size", lambda _: bin_size)
    monkeypatch.setattr(psutil, "disk_partitions", lambda all=False: drives)
    with pytest.raises(InputError, match=cause):
        copied.trash_duplicates("large.png", "small.jpg")
    assert trash() == []


def test_a_second_mount_that_looks_like_a_copy_costs_nothing(own, indexed, trash, monkeypatch):
    """Some network mounts give a file another inode. A link stands in for one here."""
    monkeypatch.setattr("desktop_cbir.indexing.indexer.find_aliases", lambda *_: None)
    monkeypatch.setattr(os.path, "samefile", lambda *_: False)
    pictures.save(own.parent / "disk/a.jpg")
    link(own / "mount", own.parent / "disk")
    with Library.open_all("classic") as library:
        for folder in own, own.parent / "disk":
            library.add_folder(folder)
        library.index()
        with pytest.raises(InputError, match="are one file"):
            library.trash_duplicates(own.parent / "disk/a.jpg", own / "mount/a.jpg")
    assert trash() == [] and os.listdir(own.parent / "disk") == ["a.jpg"]


@pytest.fixture
def backed_up(tmp_path):
    """Two photos with a copy each, one of them smaller too, and a backup of the first two files."""
    root = tmp_path.resolve()
    for seed, name in enumerate("ab"):
        shutil.copy(
            pictures.save(root / f"main/{name}.jpg", seed=seed), root / f"main/{name} 2.jpg"
        )
    Image.open(root / "main/a.jpg").reduce(2).save(root / "main/a small.jpg")
    (root / "main/backup").mkdir()
    for name in "a.jpg", "a 2.jpg":
        shutil.copy(root / "main" / name, root / "main/backup")
    with Library.open(root / "main", "classic") as library:
        library.add_folder(root / "main/backup")
        library.index()
        yield library, root / "main"


def test_many_identical_copies_go_at_once_but_each_added_folder_keeps_one(backed_up, trash):
    library, folder = backed_up
    library.add_tags({"backup/a 2.jpg": ["There"], "a 2.jpg": ["Here"]})
    assert library.identical_copies() == [
        IdenticalCopy("a 2.jpg", "a.jpg", False),
        IdenticalCopy("b 2.jpg", "b.jpg", False),
        IdenticalCopy("backup/a 2.jpg", "backup/a.jpg", False),
        IdenticalCopy("backup/a.jpg", "a.jpg", True),
    ]
    assert trash() == [] and len(library.trash_identical().moved) == 3
    assert judge.digests(folder).keys() == {"a.jpg", "b.jpg", "a small.jpg", "backup/a.jpg"}
    assert judge.tags(library) == {"a.jpg": {"Here"}, "backup/a.jpg": {"There"}}


def test_a_group_that_changed_since_the_preview_is_named_and_the_others_go(backed_up, trash):
    library, folder = backed_up
    ticked = [*library.identical_copies(), IdenticalCopy("b.jpg", "b 2.jpg", False)]
    assert library.trash_identical([IdenticalCopy("a small.jpg", "a.jpg", False)]).moved == []
    report = library.trash_identical(ticked)
    assert report.moved == ["a 2.jpg", "backup/a 2.jpg", "backup/a.jpg"] and len(trash()) == 3
    assert report.skipped.keys() == {"b.jpg", "b 2.jpg"}  # Each was to replace the other.
    ticked = library.identical_copies()
    pictures.save(folder / "b.jpg", seed=9)
    assert "b.jpg has changed" in library.trash_identical(ticked).skipped["b 2.jpg"]


def test_the_command_lists_spares_and_trashes_them_only_when_told(backed_up, trash, capsys):
    _, folder = backed_up
    assert cli.run(["spares", str(folder)]) == 0 and trash() == []
    listed, remark = capsys.readouterr()
    assert listed.splitlines()[0] == "a 2.jpg\ta.jpg" and "1 photo elsewhere" in remark
    assert cli.run(["spares", str(folder), "--trash"]) == 0
    assert capsys.readouterr().out == listed and len(trash()) == 3
    assert cli.run(["spares", str(folder), "--trash", "--elsewhere"]) == 0 and len(trash()) == 4


@pytest.mark.parametrize("name", ["My.imovielibrary", "Cut.fcpbundle", "Old.migratedphotolibrary"])
def test_another_programs_library_is_neither_indexed_nor_touched(own, indexed, trash, name):
    shutil.copy(pictures.save(own / name / "a.jpg"), own / name / "b.jpg")
    pictures.save(own / "mine.jpg")
    assert [photo.path for photo in indexed().photos()] == ["mine.jpg"]
    with Library.open(own / name) as library:
        library.index()
        library.add_tags({"a.jpg": ["Tag"]})
        assert library.duplicate_groups() == []
        assert library.write_sidecars().written == library.embed_keywords().written == []
