"""A round that skips most of a library finds what one that reads it all does."""

from dataclasses import replace

import numpy as np
import pytest

from desktop_cbir.base.arrays import best, unit
from desktop_cbir.base.parts import PartLocations
from desktop_cbir.base.tasks import UNWATCHED
from desktop_cbir.learning.feedback import packed_parts, sifted, space, witnessed, words
from desktop_cbir.learning.feedback import parts as parts_module
from desktop_cbir.learning.feedback.bags import Bags
from desktop_cbir.learning.feedback.cells import Cells, Tree
from desktop_cbir.learning.feedback.cutoff import Outlook
from desktop_cbir.learning.feedback.lesson import Lesson
from desktop_cbir.learning.feedback.marks import Marks
from desktop_cbir.learning.feedback.methods import rank_with
from desktop_cbir.learning.feedback.parts import Parts
from desktop_cbir.records import METHODS

LENGTH, PHOTOS, SIZE, KINDS, WANTED = 192, 8000, 6, 100, 120
RANDOM = np.random.default_rng(0)


def noise(*shape):
    return unit(RANDOM.standard_normal((*shape, LENGTH)).astype(np.float32))


THING = noise()
WHOLES = unit(noise(KINDS)[np.arange(PHOTOS) % KINDS] + noise(PHOTOS))


@pytest.fixture(scope="module")
def stored():
    """The first photos show one thing, among parts of common kinds."""
    bags = unit(noise(KINDS)[RANDOM.integers(KINDS, size=(PHOTOS, SIZE))] + noise(PHOTOS, SIZE))
    bags[np.arange(WANTED), np.arange(WANTED) % SIZE] = unit(THING + noise(WANTED))
    count = PHOTOS * SIZE
    anywhere = PartLocations(np.zeros((count, 4)), np.zeros((count, 2)), np.zeros(count))
    store = packed_parts.pack(bags.reshape(count, LENGTH), anywhere)
    tree = Tree.grown(store, UNWATCHED)
    return store, tree, tree.cells_of(store)


@pytest.fixture(autouse=True)
def _small_budgets(monkeypatch):
    monkeypatch.setattr(parts_module, "MOST_READ_WHOLE", 1000)
    monkeypatch.setattr(space, "DENSE_ROWS", 1000)
    monkeypatch.setattr(space, "CODED_ROWS", 1000)
    monkeypatch.setattr(sifted, "_FEWEST_REFINED", 1500)
    monkeypatch.setattr(witnessed, "_FEWEST_OPENED", 2000)
    monkeypatch.setattr(words, "_MOST_READ", 500)


def parts_of(stored, indexed):
    store, *index = stored
    starts, sizes = np.arange(PHOTOS) * SIZE, np.full(PHOTOS, SIZE)
    return Parts(store, starts, sizes, (lambda: index) if indexed else None)


def lesson(parts, liked=range(5), **more):
    library, rows = space.Space.of(WHOLES), np.array([*liked, *range(1001, 1006)])
    unmarked = ~np.isin(np.arange(PHOTOS), rows)
    marks = Marks(library.take(rows), np.isin(rows, liked), rows, unmarked)
    return Lesson(library, marks, parts and Bags(parts, parts.bags(rows)), **more)


def top(taught, ranking, count, among=True):
    return set(best(np.where(taught.marks.unmarked & among, ranking.scores, -np.inf), count))


@pytest.mark.parametrize("method", METHODS)
def test_the_best_photos_are_those_of_a_full_reading(stored, method):
    quick, full = (lesson(parts_of(stored, indexed)) for indexed in (True, False))
    assert (quick.is_sifted, full.is_sifted) == (True, False)
    ours, exact = (top(each, rank_with(method, *each.prepared), 100) for each in (quick, full))
    assert len(ours & exact) >= 95
    assert max(ours) < WANTED


def test_most_photos_parts_are_never_read(stored, monkeypatch):
    read, multiply = set(), packed_parts.products

    def products(store, slots, direction):
        read.update(slots.tolist())
        return multiply(store, slots, direction)

    monkeypatch.setattr(packed_parts, "products", products)
    rank_with("plfsvm", *lesson(parts_of(stored, True)).prepared)
    assert 0 < len(read) < PHOTOS * SIZE / 2


def test_the_chances_and_the_number_left_are_those_of_a_full_reading(stored):
    found = []
    for taught in (lesson(parts_of(stored, indexed)) for indexed in (True, False)):
        ranking = rank_with("plfsvm", *taught.prepared)
        scores = ranking.scores[taught.marks.unmarked]
        outlook = Outlook(scores, ranking.calibration, 5)
        found.append((outlook.chances(scores), outlook.matches_among(scores).expected))
    assert np.abs(found[0][0] - found[1][0]).max() < 0.15
    assert found[0][1] == pytest.approx(found[1][1], rel=0.15)


@pytest.mark.parametrize("with_parts", [True, False])
def test_the_photos_of_a_filter_are_read_however_low_they_rank(stored, with_parts):
    listed = np.arange(PHOTOS) % 20 == 7
    taught = lesson(parts_of(stored, True) if with_parts else None, range(0, 500, 100))
    direction, exact = taught.joined[1].vectors[0], taught.joined[0].project
    assert taught.is_sifted
    errors = [
        np.abs(replace(taught, listed=each).prepared[0].project(direction) - exact(direction))
        for each in (None, listed)
    ]
    assert errors[1][listed].max() < 1e-5 < 0.02 < errors[0][listed].max()


def test_words_find_a_thing_by_its_cells(stored):
    library = space.Space.of(WHOLES)
    quick, full = (words.word_scores(library, THING, parts_of(stored, i)) for i in (True, False))
    assert (best(quick[0], WANTED) < WANTED).sum() >= WANTED - 2
    assert quick[1].middle == pytest.approx(full[1].middle, abs=0.03)


@pytest.mark.parametrize("seed", range(5))
def test_a_guess_is_a_part_of_its_own_bag_in_the_best_of_its_cells(stored, seed):
    random, (_, tree, numbers) = np.random.default_rng(seed), stored
    starts = random.permutation(PHOTOS)[:900] * SIZE
    sizes, worth = random.integers(1, SIZE + 1, 900), random.random(tree.ends[-1])
    rows, parts, cells = Cells(tree, numbers, starts, sizes).open(worth, 400)
    assert ((starts[rows] <= parts) & (parts < starts[rows] + sizes[rows])).all()
    assert list(numbers[parts]) == list(cells)
    highest = np.array(
        [worth[numbers[s : s + n]].max() for s, n in zip(starts, sizes, strict=True)]
    )
    assert list(worth[cells]) == list(highest[rows])
    assert np.delete(highest, rows).max() < highest[rows].min()


def test_a_choice_of_bags_has_the_guesses_of_its_own_rows(stored):
    parts, rows = parts_of(stored, True), np.arange(PHOTOS)[::-3]
    some = parts.of_rows(rows)
    guesses = some.guesses(parts.cell_fits(packed_parts.rotated(THING)), 200)
    assert set(rows[guesses.rows]) >= set(rows[rows < WANTED])
    assert list(guesses.parts // SIZE) == list(rows[guesses.rows])
