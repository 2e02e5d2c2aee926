import shutil

import numpy as np
import pytest
from PIL import Image

from desktop_cbir import Cancelled, InputError, Library
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue.labels import Evidence
from desktop_cbir.records import SHOWN_CONFIDENCE
from desktop_cbir.tagging import corrected

COLOURS = "red", "green", "blue"


def paths(colour, numbers=range(12)):
    return [f"{colour}/{number}.jpg" for number in numbers]


def teach(library, count=4, colours=COLOURS, name="{}"):
    library.add_tags({p: [name.format(c)] for c in colours for p in paths(c, range(count))})


def suggested(library, path, **options):
    return [each.tag for each in library.suggest([path], **options)[path]]


def test_without_tags_there_is_nothing_to_suggest(library):
    assert library.suggest(["red/0.jpg"]) == {"red/0.jpg": []}
    assert library.review_summary() == []


@pytest.mark.parametrize("count", [1, 4])
def test_each_photo_gets_the_tag_of_its_kind_first(library, count):
    teach(library, count)
    for colour in COLOURS:
        for found in library.suggest(paths(colour, range(4, 12))).values():
            assert len(found) == 3 and found[0].tag == colour
            assert 1 >= found[0].confidence > found[1].confidence >= 0


@pytest.mark.parametrize(("count", "at_least"), [(1, 1), (6, 5)])
def test_one_tag_alone_is_shown_only_where_it_belongs(library, count, at_least):
    teach(library, count, ["red"])
    found = library.suggest(paths("red", range(6, 12)) + paths("green") + paths("blue"))
    shown = [path for path, [only] in found.items() if only.confidence >= SHOWN_CONFIDENCE]
    assert len(shown) >= at_least and all(path.startswith("red") for path in shown)


def test_a_tag_on_every_photo_does_not_disturb_the_others(library):
    teach(library)
    library.add_tags({photo.path: ["Mine"] for photo in library.photos()})
    assert suggested(library, "blue/9.jpg", top=1) == ["blue"]
    assert "Mine" not in suggested(library, "blue/9.jpg")


def test_what_a_photo_has_lost_or_refused_is_not_suggested(library):
    teach(library)
    library.remove_tags({"red/0.jpg": ["red"]})
    library.reject_tags({"red/0.jpg": ["blue"]})
    assert suggested(library, "red/0.jpg") == ["green"]
    assert "red" not in suggested(library, "red/1.jpg")


def test_a_parent_level_is_suggested_only_once_it_is_a_tag_itself(library):
    teach(library, name="Colour|{}")
    assert "Colour" not in suggested(library, "red/9.jpg")
    library.add_tags({"green/11.jpg": ["Colour"]})
    assert "Colour" in suggested(library, "red/9.jpg")
    assert "Colour" not in suggested(library, "red/0.jpg")


def test_a_vocabulary_replaces_the_tags_and_comes_back_as_given(library):
    teach(library, name="Colour|{}")
    words = ["Colour|blue", " RED", "unheard of"]
    assert suggested(library, "red/9.jpg", vocabulary=words) == [" RED", "Colour|blue"]
    assert suggested(library, "red/0.jpg", vocabulary=words) == ["Colour|blue"]
    assert suggested(library, "red/9.jpg", vocabulary=[]) == []
    assert suggested(library, "red/9.jpg", top=0) == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"top": -1}, "negative"), ({"tagger": "x"}, "regions"), ({"vocabulary": ["owl"]}, "siglip")],
)
def test_a_mistake_is_named(library, options, cause):
    with pytest.raises(InputError, match=cause):
        library.suggest(["red/0.jpg"], **options)


def test_blank_tiny_and_unreadable_pictures(library, folder):
    Image.new("RGB", (64, 64)).save(folder / "blank.png")
    Image.new("RGB", (1, 1), "white").save(folder / "tiny.png")
    (folder / "empty.jpg").touch()
    library.index()
    teach(library)
    library.add_tags({"empty.jpg": ["lost"], "blank.png": ["night"]})
    found = library.suggest(["blank.png", "tiny.png", "empty.jpg"], top=9)
    assert [len(each) for each in found.values()] == [3, 4, 0]
    assert all(0 <= each.confidence <= 1 for each in found["blank.png"] + found["tiny.png"])


def test_five_thousand_tags(library, monkeypatch):
    monkeypatch.setattr(corrected, "_MOST_CELLS_KEPT", 36 * 1500)
    taught = [path for colour in COLOURS for path in paths(colour, range(7))]
    library.add_tags({p: [f"{p} {n}" for n in range(240)] for p in taught})
    assert [tag.split("/")[0] for tag in suggested(library, "green/9.jpg")] == ["green"] * 5
    assert len(library.review_summary()) == 5040


def test_tags_learned_in_one_folder_are_suggested_in_the_next(library, folder):
    with Library.open(folder / "green") as greens:
        assert suggested(greens, "9.jpg") == []
        teach(library, colours=["red", "green"])
        assert suggested(greens, "9.jpg") == ["green", "red"]


def test_new_photos_get_suggestions(library, folder):
    teach(library)
    before = library.suggest(["red/9.jpg"])["red/9.jpg"]
    shutil.copy(folder / "red/9.jpg", folder / "copy.jpg")
    library.index()
    assert suggested(library, "copy.jpg") == [each.tag for each in before]


def test_given_evidence_replaces_the_catalogues_tags(library):
    teach(library)
    reds = np.array(library.names.require(paths("red")))
    suggester = library.suggestions.taught_with({"warm": Evidence(reds[:3], reds[:0])})
    assert [each.tag for each in suggester.suggest(reds)[reds[5]]] == ["warm"]


def test_work_cancelled_at_any_point_gives_the_same_answer_later(library, folder):
    teach(library)
    library.reject_tags({"red/8.jpg": ["red"]})
    checks = []
    expected = library.suggest(paths("red"), cancel=lambda: checks.append(None))
    assert len(checks) > 5
    for allowed in range(len(checks)):
        with Library.open(folder) as fresh:
            with pytest.raises(Cancelled):
                fresh.suggest(paths("red"), cancel=iter([False] * allowed + [True]).__next__)
            assert fresh.suggest(paths("red")) == expected


@pytest.mark.parametrize("tagger", ["regions", "largest-regions"])
def test_the_region_tagger_answers_the_same_questions(library, tagger):
    teach(library)
    assert suggested(library, "red/9.jpg", top=1, tagger=tagger) == ["red"]
    assert library.suggest("red/9.jpg", 3, tagger) != library.suggest("red/9.jpg", 3)
    assert "red/9.jpg" in [each.path for each in library.review("red", 8, tagger=tagger)]
    [photo] = library.names.require("red/9.jpg")
    assert "red" in library.suggestions.regions(photo, tagger, Task()).words
