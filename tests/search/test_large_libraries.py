"""The approximate index follows the library. A small one stands in, with a limit to suit."""

import pickle
import shutil

import pytest

from desktop_cbir import Filter, Library, tuning
from desktop_cbir.base.log import log_file
from desktop_cbir.catalogue import quantisers
from desktop_cbir.library import late_boxes
from desktop_cbir.search import words
from desktop_cbir.search.rounds import Round
from desktop_cbir.tagging import vectors
from desktop_cbir.tagging.taggers import LearnedTagger
from desktop_cbir.vectors.index import InvertedFile, Quantiser, ShortCodes
from tests import clips, tiny_model
from tests.benchmarks.damage import HARMS
from tests.catalogue.test_safety import disk_full_after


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


def test_damaged_cells_are_made_again(dots, large, home):
    before = ranked(dots)
    for key in 0, -1:
        sql = "UPDATE items SET content = x'00' WHERE kind LIKE 'quant%' AND key = ? RETURNING key"
        assert dots._catalogue.cache.file.db.rows(sql, key)
        dots.snapshots.forget()
        next(home.glob("cache/*lists.*.index")).unlink()
        assert ranked(dots) == before
    assert len(large) == 2


def counting(monkeypatch, owner, name):
    """Return a list that gets the arguments of each call of a method."""
    calls, method = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or method(*given))
    return calls


def test_indexing_leaves_nothing_for_the_next_start_to_build(dots, large, own, monkeypatch):
    tiny_model.dotted(own / "new.png", None, 0, 99)
    dots.index()
    built = [
        counting(monkeypatch, ShortCodes, "_encode"),
        counting(monkeypatch, InvertedFile, "_sort"),
    ]
    with Library.open(own) as again:
        assert ranked(again) == ranked(dots)
    assert built == [[], []]


@pytest.mark.parametrize("harm", HARMS)
def test_damaged_index_files_are_rebuilt_with_a_line_in_the_log(dots, large, home, harm):
    before = ranked(dots)
    for file in home.glob("cache/*.index"):
        HARMS[harm](file)
    log_file().unlink()
    dots.snapshots.forget()
    assert ranked(dots) == before
    assert log_file().read_text().count("missing" if harm == "deleted" else "damaged") > 5


@pytest.mark.parametrize("file", ["tiny-*32.*.vectors", "tiny-*parts.*.vectors"])
def test_a_vector_that_is_damaged_after_indexing_gives_no_wrong_result(dots, large, home, file):
    before = ranked(dots)[:8]
    dots.snapshots.forget()
    content = bytearray((path := next((home / "cache").glob(file))).read_bytes())
    content[5::200] = bytes(byte ^ 0x55 for byte in content[5::200])
    path.write_bytes(content)
    assert set(ranked(dots)[:8]) == set(before)
    assert "are damaged" in log_file().read_text()
    assert dots.index().read == 0


def test_a_disk_too_full_for_the_index_files_stops_no_search(dots, large, home):
    before = ranked(dots)
    for file in home.glob("cache/*.index"):
        file.unlink()
    dots.snapshots.forget()
    with disk_full_after(100):
        assert ranked(dots) == before
    assert not list(home.glob("cache/*.index"))


def test_a_first_page_of_a_review_reads_only_what_the_index_picks(dots, large, monkeypatch):
    monkeypatch.setattr(tuning, "SHORTLIST", 12)
    dots.add_tags({f"red {number}.png": ["red"] for number in (0, 6, 12, 18)})
    dots.suggest("plain 2.png")
    scored = counting(monkeypatch, LearnedTagger, "scores")
    page = dots.review("red", 3)
    assert sum(len(ids) for _, ids, _ in scored) <= 2 * 12
    assert set(page) <= set(dots.review("red")[:6]) and {each.path[:3] for each in page} == {"red"}


def test_a_new_photo_is_scored_alone_by_the_tagger_that_there_is(dots, own, monkeypatch):
    monkeypatch.setattr(vectors, "FEW_PHOTOS", 10)
    monkeypatch.setattr(vectors, "TOLERATED_SHARE", 0.05)
    dots.add_tags({f"red {number}.png": ["spot"] for number in (0, 6, 12, 18)})
    before = dots.review("spot")
    scored = counting(monkeypatch, LearnedTagger, "scores")
    tiny_model.dotted(own / "new.png", "red", 3, 99)
    dots.index()
    after = dots.review("spot")
    assert [len(ids) for _, ids, _ in scored] == [1]
    assert "new.png" in [each.path for each in after[:5]]
    assert [(c.path, c.confidence) for c in after if c.path != "new.png"] == [
        (c.path, c.confidence) for c in before
    ]


def test_boxes_are_found_only_as_far_as_the_results_are_read(dots, monkeypatch):
    search = dots.search(text="red")
    expected = search.results(None)
    monkeypatch.setattr(late_boxes, "_PAGE", 5)
    found = counting(monkeypatch, Round, "boxes")
    results = search.results(None)
    assert len(found) == 1
    assert results[7].box == expected[7].box is not None and len(found) == 2
    assert pickle.loads(pickle.dumps(results)) == expected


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
