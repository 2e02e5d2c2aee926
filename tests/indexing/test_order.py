"""The most useful photos are indexed first, and a search says how many it has seen."""

import threading

import pytest

from desktop_cbir import Library
from desktop_cbir.base.tasks import Task
from desktop_cbir.descriptors.descriptor import CLASSIC, Descriptor
from desktop_cbir.descriptors.neural.builds import Build
from desktop_cbir.descriptors.profile import CPU, profile_of
from tests import pictures


@pytest.fixture(autouse=True)
def _one_worker(monkeypatch):
    """With a second worker, one that starts late could hold an urgent photo past the stop."""
    for module in "indexer", "runner":
        monkeypatch.setattr(f"desktop_cbir.indexing.{module}.cores", lambda: 1)


def index_some(library, count, meanwhile=lambda done: None):
    """Stop after `count` photos, and return the paths of those that can be searched."""
    stop = threading.Event()

    def watch(progress):
        if progress.stage == "Indexing":
            meanwhile(progress.done)
            if progress.done == count:
                stop.set()

    library.indexing.index(Task(watch, stop))
    return set(library.names.in_order(library.snapshots.current().ids.tolist()))


def test_the_screen_comes_first_and_then_the_open_subfolder(folder):
    with Library.open(folder) as library:
        priority = library.indexing.priority
        priority.subfolder = "green"

        def look(_):
            priority.on_screen = library.names.require("red/9.jpg")

        read = index_some(library, 6, look)
    assert "red/9.jpg" in read
    assert {path[:3] for path in read - {"red/9.jpg"}} == {"gre"}


def test_opening_another_subfolder_changes_the_order_and_leaves_no_photo_out(folder):
    with Library.open(folder) as library:
        priority = library.indexing.priority
        priority.subfolder = "green"

        def browse(done):
            priority.subfolder = "red" if done >= 2 else "green"

        read = index_some(library, 18, browse)
        assert sum(path.startswith("red/") for path in read) == 12
        assert sum(path.startswith("green/") for path in read) < 6
        assert len(index_some(library, 99)) == 36


def test_each_burst_gets_one_shot_before_any_gets_a_second(own, indexed):
    for seed in range(12):
        taken = f"2020:05:01 1{seed // 4}:00:0{seed % 4}"
        pictures.save_with(own / f"{seed:02}.jpg", seed, taken)
    library = indexed()
    library.clear_cache()
    assert index_some(library, 3) == {"00.jpg", "04.jpg", "08.jpg"}


def test_a_search_says_what_share_it_covers_and_does_not_count_a_broken_file(folder):
    (folder / "a.jpg").write_text("not a picture")
    with Library.open(folder) as library:
        read = index_some(library, 10)
        search = library.search(like=min(read))
        assert search.coverage() == len(read) / 36 < 0.5
        library.index()
        assert search.coverage() == 1


@pytest.mark.parametrize("cores", [1, 2, 6, 8, 10, 12, 16, 64])
def test_a_model_uses_every_core_with_at_most_eight_copies(cores, tmp_path):
    workers, threads = Descriptor(profile_of("siglip2"), Build(tmp_path, "int8", CPU)).sharing(
        cores
    )
    assert (workers * threads, workers <= 8) == (cores, True)
    assert CLASSIC.sharing(cores) == (cores, 1)
