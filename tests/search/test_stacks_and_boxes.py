"""One rule for stacks, and one for boxes, whoever asks."""

import pytest

from desktop_cbir import Box, Crop, Filter
from tests import pictures


@pytest.fixture
def pairs(own, indexed, no_workers):
    """Each of 24 shots is a picture and an edit of it, which stack."""
    for seed in range(24):
        colour, taken = ("red", "blue")[seed % 2], f"2020:05:01 10:{seed:02}:00"
        for name, quality in (f"{colour}{seed}.jpg", 95), (f"{colour}{seed}-edited.jpg", 70):
            pictures.save_with(own / name, seed, taken, colour=colour, quality=quality)
    library = indexed(stacked=True)
    assert len(library.stacks()) == 24
    return library


def paths(matches):
    return [match.path for match in matches]


def test_a_stack_is_listed_asked_about_and_counted_once(pairs):
    behind = dict(pairs.stacks())
    example = min(cover for cover in behind if cover.startswith("red"))
    search = pairs.search(like=behind[example])
    assert paths(search.results(1)) == [example]
    assert sorted(paths(search.results(None))) == sorted(behind)
    assert set(paths(search.questions(None))) == behind.keys() - {example}
    assert {label.path for label in search.pseudo_labels()} <= behind.keys()
    search.cut(1)
    left = search.remaining()
    assert left.expected == pytest.approx(sum(m.chance for m in search.results(None)[1:]), abs=1)
    assert left.high <= 23


def test_a_mark_a_tag_or_a_filter_on_any_file_holds_for_its_stack(pairs, own, indexed):
    (cover, hidden), (other, its_hidden) = pairs.stacks()[:2]
    search = pairs.search()
    search.mark(cover)
    search.mark(irrelevant=hidden)
    assert [(mark.path, mark.relevant) for mark in search.marks()] == [(cover, False)]
    search.unmark(hidden)
    assert search.marks() == []
    flat = indexed()
    flat.add_tags({its_hidden: ["Kept"]})
    assert pairs.search(tag="Kept").matches()[0].path == other
    assert paths(pairs.search(like=cover, where=Filter(tags=["Kept"])).results()) == [other]
    assert other not in paths(pairs.search(like=cover, where=Filter(untagged=True)).results(None))
    unstacked = flat.search(like=hidden)
    unstacked.mark(its_hidden)
    unstacked.save("flat")
    assert set(paths(pairs.open_search("flat").results(2))) == {cover, other}


def test_saying_yes_again_keeps_a_box_and_saying_no_drops_it(library):
    search, box = library.search(like="red/0.jpg"), Box(0, 0, 0.5, 0.5)
    search.mark(Crop("red/1.jpg", box))
    search.mark(["red/1.jpg", "red/2.jpg"])
    assert [(mark.box, mark.round) for mark in search.marks()] == [(box, 1), (None, 2)]
    search.mark(irrelevant="red/1.jpg")
    search.mark("red/1.jpg")
    assert {mark.box for mark in search.marks()} == {None}
