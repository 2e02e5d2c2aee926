"""Every stage of indexing has the same rule for a worker that crashes."""

import os
from functools import partial
from pathlib import Path

import pytest

from desktop_cbir import Filter
from desktop_cbir.base.tasks import UNWATCHED
from desktop_cbir.indexing import indexer, ocr, reading, regions, runner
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


def decodes(job):
    if job == 3:
        os.abort()
    return None if job == 4 else os.getpid()


def infers(decoder):
    return decoder, os.getpid()


@pytest.mark.parametrize("copies", [1, 3])
def test_spare_cores_decode_for_the_workers_that_hold_a_model(monkeypatch, copies):
    monkeypatch.setattr(runner, "cores", lambda: 3)
    stored = {}
    stage = runner.Stage("Indexing", int, decodes, stored.update, lambda *_: "lost", copies, infers)
    runner.run_stage(stage, range(1, 13), UNWATCHED)
    assert stored.pop(3) == "lost" and sorted(stored) == [1, 2, *range(5, 13)]
    decoders, holders = map(set, zip(*stored.values(), strict=True))
    if copies == 1:
        assert len(holders) == 1 and len(decoders) > 1 and decoders.isdisjoint(holders)
    else:
        assert all(decoder == holder for decoder, holder in stored.values())
