"""Other programs' ways with keywords come in as trees, and stay so over round trips."""

import pytest

from tests import judge, pictures

pytestmark = pytest.mark.usefixtures("no_workers")


def test_windows_slashes_are_a_tree_that_can_be_removed(own, indexed):
    fields = "XMP:Subject", "XMP-microsoft:LastKeywordXMP", "XPKeywords"
    judge.write(pictures.save(own / "a.jpg"), *(f"-{field}=Animals/Goat" for field in fields))
    (library := indexed()).add_tags({"a.jpg": ["AC/DC"]})
    for _ in range(2):
        library.embed_keywords()
        library.index()
        assert judge.tags(library) == {"a.jpg": {"Animals|Goat", "AC/DC"}}
    library.remove_tags({"a.jpg": ["Animals|Goat"]})
    library.embed_keywords()
    assert "Goat" not in str(judge.fields(own / "a.jpg"))
    assert library.index() and judge.tags(library) == {"a.jpg": {"AC/DC"}}


def test_a_versions_sidecar_is_read_and_written_if_it_is_the_only_one(own, indexed):
    for seed, name in enumerate(["alone", "both", "own", "own_01", "other"]):
        pictures.save(own / f"{name}.jpg", seed=seed)
    for name in "alone_01", "both", "both_01", "own_01":
        judge.sidecar(own / f"{name}.jpg.xmp", [name])
    source = '<DerivedFrom xmlns="http://ns.adobe.com/xap/1.0/mm/">other_01.jpg</DerivedFrom>'
    judge.sidecar(own / "other_01.jpg.xmp", ["deleted"], extra=source)
    library = indexed()
    wanted = {"alone.jpg": {"alone_01"}, "both.jpg": {"both"}, "own_01.jpg": {"own_01"}}
    assert judge.tags(library) == wanted
    library.remove_tags({"alone.jpg": ["alone_01"]})
    assert library.write_sidecars().written == ["alone_01.jpg.xmp"]
    assert library.index() and library.stale_sidecars() == []


def test_the_users_tag_under_darktable_is_stable_and_its_own_are_left_out(own, indexed):
    pictures.save(own / "a.jpg")
    judge.sidecar(own / "a.jpg.xmp", paths=["darktable|format|jpg", "darktable|exported"])
    (library := indexed()).add_tags({"a.jpg": ["darktable|to do", "darktable|style|mine"]})
    library.write_sidecars()
    library.index()
    assert library.stale_sidecars() == [] and library.write_sidecars().written == []
    judge.sidecar(pictures.save(own / "b.jpg", seed=1).with_suffix(".xmp"), paths=["darktable|x"])
    library.index()
    assert judge.tags(library) == {
        "a.jpg": {"darktable|to do", "darktable|style|mine"},
        "b.jpg": {"darktable|x"},
    }
