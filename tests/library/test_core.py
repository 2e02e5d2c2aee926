"""What holds across the whole library: the journal, plain refusals, and who pays for a change."""

import io
import json
import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime

import numpy as np
import psutil
import pytest

from desktop_cbir import Filter, InputError, Library, cli
from desktop_cbir.indexing import indexer, reading
from tests import judge, pictures


def test_the_journal_outlives_the_object_whose_own_undo_keeps_its_reach(library, folder):
    library.add_tags({"red/0.jpg": ["a"]})
    library.rename_tag("a", "b")
    with Library.open(folder) as later, Library.open(folder / "blue") as other:
        assert not later.undo() and not other.step_back()
        assert later.step_back() and later.tags() == {"a": 1}
        steps = [(step.label, step.undone) for step in later.history()]
        assert steps == [("Add Tag", False), ("Rename Tag", True)]
        assert library.undo() and later.tags() == {} and not library.undo()
        assert later.step_forward() and later.step_forward() and not later.step_forward()
        assert later.tags() == {"b": 1}


def test_a_new_step_ends_the_redo_and_an_undo_leaves_newer_work_standing(library, folder):
    library.add_tags({"red/0.jpg": ["a"], "red/1.jpg": ["a"]})
    with Library.open(folder / "red") as other:
        other.remove_tags({"1.jpg": ["a"]})
        other.settle_review("a", right="1.jpg")
    assert library.step_back() and judge.tags(library) == {"red/1.jpg": {"a"}}
    library.add_tags({"red/2.jpg": ["c"]})
    assert not library.step_forward() and len(library.history()) == 1


def test_old_steps_are_forgotten(library, monkeypatch):
    monkeypatch.setattr("desktop_cbir.catalogue.journal._STEPS_KEPT", 2)
    for kept_for, expected in (1000, 4), (-1, 2):
        monkeypatch.setattr("desktop_cbir.catalogue.journal._SECONDS_KEPT", kept_for)
        for number in range(4):
            library.add_tags({"red/0.jpg": [f"{kept_for} {number}"]})
        assert len(library.history()) == expected


def test_the_windows_search_can_be_driven_by_a_script(library, folder):
    search = library.current_search()
    search.mark("red/0.jpg", "blue/0.jpg")
    search.save("reds")
    search.mark("red/1.jpg")
    with Library.open(folder) as later:
        assert later.current_search().marks() == later.open_search("reds").marks() == search.marks()
        assert not later.current_search().undo()
    assert search.round == 2 and search.undo() and len(search.marks()) == 2


JUNK = [
    lambda library: library.suggest(top=2.5),
    lambda library: library.suggest(top="5"),
    lambda library: library.suggest(vocabulary=5),
    lambda library: library.suggest(tagger=["auto"]),
    lambda library: library.photos(where="red"),
    lambda library: library.photos(Filter(since="last week")),
    lambda library: library.photos(Filter(until=2024)),
    lambda library: library.photos(Filter(tags=[1])),
    lambda library: library.photos(Filter(folder=3)),
    lambda library: library.photos(Filter(name=b"x")),
    lambda library: library.search(like=5),
    lambda library: library.search(text=5),
    lambda library: library.search().results(float("nan")),
    lambda library: library.search().cut(-1),
    lambda library: library.search().mark(7),
    lambda library: library.search().save(None),
    lambda library: library.search().curve(round=3),
    lambda library: library.search().curve(method="magic"),
    lambda library: library.search().tag_matches(None),
    lambda library: library.open_search(3),
    lambda library: library.add_tags({"red/0.jpg": None}),
    lambda library: library.import_tags(None),
    lambda library: library.export(None),
    lambda library: library.export("x.csv", threshold=50),
    lambda library: library.export(io.StringIO(), "copies"),
    lambda library: library.index(progress=True),
    lambda library: library.attach_tags(3, None),
    lambda library: library.review(None),
    lambda _: Library.open(None),
]


def test_an_argument_that_means_nothing_is_refused_in_plain_words(library):
    for call in JUNK:
        with pytest.raises(InputError):
            call(library)


def test_an_argument_with_an_obvious_meaning_has_it(library):
    search = library.search(like="red/0.jpg")
    assert len(search.questions(None)) == 35 and search.results(3.0) == search.results(np.int8(3))
    for day, count in ("2001-01-01", 36), (datetime(2001, 1, 1, 12), 36), ("2999-01-01", 0):
        assert len(library.photos(Filter(since=day))) == count
    library.search(where=Filter(since="2001-01-01", tags="a")).save("dated")


def test_short_threads_leave_no_open_files(library):
    def work():
        library.add_tags({"red/0.jpg": [threading.current_thread().name]})
        library.search(like="red/0.jpg").results()

    work()
    before = len(psutil.Process().open_files())
    for _ in range(100):
        (thread := threading.Thread(target=work)).start()
        thread.join()
    assert len(psutil.Process().open_files()) <= before and len(library.tags()) == 101


def test_a_search_sees_all_of_the_vectors_or_none_while_the_cache_is_cleared(library):
    whole, stop = (
        library.search(like="red/0.jpg", method="rocchio").results(None),
        threading.Event(),
    )
    unranked = [match.path for match in library.photos() if match.path != "red/0.jpg"]

    def search():
        while not stop.is_set():
            found = library.search(like="red/0.jpg", method="rocchio").results(None)
            assert found == whole or [match.path for match in found[1:]] == unranked

    with ThreadPoolExecutor(2) as threads:
        searches = [threads.submit(search) for _ in range(2)]
        try:
            library.clear_cache(everything=True)
        finally:
            stop.set()
        assert [each.result() for each in searches] == [None, None]


def test_a_change_in_one_folder_costs_nothing_in_another(library, folder):
    with Library.open(folder / "red") as red, Library.open(folder / "blue") as blue:
        before = red.snapshots.current(), red.browser.revisions()
        whole = library.snapshots.current()
        pictures.save(folder / "blue/new.jpg", "blue", 70)
        blue.index()
        blue.add_tags({"new.jpg": ["a"]})
        blue.search(like="new.jpg").save("new")
        assert (red.snapshots.current(), red.browser.revisions()) == before
        assert len(library.snapshots.current().ids) == len(whole.ids) + 1


def test_a_new_version_of_a_stage_runs_alone(library, folder, monkeypatch):
    judge.write(folder / "red/0.jpg", "-DateTimeOriginal=2020:01:01 10:00:00")
    library.index()
    library._catalogue.database.rows("UPDATE photos SET taken = NULL")
    newer = [replace(s, version=s.version + (s == reading.FACTS)) for s in reading.FILE_STEPS]
    monkeypatch.setattr(indexer, "FILE_STEPS", newer)
    assert library.index().read == 0
    assert [photo.path for photo in library.photos() if photo.taken] == ["red/0.jpg"]


def test_a_bag_keeps_its_rows_through_a_clearing(library, folder):
    rows, store = np.arange(36, dtype=np.int8).reshape(3, 12), library._catalogue.cache.vectors
    store.add("parts", {1: rows[:1], 2: rows, 3: rows[2:]})
    library._catalogue.cache.clear(np.array([1]))
    _, kept, _, starts, sizes, _ = store.open_bags("parts", np.array([1, 2, 3]))
    assert (starts.tolist(), sizes.tolist()) == ([-1, 0, 3], [0, 3, 1])
    np.testing.assert_array_equal(kept, rows[[0, 1, 2, 2]])


def test_one_threshold_serves_python_and_the_command(library, folder, capsys):
    library.add_tags({f"{c}/{n}.jpg": [c] for c in ("red", "blue") for n in range(4)})
    for options, count in ({}, 2), ({"threshold": 0.5}, 1):
        library.export(text := io.StringIO(), "json", "red/9.jpg", suggestions=5, **options)
        assert len(json.loads(text.getvalue())[0]["suggestions"]) == count
        flags = [f"--{name}={value}" for name, value in options.items()]
        cli.run(["export", str(folder), "red/9.jpg", "--format=json", "--suggestions=5", *flags])
        assert json.loads(capsys.readouterr().out) == json.loads(text.getvalue())


def test_duplicates_and_stacks_are_listed_and_a_stack_can_be_one_photo(library, folder):
    shutil.copy(folder / "red/0.jpg", folder / "copy.jpg")
    pictures.save_raw(folder / "blue/3.dng")
    library.index()
    assert library.duplicates() == [["copy.jpg", "red/0.jpg"]]
    assert library.stacks() == [["blue/3.jpg", "blue/3.dng"]]
    library.add_tags({"blue/3.jpg": ["alone"]})
    with Library.open(folder, stacked=True) as stacked:
        assert len(stacked.photos()) == len(library.photos()) - 1
        stacked.add_tags({"blue/3.jpg": ["both"]})
        assert len(stacked.write_sidecars("blue/3.jpg").written) == 2
    assert library.tags() == {"alone": 1, "both": 2}


def test_watching_reports_each_change_until_it_is_cancelled(library, folder):
    stop, counts = threading.Event(), []
    for report in library.watch(cancel=stop):
        counts.append(report.photos)
        if len(counts) == 1:
            pictures.save(folder / "later/new.jpg", seed=70)
        elif len(counts) == 2:
            os.remove(folder / "red/0.jpg")
        else:
            stop.set()
    assert counts == [36, 37, 36]
