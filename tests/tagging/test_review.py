import numpy as np
import pytest

from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.catalogue.labels import ACCEPTED
from desktop_cbir.tagging import Suggester, TagSummary
from desktop_cbir.tagging.examples import half_reviewed
from desktop_cbir.tagging.vectors import TaggerVectors
from tests.tagging.test_suggester import COLOURS, paths, teach


@pytest.fixture
def suggester(library):
    return Suggester(library.workspace)


def named(library, found):
    names = library.workspace.paths(found[0])
    return {names[photo]: chance for photo, chance in zip(*found, strict=True)}


def accept(library, tag, some):
    pairs = [(photo, tag) for photo in library.workspace.require(some)]
    return library.workspace.catalogue.labels.add(pairs, ACCEPTED)


def trains(work):
    stages = []
    work(Task(lambda progress: stages.append(progress.stage)))
    return "Learning your tags" in stages


def test_candidates_are_the_undecided_photos_best_first(library, suggester):
    teach(library)
    library.reject_tags({"blue/9.jpg": ["red"]})
    found = named(library, suggester.candidates("red"))
    assert len(found) == 36 - 4 - 1
    assert set(list(found)[:8]) == set(paths("red", range(4, 12)))
    assert list(found.values()) == sorted(found.values(), reverse=True)
    assert (
        len(suggester.candidates("unheard of")[0]) == len(suggester.doubtful("unheard of")[0]) == 0
    )


def test_a_level_stands_for_the_tags_below_it(library, suggester):
    teach(library, colours=["red", "green"], name="Apple|{}")
    teach(library, colours=["blue"])
    for _ in "trained", "kept":
        found = list(named(library, suggester.candidates("Apple")))
        assert len(found) == 28 and not any(path.startswith("blue") for path in found[:16])


def test_the_overview_puts_the_most_missing_first(library, suggester):
    for colour, count in zip(COLOURS, (12, 4, 8), strict=True):
        teach(library, count, [colour])
    assert suggester.overview() == [
        TagSummary("green", 4, 8, 0),
        TagSummary("blue", 8, 4, 0),
        TagSummary("red", 12, 0, 0),
    ]
    accept(library, "blue", ["blue/8.jpg"])
    assert suggester.overview()[1] == TagSummary("blue", 9, 3, 0)


def test_rejections_teach_the_next_batch_without_training_and_can_be_undone(library, suggester):
    teach(library, colours=["red", "green"], name="apple")
    teach(library, colours=["blue"])
    before = named(library, suggester.candidates("apple"))
    library.reject_tags({path: ["apple"] for path in paths("green", range(4, 9))})
    assert not trains(lambda task: suggester.candidates("apple", task=task))
    after = named(library, suggester.candidates("apple"))
    assert after["green/11.jpg"] < before["green/11.jpg"] - 0.2
    assert set(list(after)[:8]) == set(paths("red", range(4, 12)))
    [offered] = library.suggest(["green/11.jpg"], vocabulary=["apple"])["green/11.jpg"]
    assert offered.confidence == pytest.approx(after["green/11.jpg"], abs=1e-3)
    library.undo()
    assert named(library, suggester.candidates("apple")) == before


def test_acceptances_teach_without_training_and_typed_tags_with_it(library, suggester):
    teach(library, colours=["red", "blue"])
    before = named(library, suggester.candidates("red"))["green/11.jpg"]
    accept(library, "red", paths("green", range(4)))
    assert not trains(lambda task: suggester.overview(task=task))
    assert named(library, suggester.candidates("red"))["green/11.jpg"] > 0.5 > before
    library.add_tags({"red/9.jpg": ["red"]})
    assert trains(lambda task: suggester.candidates("red", task=task))


def test_a_tag_on_the_wrong_photo_is_doubted(library, suggester):
    teach(library, 12)
    library.add_tags({"blue/3.jpg": ["red"]})
    assert list(named(library, suggester.doubtful("red"))) == ["blue/3.jpg"]
    assert {s.tag: s.doubtful for s in suggester.overview()} == {"red": 1, "green": 0, "blue": 0}


def test_one_accepted_tag_does_not_say_that_a_photo_lacks_the_rest(library):
    library.add_tags({path: ["red", "warm"] for path in paths("red", range(10))})
    accept(library, "red", ["red/10.jpg", "red/11.jpg"])
    accept(library, "warm", ["red/11.jpg"])
    accept(library, "new", ["blue/0.jpg"])
    workspace = library.workspace
    photos = np.array(workspace.require([*paths("red"), "blue/0.jpg"]))
    left_out = half_reviewed(TaggerVectors(workspace), photos, UNWATCHED)
    assert left_out.tolist() == workspace.require("red/10.jpg")
