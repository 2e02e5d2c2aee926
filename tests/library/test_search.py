import shutil
from datetime import date

import numpy as np
import pytest
from PIL import Image

from desktop_cbir import Box, Crop, Filter, InputError, Library, Mark

METHODS = "plfsvm", "plfsvm-paper", "svm", "rocchio"
RED = {f"red/{number}.jpg" for number in range(12)}


def paths(matches):
    return [match.path for match in matches]


def red_search(library, method="plfsvm"):
    search = library.search(like="red/0.jpg", method=method)
    search.mark(["red/1.jpg", "red/2.jpg"], ["blue/0.jpg", "green/0.jpg"])
    return search


@pytest.mark.parametrize("method", METHODS)
def test_results_list_the_relevant_then_the_unmarked_then_the_irrelevant(library, method):
    search = red_search(library, method)
    results = search.results(None)
    names, scores = paths(results), [match.score for match in results]
    assert names[0] == "red/0.jpg" and set(names[1:3]) == {"red/1.jpg", "red/2.jpg"}
    assert set(names[-2:]) == {"blue/0.jpg", "green/0.jpg"} and len(set(names)) == 36
    assert np.isfinite(scores).all() and scores == sorted(scores, reverse=True)
    assert all(search.results(limit) == results[:limit] for limit in (0, 2, 7, 35, 99))
    assert set(paths(search.questions(99))) == set(names[3:-2])
    assert set(paths(search.matches())) == RED
    assert search.remaining().low == 0 and search.remaining().high < 9


def test_a_refused_mark_changes_nothing(library):
    search = library.search(like="red/0.jpg")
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
def test_a_search_that_cannot_start_says_why(library, asked, message):
    with pytest.raises(InputError, match=message):
        library.search(**asked)


def test_a_later_mark_replaces_an_earlier_one_and_can_be_undone(library):
    search = red_search(library)
    before = search.results(None)
    search.mark("blue/0.jpg", "red/0.jpg")
    after = search.results(None)
    assert "blue/0.jpg" in paths(after[:3]) and "red/0.jpg" in paths(after[-2:])
    assert search.undo() and search.results(None) == before
    assert search.redo() and search.results(None) == after and not search.redo()


def test_a_search_for_nothing_lists_everything_and_matches_nothing(library):
    search = library.search(text="  ")
    assert (len(search.results(None)), search.matches(), search.remaining()) == (36, [], None)


def test_an_empty_folder_gives_empty_answers(tmp_path):
    with Library.open(tmp_path) as library:
        search = library.search()
        assert search.results() == search.questions() == search.matches() == []


def test_an_unreadable_file_comes_after_the_other_unmarked_ones(library, folder):
    (folder / "broken.jpg").write_bytes(b"no picture")
    library.index()
    assert paths(red_search(library).results(None))[-3] == "broken.jpg"
    with pytest.raises(InputError, match="Cannot search by broken"):
        library.search(like="broken.jpg")


def test_an_outside_picture_and_a_crop_of_it_find_their_like(library, folder, tmp_path):
    red, blue = (Image.open(folder / colour / "0.jpg") for colour in ("red", "blue"))
    Image.fromarray(np.hstack([red, blue.resize(red.size)])).save(tmp_path / "both.png")
    red.save(tmp_path / "red.png")
    assert library.search(like=tmp_path / "red.png").results(1)[0].path == "red/0.jpg"
    right_half = Crop(tmp_path / "both.png", Box(0.5, 0, 1, 1))
    assert paths(library.search(like=[right_half]).results(1)) == ["blue/0.jpg"]
    for box in Box(0.5, 0, 0.5, 1), Box(10, 10, 200, 200), Box(0, 0, float("nan"), 1), (0, 1), None:
        with pytest.raises(InputError, match=r"rectangle|box"):
            library.search(like=Crop("red/0.jpg", box))


def test_a_mark_on_a_crop_teaches_that_part_and_is_saved_with_its_box(library, folder):
    red, blue = (Image.open(folder / colour / "0.jpg") for colour in ("red", "blue"))
    Image.fromarray(np.hstack([red, blue])).save(folder / "both.png")
    library.index()
    for box, colour in (Box(0, 0, 0.5, 1), "red"), (Box(0.5, 0, 1, 1), "blue"):
        search = library.search()
        search.mark([Crop("both.png", box)], "green/0.jpg")
        search.save("half")
        again = library.open_search("half")
        assert again.marks() == [Mark("both.png", True, 1, box), Mark("green/0.jpg", False, 1)]
        assert {path.split("/")[0] for path in paths(again.results(8))[1:]} == {colour}


def test_a_filter_narrows_results_questions_and_matches(library):
    search = library.search(like="red/0.jpg", where=Filter(folder="blue"))
    search.mark("red/1.jpg", "blue/0.jpg")
    assert {path[:4] for path in paths(search.results(None) + search.questions(30))} == {"blue"}
    assert search.matches() == []


def test_a_tag_teaches_through_the_tags_below_it_and_its_rejections(library):
    library.add_tags({"red/0.jpg": ["Warm|Red"], "red/1.jpg": ["Warm|Red"]})
    library.reject_tags({"green/0.jpg": ["Warm"]})
    found = paths(library.search(tag="Warm").results(None))
    assert set(found[:12]) == RED and found[-1] == "green/0.jpg"


def test_tagging_the_matches_rejects_the_irrelevant_marks_and_is_one_undo(library):
    search = red_search(library)
    assert search.tag_matches("Red") == 12
    assert {photo.path for photo in library.photos(Filter(tags=["Red"]))} == RED
    undecided = set(paths(library.review("Red")))
    assert len(undecided) == 22 and not undecided & {"blue/0.jpg", "green/0.jpg"}
    assert not library.undo() and search.undo() and library.tags() == {}
    library.add_tags({"red/0.jpg": ["Red"]})
    assert len(library.review("Red")) == 35


def test_a_saved_search_reopens_and_shows_what_is_new(library, folder, tmp_path):
    red_search(library).save("reds")
    Image.open(folder / "red/1.jpg").rotate(180).save(folder / "later.jpg")
    shutil.move(folder / "red/2.jpg", folder / "moved.jpg")
    library.index()
    search = library.open_search("reds")
    assert paths(search.new_matches()) == ["later.jpg"]
    assert "moved.jpg" in paths(search.results(3))
    with pytest.raises(InputError, match="reds"):
        library.open_search("blues")


def test_a_saved_search_keeps_all_that_was_said_and_its_round(library, tmp_path):
    where = Filter("red", ("b",), date(2001, 1, 2), None, False, "1")
    library.add_tags({path: ["b"] for path in RED})
    crop = Crop("blue/0.jpg", Box(0, 0, 0.5, 0.5))
    search = library.search([crop, "red/0.jpg"], method="svm", where=where)
    for number in 1, 2, 3:
        search.mark(f"red/{number}.jpg", f"green/{number}.jpg")
    search.cut(2)
    search.save("all of it")
    again = library.open_search("all of it")
    assert (again.round, again.marks()) == (3, search.marks())
    assert again.results(None) == search.results(None) and len(again.results(None)) == 3
    assert len(again.matches()) == 2
    assert [again.curve(round=n).marks for n in (1, 2, 3)] == [2, 4, 6]


def test_two_writers_of_one_saved_search_keep_each_others_marks(library):
    red_search(library).save("reds")
    one, other = library.open_search("reds"), library.open_search("reds")
    one.mark("red/5.jpg")
    other.mark(irrelevant="blue/5.jpg")
    other.unmark("red/1.jpg")
    one.save("reds")
    other.save("reds")
    marked = set(paths(library.open_search("reds").marks()))
    assert marked == {"red/2.jpg", "red/5.jpg", "blue/0.jpg", "blue/5.jpg", "green/0.jpg"}
    one.save("a copy")
    library.delete_search("reds")
    assert library.saved_searches() == ["a copy"]
    assert library.step_back() and set(paths(library.open_search("reds").marks())) == marked


def test_a_round_shows_its_reasoning(library):
    search = library.search(like="red/0.jpg")
    search.mark(irrelevant="blue/0.jpg")
    assert search.resembling("red/5.jpg") == ["red/0.jpg", "blue/0.jpg"]
    labels = search.pseudo_labels()
    assert set() < {label.path for label in labels if label.relevant} <= RED
    assert all(0 <= label.membership <= 1 for label in labels)


def test_the_line_holds_until_the_next_mark_and_counting_changes_nothing(library):
    search = red_search(library)
    assert search.matches(count=20) == search.results(20) and len(search.matches()) == 12
    search.cut(99)
    assert len(search.matches()) == 34
    search.cut(5)
    assert search.matches() == search.results(5) and search.remaining().expected > 3
    assert search.tag_matches("Five") == 5
    search.cut(None)
    assert len(search.matches()) == 12
    assert search.undo() and len(search.matches()) == 5
    search.mark("red/3.jpg")
    assert len(search.matches()) == 12


def test_clearing_a_mark_is_as_if_it_was_never_made(library):
    search = red_search(library)
    before = search.results(None)
    search.mark("blue/7.jpg")
    search.unmark("blue/7.jpg")
    assert (search.results(None), search.round) == (before, 1)
    assert "blue/7.jpg" in paths(search.questions(None))


def test_refining_keeps_the_marks_and_a_refusal_keeps_the_search(library):
    search = red_search(library)
    search.refine(method="rocchio")
    with pytest.raises(InputError, match="siglip"):
        search.refine(text="heron")
    assert search.results(None) == red_search(library, "rocchio").results(None)


@pytest.mark.parametrize("asked", [{"where": Filter(untagged=True)}, {"tag": "Red"}])
def test_a_search_that_depends_on_tags_agrees_with_a_new_one(library, asked):
    library.add_tags({"red/1.jpg": ["Red"]})
    search = library.search(like="red/0.jpg", **asked)
    before = search.results(None)
    library.add_tags({"red/7.jpg": ["Red"], "red/8.jpg": ["Red"]})
    assert before != search.results(None) == library.search("red/0.jpg", **asked).results(None)


def test_a_curve_is_measured_against_a_truth_and_else_estimated(library):
    search = library.search(like="red/0.jpg")
    assert library.search().curve() is None
    assert search.curve().estimated and search.curve().marks == 0
    search.mark(["red/1.jpg", "red/2.jpg", "red/3.jpg"], ["blue/0.jpg", "blue/1.jpg"])
    measured = search.curve(Filter(folder="red"))
    assert not measured.estimated and len(measured.recall) == 11 and min(measured.precision) == 1
    assert search.curve(RED, method="rocchio") == measured
    expected = search.curve()
    assert expected.estimated and expected.marks == 5 and min(expected.precision[:40]) > 0.9
    assert all(
        map(lambda *p: p == tuple(sorted(p)), expected.low, expected.precision, expected.high)
    )
