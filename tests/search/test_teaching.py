"""The marks decide what counts, and the search says how sure it is."""

import numpy as np
import pytest

from desktop_cbir import Remaining
from desktop_cbir.base.arrays import unit
from desktop_cbir.learning.feedback.calibration import calibrate
from desktop_cbir.learning.feedback.plfsvm import plfsvm
from tests.learning.feedback.arrays import channel_of, taught


def answer(search, prefix, count=6):
    asked = [match.path for match in search.questions(count)]
    liked = [path for path in asked if path.startswith(prefix)]
    search.mark(liked, [path for path in asked if path not in liked])


def kinds(sizes, seed=0):
    """Return vectors in groups of these sizes, and each group's centre is random."""
    random, of_kind = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    vectors = random.normal(size=(len(sizes), 64))[of_kind]
    return unit(vectors + 0.7 * random.normal(size=vectors.shape)).astype(np.float32)


def test_words_give_way_to_marks_that_contradict_them(dots):
    search = dots.search(text="red")
    search.mark([f"blue {n}.png" for n in (1, 7, 13, 19)], [f"red {n}.png" for n in (0, 6)])
    assert {match.path.split()[0] for match in search.results(8)} == {"blue"}
    assert {match.path.split()[0] for match in search.matches()} == {"blue"}


def test_words_keep_their_say_beside_marks_that_agree(dots):
    search = dots.search(text="red")
    search.mark(["red 0.png", "red 6.png"], ["plain 2.png"])
    assert {match.path for match in search.results(8)} == {f"red {n}.png" for n in range(0, 48, 6)}
    assert search.results(3)[2].box


@pytest.mark.parametrize("telling", [0, 1])
def test_the_channel_in_which_the_marks_stand_out_counts_most(telling):
    channels = [channel_of(kinds([1] * 400, seed=1))] * 2
    channels[telling] = channel_of(kinds([20] * 20))
    assert taught(channels, [0])[1].features.shares == [0.5, 0.5]
    assert taught(channels, range(6), [50, 90])[1].features.shares[telling] > 0.8


@pytest.mark.parametrize(("size", "fewest", "most"), [(6, 1, 10), (90, 60, 100)])
def test_pseudo_labels_follow_the_size_of_the_target(size, fewest, most):
    library = channel_of(kinds([size] + [30] * 40))
    ranking = plfsvm(*taught([library], range(5), range(100, 1000, 100)))
    assert fewest <= ranking.pseudo_labels.relevant.sum() <= most


def test_one_example_may_mean_this_dog_or_any_dog():
    vectors, dogs = kinds([4] * 15 + [60] * 10), np.arange(660) < 60
    vectors[dogs] = unit(vectors[dogs] + 1.5 * kinds([1], seed=2))
    marks, candidates = taught([channel_of(vectors)], [0])
    found = calibrate(plfsvm(marks, candidates), marks, candidates.unmarked, None)
    matches = found.likely & candidates.unmarked
    told = found.mistakes_among(matches)
    assert matches[1:4].all() and not found.is_sure_of(candidates.unmarked)
    assert told.low < 0.1 * matches.sum() and matches[4:].sum() <= told.high


def test_mistaken_follows_the_line_and_counts_no_mark_as_wrong(library):
    search = library.search(like="red/0.jpg")
    answer(search, "red", 12), answer(search, "red", 8)
    assert search.mistaken().high <= 2
    search.cut(1)
    assert search.mistaken() == Remaining(0, 0, 0)
    search.cut(20)
    told = search.mistaken()
    assert told.low <= told.expected <= told.high and 4 <= told.low <= 8 <= told.high


def test_it_is_done_once_nothing_is_in_doubt_and_still_gives_questions(library):
    search = library.search(like="red/0.jpg")
    assert not search.done()
    for _ in range(4):
        answer(search, "red")
    assert search.done() and len(search.questions(5)) == 5
    assert {match.path for match in search.matches()} == {f"red/{n}.jpg" for n in range(12)}


def test_noes_alone_never_end_a_search(library):
    (search := library.search()).mark(irrelevant=["blue/0.jpg", "green/0.jpg"])
    assert not search.done() and search.mistaken() == Remaining(0, 0, 0)


def test_a_few_noes_do_not_end_a_search(dots):
    (search := dots.search(like="red 0.png")).mark(irrelevant=[f"plain {n}.png" for n in (2, 3, 4)])
    assert not search.done()
