"""Each file is checked as it is written, and an original keeps all that its file system holds."""

import errno
import os
import sys
import threading
from contextlib import suppress

import pytest
from PIL import Image

from desktop_cbir import FolderError
from desktop_cbir.base import rewriting
from tests import judge, pictures

NAMES = [f"red/{number}.jpg" for number in range(12)]


@pytest.fixture
def tagged(library, folder):
    """Returns a check that no file holds another photo's keyword, and that no photo is lost."""
    library.add_tags({name: [f"own {number:02}"] for number, name in enumerate(NAMES)})
    numbers = {Image.open(folder / name).tobytes(): number for number, name in enumerate(NAMES)}

    def check(place, whole=True):
        found = set()
        for path in place.glob("*.jpg"):
            found.add(number := numbers[Image.open(path).tobytes()])
            content = path.read_bytes()
            assert content.count(b"own ") == content.count(b"own %02d" % number)
        assert len(found) == len(NAMES) or not whole
        assert not list(place.glob(".*"))

    return check


@pytest.fixture(params=["in one step", "by three renames"])
def either_exchange(request, monkeypatch):
    if request.param == "by three renames":
        monkeypatch.setattr(rewriting, "_c_library", object)


def swap(folder, one, other):
    for old, new in (one, "aside"), (other, one), ("aside", other):
        (folder / old).rename(folder / new)


@pytest.mark.parametrize("format", ["embed", "xmp", "copies"])
def test_photos_that_swap_names_during_an_export_are_skipped(library, folder, tagged, format):
    def progress(at):
        if at.done == 2:
            for pair in zip(NAMES[:6], NAMES[6:], strict=True):
                swap(folder, *pair)

    if format == "copies":
        report = library.export(folder.parent / "out", "copies", progress=progress)
        tagged(folder.parent / "out/red", whole=False)
    else:
        export = library.embed_keywords if format == "embed" else library.write_sidecars
        report = export(progress=progress)
    assert len(report.skipped) + len(report.written) == 12 and len(report.skipped) >= 6
    tagged(folder / "red")
    library.index()
    assert sorted(map(len, judge.tags(library).values())) == [1] * 12


@pytest.mark.parametrize("at", [0, 1])
def test_a_photo_that_takes_the_name_at_the_last_moment_is_untouched(
    library, folder, tagged, monkeypatch, no_workers, either_exchange, at
):
    def exchange(*paths, real=rewriting._exchange, calls=[]):  # noqa: B006
        if len(calls) == at:
            swap(folder, *NAMES[:2])
        calls.append(real(*paths))

    other = (folder / NAMES[1]).read_bytes()
    monkeypatch.setattr(rewriting, "_exchange", exchange)
    assert "Another program" in library.embed_keywords(NAMES[0]).skipped[NAMES[0]]
    assert (folder / NAMES[0]).read_bytes() == other
    tagged(folder / "red")


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere, a name is vacant for a moment.")
def test_no_photo_is_lost_while_another_program_renames_without_pause(library, folder, tagged):
    def shuffle():
        while not done.wait(0.0005):
            for name in NAMES[1:]:
                with suppress(OSError):
                    rewriting._exchange(folder / NAMES[0], folder / name)

    done, thread = threading.Event(), threading.Thread(target=shuffle)
    try:
        library.embed_keywords(progress=lambda at: at.done == 1 and thread.start())
    finally:
        done.set()
    thread.join()
    tagged(folder / "red")


def test_a_photo_that_is_edited_during_embedding_keeps_the_edit(library, folder, monkeypatch):
    def edit_then_write(*arguments, write=rewriting._write):
        pictures.save(folder / "red/0.jpg", size=(20, 20))
        write(*arguments)

    monkeypatch.setattr(rewriting, "_write", edit_then_write)
    library.add_tags({"red/0.jpg": ["a"]})
    assert "Another program" in library.embed_keywords().skipped["red/0.jpg"]
    assert Image.open(folder / "red/0.jpg").size == (20, 20)


def test_a_disk_that_fills_up_leaves_the_original_as_it_was(library, folder, monkeypatch):
    def write(path, mode, content, real=rewriting._write):
        real(path, mode, content[: 10 if mode == "ab" else None])
        if mode == "ab":
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(rewriting, "_write", write)
    library.add_tags({"red/0.jpg": ["a"]})
    before, status = judge.digests(folder), (folder / "red/0.jpg").stat()
    with pytest.raises(FolderError, match="No space"):
        library.embed_keywords()
    assert judge.digests(folder) == before and os.path.samestat(
        status, (folder / "red/0.jpg").stat()
    )


def test_an_original_stays_the_same_file_with_all_its_attributes(
    library, folder, no_workers, either_exchange
):
    """Its creation date, Finder tags, streams and access lists all hang on the file itself."""
    (path := folder / "red/0.jpg").chmod(0o640)
    with suppress(AttributeError, OSError):
        os.setxattr(path, "user.xdg.tags", b"Holiday")
    before, attributes = path.stat(), getattr(os, "listxattr", lambda _: [])(path)
    library.add_tags({"red/0.jpg": ["Boat"]})
    assert library.embed_keywords().written == ["red/0.jpg"] and b"Boat" in path.read_bytes()
    after = path.stat()
    assert os.path.samestat(before, after) and before.st_mode == after.st_mode
    assert getattr(os, "listxattr", lambda _: [])(path) == attributes
    assert len(os.listdir(path.parent)) == 12 and library.index().read == 0
