import numpy as np
import pytest

from desktop_cbir import InputError, Library, TagSummary
from desktop_cbir.base.tasks import UNWATCHED
from desktop_cbir.tagging.examples import half_reviewed
from desktop_cbir.tagging.vectors import TaggerVectors
from tests.tagging.test_suggester import COLOURS, paths, teach


def named(candidates):
    return {candidate.path: candidate.confidence for candidate in candidates}


def trains(work):
    stages = []
    work(lambda progress: stages.append(progress.stage))
    return "Learning your tags" in stages


def test_candidates_are_the_undecided_photos_best_first(library):
    teach(library)
    library.reject_tags({"blue/9.jpg": ["red"]})
    found = named(library.review("red"))
    assert len(found) == 36 - 4 - 1
    assert set(list(found)[:8]) == set(paths("red", range(4, 12)))
    assert list(found.values()) == sorted(found.values(), reverse=True)
    assert list(named(library.review("red", 3))) == list(found)[:3]
    with pytest.raises(InputError, match="unheard of"):
        library.review("unheard of")


def test_a_level_stands_for_the_tags_below_it(library):
    teach(library, colours=["red", "green"], name="Apple|{}")
    teach(library, colours=["blue"])
    for _ in "trained", "kept":
        found = list(named(library.review("Apple")))
        assert len(found) == 28 and not any(path.startswith("blue") for path in found[:16])


def test_the_overview_puts_the_most_missing_first(library):
    for colour, count in zip(COLOURS, (12, 4, 8), strict=True):
        teach(library, count, [colour])
    assert library.review_summary() == [
        TagSummary("green", 4, 8, 0),
        TagSummary("blue", 8, 4, 0),
        TagSummary("red", 12, 0, 0),
    ]
    library.settle_review("blue", ["blue/8.jpg"])
    assert library.review_summary()[1] == TagSummary("blue", 9, 3, 0)


def test_rejections_teach_the_next_batch_without_training_and_can_be_undone(library):
    teach(library, colours=["red", "green"], name="apple")
    teach(library, colours=["blue"])
    before = named(library.review("apple"))
    library.reject_tags({path: ["apple"] for path in paths("green", range(4, 9))})
    assert not trains(lambda watch: library.review("apple", progress=watch))
    after = named(library.review("apple"))
    assert after["green/11.jpg"] < before["green/11.jpg"] - 0.2
    assert set(list(after)[:8]) == set(paths("red", range(4, 12)))
    [offered] = library.suggest(["green/11.jpg"], vocabulary=["apple"])["green/11.jpg"]
    assert offered.confidence == pytest.approx(after["green/11.jpg"], abs=1e-3)
    library.undo()
    assert named(library.review("apple")) == before


def test_acceptances_teach_without_training_and_typed_tags_with_it(library):
    teach(library, colours=["red", "blue"])
    before = named(library.review("red"))["green/11.jpg"]
    library.settle_review("red", paths("green", range(4)))
    assert not trains(lambda watch: library.review_summary(progress=watch))
    assert named(library.review("red"))["green/11.jpg"] > 0.5 > before
    library.add_tags({"red/9.jpg": ["red"]})
    assert trains(lambda watch: library.review("red", progress=watch))


def test_a_tag_on_the_wrong_photo_is_doubted(library):
    teach(library, 12)
    library.add_tags({"blue/3.jpg": ["red"]})
    assert list(named(library.doubtful("red"))) == ["blue/3.jpg"]
    assert {s.tag: s.doubtful for s in library.review_summary()} == {
        "red": 1,
        "green": 0,
        "blue": 0,
    }


def test_one_accepted_tag_does_not_say_that_a_photo_lacks_the_rest(library):
    library.add_tags({path: ["red", "warm"] for path in paths("red", range(10))})
    library.settle_review("red", ["red/10.jpg", "red/11.jpg"])
    library.settle_review("warm", ["red/11.jpg"])
    library.settle_review("new", ["blue/0.jpg"])
    photos = np.array(library.names.require([*paths("red"), "blue/0.jpg"]))
    vectors = TaggerVectors(library._catalogue, None, library.snapshots.current(), [])
    assert library.names.in_order(half_reviewed(vectors, photos, UNWATCHED)) == ["red/10.jpg"]


@pytest.mark.parametrize("reviewed", ["Warm|red", "Warm"])
def test_vouching_outlasts_a_restart_and_a_rename_and_striking_removes(library, folder, reviewed):
    teach(library, 12, ["red"], "Warm|{}")
    teach(library, 12, ["green", "blue"])
    library.add_tags({"blue/3.jpg": ["Warm|red"]})
    assert list(named(library.doubtful(reviewed))) == ["blue/3.jpg"]
    library.settle_review(reviewed, right="blue/3.jpg")
    library.rename_tag("Warm", "Hot")
    with Library.open(folder) as later:
        reviewed = reviewed.replace("Warm", "Hot")
        assert later.doubtful(reviewed) == [] and later.tags()["Hot|red"] == 13
        assert not any(each.doubtful for each in later.review_summary())
        later.settle_review(reviewed, wrong="blue/3.jpg")
        assert later.tags()["Hot"] == 12 and "blue/3.jpg" not in named(later.review(reviewed))


@pytest.mark.parametrize("change", ["rename", "delete", "undo after an export"])
def test_a_tag_that_was_withdrawn_counts_as_nothing_when_it_is_used_again(library, change):
    teach(library, 6, ["blue"])
    teach(library, 6, ["red"])
    library.write_sidecars()
    if change == "rename":
        library.rename_tag("red", "Colours|red")
    elif change == "delete":
        library.delete_tag("red")
    else:
        library.undo()
    library.index()
    assert "red" not in library.tags()
    library.add_tags({path: ["red"] for path in paths("red", range(8, 12))})
    assert {match.path for match in library.search(tag="red").results(12)} == set(paths("red"))
    assert set(paths("red", range(6))) <= set(named(library.review("red")))
