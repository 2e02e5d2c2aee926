"""Keywords inside copies and, only on request, inside originals."""

import os

import pytest
from PIL import Image

from desktop_cbir import CbirError
from tests import judge, pictures


def test_copies_carry_the_keywords_and_the_same_pixels(library, folder, tmp_path):
    raw, out = pictures.save_raw(folder / "a.nef"), tmp_path / "out"
    pictures.save(folder / "a.gif", seed=40)
    library.index()
    library.add_tags({name: ["Birds|Heron"] for name in ("red/0.jpg", "a.nef", "a.gif")})
    before = judge.digests(folder)
    planned = library.export(out, "copies", dry_run=True)
    assert not out.exists()
    assert library.export(out, "copies") == planned
    assert judge.digests(out).keys() == {"red/0.jpg", "a.nef", "a.xmp", "a.gif", "a.gif.xmp"}
    for name in "red/0.jpg", "a.xmp", "a.gif.xmp":
        assert judge.keywords(out / name) == ({"Birds", "Heron"}, {"Birds|Heron"})
    scans = (folder / "red/0.jpg").read_bytes().partition(b"\xff\xda")[2]
    assert (out / "red/0.jpg").read_bytes().endswith(scans)
    assert (out / "a.nef").read_bytes() == raw.read_bytes()
    assert judge.digests(folder) == before


def test_copies_overwrite_nothing_and_are_not_made_twice(library, folder, tmp_path):
    (folder / "red/1.jpg").rename(folder / "red/1.nef")
    library.index()
    library.add_tags({"red/0.jpg": ["a"], "red/1.nef": ["b"]})
    pictures.save(tmp_path / "out/red/0.jpg", "blue")
    judge.sidecar(tmp_path / "out/red/1.xmp", flat=["another photo's"])
    before = judge.digests(tmp_path / "out")
    written = library.export(tmp_path / "out", "copies").written
    assert list(map(os.path.basename, written)) == ["0 (2).jpg", "1 (2).nef", "1 (2).nef.xmp"]
    assert judge.digests(tmp_path / "out").items() > before.items()
    again = library.export(tmp_path / "out", "copies")
    assert (again.written, again.unchanged) == ([], 2)


@pytest.mark.parametrize(
    ("name", "cause"), [(".", "other than"), ("red/0.jpg/out", "not a folder")]
)
def test_copies_need_a_folder_of_their_own(library, folder, name, cause):
    with pytest.raises(CbirError, match=cause):
        library.export(folder / name, "copies", ["red/0.jpg"])


def test_embedding_changes_the_tagged_originals_and_never_a_raw_file(library, folder):
    (folder / "red/1.jpg").rename(folder / "a.cr2")
    library.index()
    judge.write(folder / "red/0.jpg", "-IPTC:Keywords=since the scan")
    library.add_tags({"red/0.jpg": ["a"], "a.cr2": ["a"]})
    before, report = judge.digests(folder), library.embed_keywords()
    assert (report.written, list(report.skipped)) == (["red/0.jpg"], ["a.cr2"])
    assert [name for name, _ in judge.digests(folder).items() - before.items()] == ["red/0.jpg"]
    assert judge.keywords(folder / "red/0.jpg")[0] == {"a", "since the scan"}
    Image.open(folder / "red/0.jpg").load()


def test_an_embedded_photo_needs_no_sidecar_and_loses_a_removed_tag(library, folder):
    library.add_tags({"red/0.jpg": ["a"]})
    library.embed_keywords()
    assert library.write_sidecars().written == []
    library.remove_tags({"red/0.jpg": ["a"]})
    library.embed_keywords()
    assert judge.keywords(folder / "red/0.jpg") == (set(), set())
