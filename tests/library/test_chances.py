"""Every result has a chance, and the set, the number left and the doubts follow from it."""

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_sample_image

from desktop_cbir import InputError
from desktop_cbir.cli import run
from desktop_cbir.learning.annotation.mislabelled import strangers
from desktop_cbir.learning.annotation.prevalence import shifts
from desktop_cbir.records import METHODS, Subject
from desktop_cbir.tagging.review import sure_subjects


def paths(colour, numbers):
    return [f"{colour}/{number}.jpg" for number in numbers]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("marks", [0, 1, 4])
def test_chances_fall_down_the_results_and_add_up_to_what_is_left(library, method, marks):
    search = library.search(like="red/0.jpg", method=method)
    search.mark(paths("red", range(1, marks + 1)), paths("blue", range(marks)))
    chances = [match.chance for match in search.results(None)]
    assert chances == sorted(chances, reverse=True)
    assert chances[: marks + 1] == [1] * (marks + 1)
    assert 0 <= chances[-1] <= (0 if marks else 0.1)
    count, left = len(search.matches()), search.remaining()
    assert chances[count - 1] > 0.25
    assert left.low <= left.expected <= left.high
    assert left.expected == pytest.approx(sum(chances[count:]), abs=0.7)
    by_path = {match.path: match.chance for match in search.results(None)}
    assert all(match.chance == by_path[match.path] for match in search.questions())


def test_a_slip_is_doubted_and_right_marks_are_not(library, capsys):
    search = library.search(like="red/0.jpg")
    search.mark(paths("red", range(1, 7)), paths("blue", range(5)) + paths("green", range(5)))
    assert search.doubted_marks() == []
    search.mark("blue/9.jpg", "red/9.jpg")
    assert set(search.doubted_marks()) == {"blue/9.jpg", "red/9.jpg"}
    search.save("reds")
    assert not run(["search", str(library.names.folder), "--saved", "reds", "--doubted"])
    assert capsys.readouterr().out.split() == search.doubted_marks()


@pytest.mark.parametrize("word", ["giraffe", "submarine"])
def test_nothing_is_found_for_an_absent_thing_even_after_noes(scenes, word):
    search = scenes.search(text=word)
    for _ in range(2):
        assert search.matches() == []
        assert len(search.results(None)) == 12
        assert search.results(1)[0].chance < 0.3
        assert search.tag_matches(word) == 0
        search.mark(irrelevant=[match.path for match in search.questions(3)])


def test_yeses_alone_push_out_nothing_that_the_words_plainly_name(scenes):
    search = scenes.search(text="cat")
    named = {match.path for match in search.matches()}
    assert named == {f"cat {number}.jpg" for number in range(4)}
    for path in sorted(named)[:3]:
        search.mark(path)
        assert {match.path for match in search.matches()} >= named


def test_the_subjects_of_an_untagged_folder_can_be_reviewed(scenes):
    found = {word.rpartition("|")[2]: (word, some) for word, some in scenes.subjects().items()}
    word, rockets = found["Rocket"]
    assert set(rockets) == {"empty 1.jpg", "cat 1.jpg", "cup 1.jpg"}
    assert [each.path for each in scenes.review(word, 3)] == rockets
    scenes.settle_review(word, rockets)
    assert word not in scenes.subjects()


def test_subjects_need_a_model_of_words(library):
    with pytest.raises(InputError, match="siglip2"):
        library.subjects()


def test_one_stranger_among_a_tags_photos_stands_out():
    random = np.random.default_rng(0)
    vectors, confidences = random.normal(size=(25, 64)), np.linspace(0.99, 0.9, 25)
    assert not strangers(vectors[:24], confidences[:24]).any()
    vectors[24] += 0.8
    assert np.flatnonzero(strangers(vectors, confidences)).tolist() == [24]
    fits = np.r_[random.normal(12, 1, 23), 2]
    assert np.flatnonzero(strangers(vectors[:24], confidences[:24], fits)).tolist() == [23]
    assert not strangers(np.ones((25, 64)), confidences).any()


def test_confidence_falls_only_where_the_library_cannot_hold_so_many():
    own = np.linspace(0.9, 0.99, 12)[1:-1]
    right = np.r_[np.linspace(0.9, 0.99, 100), np.full(900, 0.001)]
    with_look_alikes = np.r_[right[:100], np.full(900, 0.6)]
    assert shifts(right[:, None], [own], 1)[0] > -0.3
    assert shifts(with_look_alikes[:, None], [own], 1)[0] < -1


def test_a_word_that_narrows_down_another_must_be_sure_of_most_of_its_photos():
    likely = {
        "Snowdrop": (np.arange(21), np.linspace(0.95, 0.5, 21)),
        "Rose": (np.arange(30, 60), np.linspace(0.99, 0.85, 30)),
        "Flower": (np.arange(120), np.linspace(0.99, 0.5, 120)),
        "Cat": (np.arange(200, 210), np.linspace(0.85, 0.5, 10)),
        "Eel": (np.array([300]), np.array([0.6])),
    }
    likely = {w: (Subject(ids.tolist(), len(ids)), sure) for w, (ids, sure) in likely.items()}
    assert list(sure_subjects(likely)) == ["Flower", "Rose", "Cat"]


def test_a_flower_of_any_kind_counts_as_a_flower(siglip2, own, indexed):

    Image.fromarray(load_sample_image("flower.jpg")).save(own / "one.jpg")
    library = indexed("siglip2")
    words = {word.rpartition("|")[2] for word in library.subjects()}
    assert "Flower" in words and "Snowdrop" not in words
