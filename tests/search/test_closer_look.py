"""A closer look is an action of one search: it ranks by a second view, and can be taken back."""

import threading

import numpy as np
import pytest
from PIL import Image

from desktop_cbir import Box, Cancelled, Crop, InputError
from desktop_cbir.descriptors.encoder import Encoder
from tests import clips, tiny_model


@pytest.fixture
def specks(dots, own):
    """Adds two pictures that the whole view cannot tell apart: only one has a speck of yellow."""
    for name, colour in ("speck", (255, 255, 0)), ("smudge", None):
        pixels = np.full((96, 96, 3), 120, np.uint8)
        pixels[24:48, 24:48] = (196, 196, 52)
        if colour:
            pixels[24:48, 24:48] = 120
            pixels[24:48, 24:36] = colour
        Image.fromarray(pixels).save(own / f"{name}.png")
    dots.index()
    return dots


def scores(search):
    return {match.path: match.score for match in search.results(None)}


def test_it_tells_a_small_thing_from_its_look_alike_and_shows_where(specks):
    search = specks.search(text="yellow")
    assert search.results(1)[0].path == "smudge.png"
    search.look_closer()
    [best] = search.results(1)
    assert best.path == "speck.png"
    assert 0.25 < (best.box.left + best.box.right) / 2 < 0.375


def test_it_holds_for_later_rounds_and_a_saved_search_until_it_is_undone(specks):
    search, before = specks.search(text="yellow"), scores(specks.search(text="yellow"))
    search.look_closer()
    search.mark(irrelevant="plain 2.png")
    assert search.results(1)[0].path == "speck.png"
    search.save("yellow")
    assert scores(specks.open_search("yellow")) == scores(search)
    assert search.undo() and search.undo() and scores(search) == before
    assert search.redo() and search.results(1)[0].path == "speck.png"


def test_it_is_taken_again_after_the_cache_was_cleared(specks):
    (search := specks.search(text="yellow")).look_closer()
    search.save("yellow")
    expected = scores(search)
    specks.clear_cache()
    specks.index()
    assert scores(specks.open_search("yellow")) == pytest.approx(expected)


def test_another_searchs_look_changes_nothing(specks, own):
    before = scores(specks.search(text="yellow"))
    specks.search(text="yellow").look_closer()
    search = specks.search(text="yellow")
    assert scores(search) == before
    for file in own.iterdir():
        file.unlink()
    search.look_closer()
    assert scores(search) == before and not search.undo()


@pytest.mark.parametrize("fate", ["gone", "damaged", "replaced"])
def test_a_photo_that_cannot_be_read_keeps_its_first_score(specks, own, fate):
    search, file = specks.search(text="yellow"), own / "speck.png"
    file.unlink()
    if fate != "gone":
        file.write_bytes(b"no picture" if fate == "damaged" else (own / "red 0.png").read_bytes())
    first = search._current()
    search.look_closer()
    looked = specks.names.in_order(search._store.query.looks)
    assert len(looked) == 39 and "speck.png" not in looked
    assert [match.path for match in search.results(2)] == ["smudge.png", "speck.png"]
    row = first.snapshot.rows(specks.names.require("speck.png"))
    before, after = (each.learned.features.take(row) for each in (first, search._current()))
    assert np.array_equal(before, after)


def test_cancelling_leaves_the_search_as_it_was(specks):
    search, stop, seen = specks.search(text="yellow"), threading.Event(), []
    before = scores(search)

    def progress(at):
        seen.append((at.done, at.total))
        if at.done == 3:
            stop.set()

    with pytest.raises(Cancelled):
        search.look_closer(10, progress=progress, cancel=stop)
    assert seen[-1] == (3, 10) and scores(search) == before and not search.undo()


@pytest.mark.parametrize("count", [-1, 2.5, "many", None])
def test_a_bad_count_is_refused(dots, count):
    with pytest.raises(InputError, match="number of photos"):
        dots.search(text="red").look_closer(count)


def test_a_drawn_box_gets_the_same_look_once(dots, monkeypatch):
    boxes, describe = [], Encoder.close_up
    monkeypatch.setattr(Encoder, "close_up", lambda *all: boxes.append(all[-1]) or describe(*all))
    search = dots.search(like="red 0.png")
    search.mark(Crop("red 6.png", Box(0.5, 0.25, 0.75, 0.5)))
    assert search.results() and boxes == []
    search.look_closer(1)
    search.results()
    search.mark(irrelevant="blue 1.png")
    assert all(match.path.startswith("red") for match in search.results(8))
    assert boxes[1:] == [Box(0.375, 0.125, 0.875, 0.625)]


def test_a_video_is_looked_at_where_it_matched(dots, own, indexed):
    frames = [tiny_model.dotted(None, colour, 5, 0) for colour in (None, "yellow")]
    clips.save(own / "film.mp4", [(frame, 4) for frame in frames])
    library = indexed("tiny", videos=True)
    (search := library.search(text="yellow")).look_closer(3)
    [best] = search.results(1)
    assert (
        best.path == "film.mp4"
        and best.seconds >= 4
        and 0.24 < best.box.left < best.box.right < 0.51
    )


def test_without_parts_there_is_nowhere_to_look(library):
    search = library.search(like="red/0.jpg")
    before = scores(search)
    search.look_closer()
    assert scores(search) == before and not search.undo()


def test_a_removed_model_takes_its_close_ups_along(tiny_files, indexed, own, no_workers):
    library = indexed()
    library.add_model("tiny", model_from=tiny_files)
    tiny_model.fill(own, 12)
    library.index()
    library.search(text="red").look_closer()
    count = "SELECT count(*) FROM items WHERE kind LIKE 'tiny% in %'"
    assert library._catalogue.cache.file.db.value(count) == 24
    library.remove_model("tiny")
    assert library._catalogue.cache.file.db.value(count) == 0


def test_new_words_start_their_own_looks_and_earlier_rounds_keep_theirs(specks):
    (search := specks.search(text="red")).look_closer(50)
    search.refine(text="yellow")
    assert scores(search) == scores(specks.search(text="yellow"))
    before = search.curve(["speck.png"])
    search.mark(irrelevant="plain 2.png")
    search.look_closer()
    assert search.curve(["speck.png"], round=0) == before != search.curve(["speck.png"])


def test_a_box_on_a_photo_that_is_away_uses_no_other_searchs_close_up(dots, own, tmp_path):
    def boxed():
        (search := dots.search(like="red 0.png")).mark(Crop("red 6.png", Box(0.5, 0.25, 0.75, 0.5)))
        search.look_closer(1)
        return scores(search)

    away = (own / "red 6.png").rename(tmp_path / "away.png")
    before = boxed()
    away.rename(own / "red 6.png")
    assert boxed() != before
    (own / "red 6.png").rename(away)
    assert boxed() == before


def test_a_look_outlives_its_file_and_a_new_model(specks, own):
    (search := specks.search(text="yellow")).look_closer()
    (own / "speck.png").unlink()
    specks.add_model("classic")
    assert search.results(1)[0].path == "speck.png"
