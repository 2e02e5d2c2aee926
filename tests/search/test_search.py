import json
import shutil
from contextlib import closing
from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from PIL import Image

from desktop_cbir.errors import InputError
from desktop_cbir.records import METHODS, Filter
from desktop_cbir.search import Query, open_search, picture_from_file, run_round, start_search
from desktop_cbir.workspace import Workspace

RED = {f"red/{number}.jpg" for number in range(12)}


@pytest.fixture
def workspace(library, folder):
    with closing(Workspace(folder)) as workspace:
        yield workspace


def paths(matches):
    return [match.path for match in matches]


def red_search(workspace, method="plfsvm"):
    search = start_search(workspace, like="red/0.jpg", method=method)
    search.mark(["red/1.jpg", "red/2.jpg"], ["blue/0.jpg", "green/0.jpg"])
    return search


@pytest.mark.parametrize("method", METHODS)
def test_results_list_the_relevant_then_the_unmarked_then_the_irrelevant(workspace, method):
    search = red_search(workspace, method)
    results = search.results(None)
    names, scores = paths(results), [match.score for match in results]
    assert names[0] == "red/0.jpg" and set(names[1:3]) == {"red/1.jpg", "red/2.jpg"}
    assert set(names[-2:]) == {"blue/0.jpg", "green/0.jpg"} and len(set(names)) == 36
    assert np.isfinite(scores).all() and scores == sorted(scores, reverse=True)
    assert all(search.results(limit) == results[:limit] for limit in (0, 2, 7, 35, 99))
    assert set(paths(search.questions(99))) == set(names[3:-2])
    assert set(paths(search.matches())) == RED
    assert search.remaining().low == 0 and search.remaining().high < 9


def test_a_refused_mark_changes_nothing(workspace):
    search = start_search(workspace, like="red/0.jpg")
    before = search.results(None)
    with pytest.raises(InputError, match="both"):
        search.mark(["red/1.jpg", "red/2.jpg"], "red/1.jpg")
    with pytest.raises(InputError, match="Unknown photo"):
        search.mark("red/1.jpg", "nowhere.jpg")
    assert search.results(None) == before and not search.undo()


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"like": "nowhere.jpg"}, "Unknown photo"),
        ({"method": "magic"}, "Unknown method"),
        ({"text": "heron"}, "siglip"),
        ({"tag": "Heron"}, "No photo has the tag"),
    ],
)
def test_a_search_that_cannot_start_says_why(workspace, asked, message):
    with pytest.raises(InputError, match=message):
        start_search(workspace, **asked)


def test_a_later_mark_replaces_an_earlier_one_and_can_be_undone(workspace):
    search = red_search(workspace)
    before = search.results(None)
    search.mark("blue/0.jpg", "red/0.jpg")
    after = search.results(None)
    assert "blue/0.jpg" in paths(after[:3]) and "red/0.jpg" in paths(after[-2:])
    assert search.undo() and search.results(None) == before
    assert search.redo() and search.results(None) == after and not search.redo()


def test_a_search_for_nothing_lists_everything_and_matches_nothing(workspace):
    search = start_search(workspace, text="  ")
    assert (len(search.results(None)), search.matches(), search.remaining()) == (36, [], None)


def test_an_empty_folder_gives_empty_answers(tmp_path):
    with closing(Workspace(tmp_path)) as workspace:
        search = start_search(workspace)
        assert search.results() == search.questions() == search.matches() == []


def test_an_unreadable_file_comes_after_the_other_unmarked_ones(library, folder, workspace):
    (folder / "broken.jpg").write_bytes(b"no picture")
    library.index()
    assert paths(red_search(workspace).results(None))[-3] == "broken.jpg"
    with pytest.raises(InputError, match="Cannot search by broken"):
        start_search(workspace, like="broken.jpg")


def test_an_outside_picture_and_a_crop_of_it_find_their_like(workspace, folder, tmp_path):
    red, blue = (Image.open(folder / colour / "0.jpg") for colour in ("red", "blue"))
    Image.fromarray(np.hstack([red, blue.resize(red.size)])).save(tmp_path / "both.png")
    red.save(tmp_path / "red.png")
    assert start_search(workspace, like=tmp_path / "red.png").results(1)[0].path == "red/0.jpg"
    crop = picture_from_file(workspace, tmp_path / "both.png", (0.5, 0, 1, 1))
    ids, _ = run_round(workspace, Query(pictures=(crop,))).results(1)
    assert ids.tolist() == workspace.require("blue/0.jpg")
    with pytest.raises(InputError, match="rectangle"):
        picture_from_file(workspace, "red/0.jpg", (0.5, 0, 0.5, 1))


def test_a_filter_narrows_results_questions_and_matches(workspace):
    search = start_search(workspace, like="red/0.jpg", where=Filter(folder="blue"))
    search.mark("red/1.jpg", "blue/0.jpg")
    assert {path[:4] for path in paths(search.results(None) + search.questions(30))} == {"blue"}
    assert search.matches() == []


def test_a_tag_teaches_through_the_tags_below_it_and_its_rejections(workspace):
    labels = workspace.catalogue.labels
    labels.add([(p, "Warm|Red") for p in workspace.require(["red/0.jpg", "red/1.jpg"])], "typed")
    labels.reject([(workspace.find("green/0.jpg"), "Warm")])
    found = paths(start_search(workspace, tag="Warm").results(None))
    assert set(found[:12]) == RED and found[-1] == "green/0.jpg"


def test_tagging_the_matches_rejects_the_irrelevant_marks_and_is_one_undo(workspace):
    search, labels = red_search(workspace), workspace.catalogue.labels
    assert search.tag_matches("Red") == 12
    evidence = labels.evidence()["Red"]
    assert set(workspace.paths(evidence.having).values()) == RED
    assert set(workspace.paths(evidence.denied).values()) == {"blue/0.jpg", "green/0.jpg"}
    assert search.undo() and labels.evidence() == {}


def test_a_saved_search_reopens_and_shows_what_is_new(library, folder, workspace, tmp_path):
    red_search(workspace).save("reds")
    Image.open(folder / "red/1.jpg").rotate(180).save(folder / "later.jpg")
    shutil.move(folder / "red/2.jpg", folder / "moved.jpg")
    library.index()
    search = open_search(workspace, "reds")
    assert paths(search.new_matches()) == ["later.jpg"]
    assert "moved.jpg" in paths(search.results(3))
    with pytest.raises(InputError, match="reds"):
        open_search(workspace, "blues")


def test_a_query_survives_json():
    where = Filter("a", ("b",), date(2024, 1, 2), None, True, "c")
    query = Query((1,), (b"\xff",), "é", "T", frozenset({2}), frozenset({3}), "svm", where, 4, 5)
    assert Query.from_json(json.loads(json.dumps(query.to_json()))) == query
    with pytest.raises(InputError, match="damaged"):
        Query.from_json({})


def test_a_round_shows_its_reasoning_and_honours_the_dragged_line(workspace):
    red, blue, other = workspace.require(["red/0.jpg", "blue/0.jpg", "red/5.jpg"])
    query = Query(examples=(red,), irrelevant=frozenset({blue}))
    round = run_round(workspace, query)
    assert round.resembles(other) == [red, blue]
    liked = [label.photo for label in round.pseudo_labels if label.relevant]
    assert liked and set(workspace.paths(liked).values()) <= RED
    assert [run_round(workspace, replace(query, cut=n)).match_count for n in (3, 99)] == [3, 35]
