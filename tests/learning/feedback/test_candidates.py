"""A round that skips most of a library finds what one that reads it all does."""

from dataclasses import replace

import numpy as np
import pytest

from desktop_cbir import tuning
from desktop_cbir.base.arrays import best, unit
from desktop_cbir.base.parts import PartLocations
from desktop_cbir.base.tasks import UNWATCHED
from desktop_cbir.learning.feedback.calibration import calibrate
from desktop_cbir.learning.feedback.candidates import LastScan
from desktop_cbir.learning.feedback.methods import LEARNERS
from desktop_cbir.learning.feedback.words import TextChannel, fit_words
from desktop_cbir.vectors.channel import Channel
from desktop_cbir.vectors.index import InvertedFile, Quantiser, ShortCodes
from tests.learning.feedback.arrays import channel_of, taught

LENGTH, PHOTOS, SIZE, KINDS, WANTED = 192, 8000, 6, 100, 120
RANDOM = np.random.default_rng(0)


def noise(*shape):
    return unit(RANDOM.standard_normal((*shape, LENGTH)).astype(np.float32))


THING = noise()
WHOLES = channel_of(unit(noise(KINDS)[np.arange(PHOTOS) % KINDS] + noise(PHOTOS)))


@pytest.fixture(scope="module")
def parts():
    """The first photos show one thing, among parts of common kinds."""
    bags = unit(noise(KINDS)[RANDOM.integers(KINDS, size=(PHOTOS, SIZE))] + noise(PHOTOS, SIZE))
    bags[np.arange(WANTED), np.arange(WANTED) % SIZE] = unit(THING + noise(WANTED))
    count = PHOTOS * SIZE
    anywhere = PartLocations(np.zeros((count, 4)), np.zeros((count, 2)), np.zeros(count))
    return channel_of(bags.reshape(count, LENGTH), [SIZE] * PHOTOS, anywhere)


@pytest.fixture(scope="module")
def indexes(parts):
    quantiser = Quantiser.train(parts.store, UNWATCHED)
    cells = quantiser.cells_of(parts.store)
    return ShortCodes(WHOLES), InvertedFile(parts, lambda: (quantiser, cells))


@pytest.fixture
def both_ways(monkeypatch):
    """Returns what a function gives when the library counts as large, and when as small."""

    def run(work):
        for limit in 1000, PHOTOS:
            monkeypatch.setattr(tuning, "LARGE_LIBRARY", limit)
            yield work()

    return lambda work: list(run(work))


@pytest.fixture
def lesson(parts, indexes):
    return lambda: taught([WHOLES, parts], range(5), range(1001, 1006), indexes=indexes)


@pytest.mark.parametrize("method", LEARNERS)
def test_the_best_photos_are_those_of_a_full_reading(lesson, both_ways, method):
    def top():
        marks, candidates = lesson()
        scores = LEARNERS[method](marks, candidates).scores
        return set(best(np.where(candidates.unmarked, scores, -np.inf), 100))

    quick, exact = both_ways(top)
    assert len(quick & exact) >= 95 and max(quick) < WANTED


@pytest.mark.parametrize(("liked", "is_kept"), [(range(8), True), (range(150, 950, 100), False)])
def test_a_shortlist_serves_the_next_round_only_while_it_holds_the_best(
    parts, indexes, monkeypatch, liked, is_kept
):
    monkeypatch.setattr(tuning, "LARGE_LIBRARY", 1000)
    monkeypatch.setattr(tuning, "SHORTLIST", 100)

    def top(liked, last):
        marks, candidates = taught([WHOLES, parts], liked, range(1001, 1006), indexes=indexes)
        candidates = replace(candidates, last=last)
        return set(best(LEARNERS["plfsvm"](marks, candidates).scores, 100))

    top(range(6), last := LastScan())
    first = last.shortlist
    assert len(top(liked, last) & top(liked, LastScan())) >= 99
    assert (last.shortlist is first) == is_kept


def test_most_photos_parts_are_never_read(lesson, both_ways, parts, monkeypatch):
    read, multiply = set(), Channel.raw_products

    def raw_products(channel, direction, numbers):
        read.update(numbers.tolist() * (channel is parts))
        return multiply(channel, direction, numbers)

    def count():
        read.clear()
        LEARNERS["plfsvm"](*lesson())
        return len(read)

    monkeypatch.setattr(Channel, "raw_products", raw_products)
    quick, full = both_ways(count)
    assert 0 < quick < full / 2 and full == PHOTOS * SIZE


def test_the_chances_and_the_number_left_are_those_of_a_full_reading(lesson, both_ways):
    def told():
        marks, candidates = lesson()
        found = calibrate(LEARNERS["plfsvm"](marks, candidates), marks, candidates.unmarked, None)
        rows = candidates.unmarked
        return found.chances(np.flatnonzero(rows)), found.matches_among(rows).expected

    quick, full = both_ways(told)
    assert np.abs(quick[0] - full[0]).max() < 0.15
    assert quick[1] == pytest.approx(full[1], rel=0.15)


@pytest.mark.parametrize("count", [1, 2], ids=["wholes", "with parts"])
def test_the_photos_of_a_filter_are_read_however_low_they_rank(parts, indexes, both_ways, count):
    listed = np.arange(PHOTOS) % 20 == 7

    def errors(mask):
        def products():
            channels, liked = [WHOLES, parts][:count], range(0, 500, 100)
            marks, candidates = taught(channels, liked, indexes=indexes[:count], listed=mask)
            return candidates.scan(marks.vectors[0])[listed]

        return np.abs(np.subtract(*both_ways(products))).max()

    assert errors(listed) < 1e-5 < 0.02 < errors(True)


def test_words_find_a_thing_by_its_cells(parts, indexes, both_ways, monkeypatch):
    monkeypatch.setattr(tuning, "REFINE_FACTOR", 1)
    channels = [TextChannel(WHOLES, indexes[0], 0.5), TextChannel(parts, indexes[1], 1)]
    quick, full = both_ways(
        lambda: fit_words(channels, THING, tuning.REFINE_FACTOR * tuning.LARGE_LIBRARY).values
    )
    assert (best(quick, WANTED) < WANTED).sum() >= WANTED - 2
    assert np.mean(quick != full) > 0.5 and quick.mean() == pytest.approx(full.mean(), abs=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_bags_of_any_size_have_their_best_vector_or_none(seed, monkeypatch):
    random = np.random.default_rng(seed)
    sizes = random.integers(0, 4, 50)
    channel = channel_of(random.normal(size=(sizes.sum(), 16)).astype(np.float32), sizes)
    direction, rows = unit(random.normal(size=16)).astype(np.float32), np.arange(50)
    expected = [max(channel.centre(bag) @ direction, default=0) for bag in channel.bags(rows)]
    numbers, values = channel.best(rows, lambda some: channel.products(direction, some))
    assert values == pytest.approx(expected, abs=0.02) and list(numbers < 0) == list(sizes == 0)
    estimates = ShortCodes(channel).estimate(direction)
    assert estimates == pytest.approx(expected, abs=0.03)
