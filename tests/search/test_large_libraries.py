"""The approximate index follows the library. A small one stands in, with a limit to suit."""

import shutil

import pytest

from desktop_cbir import Filter, tuning
from desktop_cbir.catalogue import quantisers
from desktop_cbir.search import words
from desktop_cbir.vectors.index import Quantiser
from tests import clips, tiny_model


@pytest.fixture
def large(dots, monkeypatch):
    """Make every library count as large, and return the sizes on which quantisers were trained."""
    trained, train = [], Quantiser.train
    monkeypatch.setattr(tuning, "LARGE_LIBRARY", 2)
    monkeypatch.setattr(tuning, "REFINE_FACTOR", 2)
    monkeypatch.setattr(tuning, "BRANCHES", 6)
    monkeypatch.setattr(quantisers, "_CHUNK", 64)
    monkeypatch.setattr(
        Quantiser, "train", lambda rows, task: trained.append(len(rows)) or train(rows, task)
    )
    return trained


def ranked(library, **options):
    search = library.search(text="red", **options)
    search.mark(search.results(1)[0].path)
    return [match.path for match in search.results(None)]


def test_photos_come_and_go_without_new_cells_until_the_file_is_replaced(dots, large, own):
    first = ranked(dots)
    assert {path[:3] for path in first[:8]} == {"red"}
    [gone] = dots.browser.rows(dots.names.require(first[1])).values()
    tiny_model.dotted(own / "new.png", None, 0, 99)
    shutil.move(own / first[1], own.parent)
    dots.index()
    later = ranked(dots)
    assert set(later) == {*first, "new.png"} - {first[1]}
    assert ranked(dots, where=Filter(name="new.png")) == ["new.png"]
    assert len(large) == 1
    dots.snapshots.forget()
    dots._catalogue.cache.clear([gone.picture])
    assert (set(ranked(dots)[:7]), len(large)) == (set(later[:7]), 2)


def test_a_damaged_index_is_made_again(dots, large):
    before = ranked(dots)
    for key in 0, -1:
        sql = "UPDATE items SET content = x'00' WHERE kind LIKE 'quant%' AND key = ? RETURNING key"
        assert dots._catalogue.cache.file.db.rows(sql, key)
        dots.snapshots.forget()
        assert ranked(dots) == before
    assert len(large) == 2


def test_words_are_fitted_once_for_a_search_though_the_library_has_a_video(
    dots, own, indexed, monkeypatch
):
    clips.save(own / "film.mp4", [(tiny_model.dotted(None, c, 5, 0), 4) for c in (None, "red")])
    library, fitted, fit = indexed("tiny", videos=True), [], words.fit_words
    monkeypatch.setattr(words, "fit_words", lambda *given: fitted.append(1) or fit(*given))
    search = library.search(text="red")
    for _ in range(3):
        search.mark(irrelevant=search.results(None)[-9].path)
    assert (search.round, len(search.results(None)), len(fitted)) == (3, 49, 1)
