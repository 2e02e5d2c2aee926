"""Multiple-instance learning on made-up bags, where it is known which part is the thing."""

import numpy as np
import pytest

from desktop_cbir.base.arrays import unit
from desktop_cbir.base.parts import PartLocations
from desktop_cbir.learning.feedback.boxes import inside, matched_spots
from desktop_cbir.learning.feedback.methods import LEARNERS
from desktop_cbir.records import METHODS, Box
from tests.learning.feedback.arrays import channel_of, taught

LENGTH, PHOTOS, WANTED = 128, 300, 20
CORNERS = np.array([(x, y) for y in range(3) for x in range(3)]) / 3
GRID = PartLocations(np.hstack([CORNERS, CORNERS + 1 / 3]), CORNERS + 1 / 6, np.ones(9))


def noise(random, *shape):
    return unit(random.standard_normal((*shape, LENGTH)).astype(np.float32))


def library(seed, in_parts, count=PHOTOS):
    """The first photos share one part, which is part `row % 9`, or else only their wholes."""
    random = np.random.default_rng(seed)
    wholes, bags, thing = noise(random, count), noise(random, count, 9), noise(random)
    rows = np.arange(WANTED)
    if in_parts:
        bags[rows, rows % 9] = unit(thing + 0.7 * noise(random, WANTED))
    else:
        wholes[rows] = unit(thing + 0.7 * noise(random, WANTED))
    grids = PartLocations(*(np.concatenate([each] * count) for each in GRID))
    return channel_of(wholes), channel_of(bags.reshape(-1, LENGTH), [9] * count, grids)


def found(marks, candidates, method="plfsvm"):
    scores = LEARNERS[method](marks, candidates).scores
    return set(np.argsort(np.where(candidates.unmarked, -scores, np.inf))[: WANTED - 5])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("in_parts", [True, False], ids=["a thing", "a scene"])
def test_the_marks_decide_between_a_part_and_the_whole(in_parts, method):
    marks, candidates = taught(library(1, in_parts), range(5), range(100, 105))
    assert len(found(marks, candidates, method) & set(range(5, WANTED))) >= 14
    assert (candidates.features.shares[1] > 0.2) == in_parts  # It starts at 0.05.


@pytest.mark.parametrize("count", [PHOTOS, 2500])
def test_the_shared_part_is_the_witness_and_gives_the_box(count):
    wholes, parts = library(2, True, count)
    marks, candidates = taught([wholes, parts], range(5))
    witnesses, rows = candidates.features.witnesses[1], np.arange(5, WANTED)
    assert found(marks, candidates) == set(rows)
    assert list(witnesses.of(rows) - parts.starts[rows]) == list(rows % 9)
    values = witnesses.values(parts.members(rows))
    boxes = matched_spots(parts, parts.starts[rows], parts.sizes[rows], values).boxes()
    for row, box in zip(rows, boxes, strict=True):
        x, y = GRID.foci[row % 9]
        assert box.left < x < box.right
        assert box.top < y < box.bottom


def test_a_box_is_read_from_the_parts_that_it_covers():
    _, parts = library(4, True)
    likeness = parts.bags(np.array([7]))[0] @ inside(
        parts, parts.members(np.array([7])), Box(0.35, 0.7, 0.6, 0.95)
    )
    assert likeness.argmax() == 7
    assert likeness.max() > 0.99


@pytest.mark.parametrize("seed", range(10))
def test_packed_parts_keep_their_products_and_every_box_lies_in_its_photo(seed):
    random = np.random.default_rng(seed)
    bags, where = [noise(random, size) for size in random.integers(1, 33, 12)], []
    for bag in bags:
        near = random.integers(0, 14, (len(bag), 2))
        boxes = np.hstack([near, random.integers(near + 1, 15)]) / 14
        foci = (random.integers(0, 56, (len(bag), 2)) + 0.5) / 56
        where.append((boxes, foci, random.random(len(bag))))
    locations = PartLocations(*map(np.concatenate, zip(*where, strict=True)))
    parts, direction = channel_of(np.vstack(bags), list(map(len, bags)), locations), noise(random)
    fits = parts.raw_products(parts.codec.rotate(direction), parts.members(np.arange(12)))
    np.testing.assert_allclose(fits, np.vstack(bags) @ direction, atol=0.05)
    for values in fits, np.zeros_like(fits):
        for box in filter(None, matched_spots(parts, parts.starts, parts.sizes, values).boxes()):
            assert 0 <= box.left < box.right <= 1
            assert 0 <= box.top < box.bottom <= 1
