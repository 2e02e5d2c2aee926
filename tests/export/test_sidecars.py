"""Tags reach other programs through sidecars, and nothing of theirs is lost."""

import errno
import os
import re

import pytest

from desktop_cbir import FolderError, InputError
from tests import judge, pictures

EDITS = """<darktable:history>
<rdf:Seq><rdf:li darktable:operation="exposure"/></rdf:Seq></darktable:history>"""


def test_a_new_sidecar_holds_only_keywords_and_is_written_once(library, folder):
    library.add_tags({"red/0.jpg": ["Birds|Heron", "a & <b>"]})
    before = judge.digests(folder)
    assert library.write_sidecars(dry_run=True).written == ["red/0.jpg.xmp"]
    assert judge.digests(folder) == before
    assert library.write_sidecars().written == ["red/0.jpg.xmp"]
    path = folder / "red/0.jpg.xmp"
    assert judge.keywords(path) == ({"Birds", "Heron", "a & <b>"}, {"Birds|Heron", "a & <b>"})
    assert not [name for name in judge.all_but_keywords(*judge.fields(path)) if "XMP" in name]
    written, again = path.stat(), library.write_sidecars()
    assert (again.written, again.unchanged) == ([], 1)
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == (written.st_ino, written.st_mtime_ns)
    path.unlink()
    assert library.write_sidecars(naming="short").written == ["red/0.xmp"]


def test_removed_and_renamed_tags_leave_and_all_else_stays(library, folder):
    path = judge.sidecar(
        folder / "red/0.xmp",
        flat=["Birds", "Heron", "gone", "darktable", "changed"],
        paths=["Birds|Heron", "darktable|changed"],
        digikam=["Birds/Heron", "gone"],
        extra=EDITS,
    )
    path.chmod(0o640)
    mode = path.stat().st_mode
    [before] = judge.fields(path)
    library.index()
    library.remove_tags({"red/0.jpg": ["gone"]})
    library.rename_tag("Birds", "Animals")
    assert library.write_sidecars().written == ["red/0.xmp"]
    [after] = judge.fields(path)
    flat = {"Animals", "Heron", "darktable", "changed"}
    assert judge.keywords(path) == (flat, {"Animals|Heron", "darktable|changed"})
    assert judge.values(after, "XMP-digiKam:TagsList") == {"Animals/Heron"}
    assert judge.all_but_keywords(after) == judge.all_but_keywords(before)
    assert path.stat().st_mode == mode
    library.delete_tag("Animals")
    library.write_sidecars()
    assert judge.keywords(path) == ({"darktable", "changed"}, {"darktable|changed"})


def test_changes_since_the_last_scan_are_read_before_writing(library, folder):
    judge.sidecar(folder / "red/0.xmp", flat=["dropped there", "kept"])
    library.index()
    path = judge.sidecar(folder / "red/0.xmp", flat=["kept", "added there"])
    library.add_tags({"red/0.jpg": ["mine"]})
    library.write_sidecars()
    assert (
        judge.keywords(path)[0]
        == judge.tags(library)["red/0.jpg"]
        == {"kept", "added there", "mine"}
    )


def test_a_sidecar_that_cannot_be_parsed_is_left_alone_and_named(library, folder):
    (folder / "red/0.jpg.xmp").write_text("<half")
    (folder / "red/2.jpg").unlink()
    library.add_tags({f"red/{number}.jpg": ["a"] for number in range(3)})
    report = library.write_sidecars()
    assert report.written == ["red/1.jpg.xmp"]
    assert "0.jpg.xmp cannot be read" in report.skipped["red/0.jpg"]
    assert re.search("No such file|not found|cannot find", report.skipped["red/2.jpg"])
    assert (folder / "red/0.jpg.xmp").read_text() == "<half"


def test_files_that_would_share_a_sidecar_keep_their_own_tags(library, folder):
    names = ["a.NEF", "a.CR2", "b.NEF", "b.jpg"]
    for number, name in enumerate(names):
        (folder / f"red/{number}.jpg").rename(folder / name)
    library.index()
    library.add_tags({name: [name] for name in names})
    assert library.write_sidecars().written == ["a.CR2.xmp", "a.NEF.xmp", "b.jpg.xmp", "b.xmp"]
    library.index()
    assert judge.tags(library) == {name: {name} for name in names}


def test_marks_and_refusals_never_reach_a_file(library, folder):
    before = judge.digests(folder)
    library.search(like="red/0.jpg").mark(["red/1.jpg"], ["blue/0.jpg"])
    library.reject_tags({"blue/0.jpg": ["red"]})
    library.write_sidecars()
    assert judge.digests(folder) == before


def test_an_unknown_naming_is_refused(library):
    with pytest.raises(InputError, match="auto, short, long"):
        library.write_sidecars(naming="tiny")


def test_a_full_disk_ends_the_export_with_one_message(library, folder, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    library.add_tags({"red/0.jpg": ["a"], "red/1.jpg": ["a"]})
    before = judge.digests(folder)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(FolderError, match=r"red/0\.jpg: No space left"):
        library.write_sidecars()
    assert judge.digests(folder) == before


def test_sidecars_are_stale_exactly_while_an_export_would_change_them(own, indexed):
    for seed, name in enumerate(["large.png", "small.jpg", "other.jpg"]):
        pictures.save(own / name, seed=seed)
    judge.sidecar(own / "small.jpg.xmp", ["Theirs"])
    judge.write(own / "other.jpg", "-XMP:Subject=Inside")
    library = indexed()
    steps = [
        lambda: library.add_tags({"large.png": ["A|B"], "small.jpg": ["Theirs"]}),
        lambda: library.rename_tag("A", "C"),
        lambda: library.remove_tags({"small.jpg": ["Theirs"], "other.jpg": ["Inside"]}),
        lambda: library.reject_tags({"other.jpg": ["C"]}),
    ]
    for step, stale in zip(steps, [["large.png"], ["large.png"], ["small.jpg"], []], strict=True):
        step()
        assert library.stale_sidecars() == stale
        assert library.write_sidecars().written == [f"{path}.xmp" for path in stale]
        assert library.stale_sidecars() == []
