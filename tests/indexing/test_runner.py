"""Every stage of indexing has the same rule for a worker that crashes."""

import os
from functools import partial
from pathlib import Path

import pytest

from desktop_cbir import Filter
from desktop_cbir.base.tasks import UNWATCHED
from desktop_cbir.indexing import indexer, ocr, reading, regions
from tests import pictures


def crashing(counter, times, work, job):
    """Crash on the first `times` calls, in whichever worker they come."""
    with Path(counter).open("a") as file:
        file.write(".")
    if os.path.getsize(counter) <= times:
        os.abort()
    return work(job)


def reads(job):
    return reading.read(job)


def finds_none(_):
    return b"none"


def says_hello(_):
    return "hello"


def read_photo(library):
    return library.index().problems == {} and library.photos()[0].width > 0


def read_writing(library):
    library.index(writing=True)
    return len(library.photos(Filter(text="hello"))) == 1


def find_regions(library):
    library.index()
    library.suggestions.find_regions(UNWATCHED)
    return not library.suggestions.lacks_regions()


@pytest.mark.parametrize("crashes", [1, 2])
@pytest.mark.parametrize(
    ("module", "name", "work", "run"),
    [
        (indexer, "read", reads, read_photo),
        (ocr, "_read", says_hello, read_writing),
        (regions, "_describe", finds_none, find_regions),
    ],
    ids=["photos", "writing", "regions"],
)
def test_a_crashed_job_is_tried_again_at_once_and_then_by_the_next_run(
    own, indexed, tmp_path, monkeypatch, module, name, work, run, crashes
):
    library = indexed()
    pictures.save(own / "a.jpg")
    monkeypatch.setattr(module, name, partial(crashing, tmp_path / "calls", crashes, work))
    assert run(library) == (crashes == 1)
    assert run(library)
    assert len((tmp_path / "calls").read_text()) == crashes + 1
