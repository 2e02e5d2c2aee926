"""The coarse index follows the library. A small one stands in, with limits to suit."""

import shutil

import pytest

from desktop_cbir import Filter
from desktop_cbir.catalogue import coarse_index
from desktop_cbir.learning.feedback import parts, witnessed
from desktop_cbir.learning.feedback.cells import Tree
from tests import pictures


@pytest.fixture
def large(monkeypatch):
    """Make every library count as large, and return the row counts on which cells were found."""
    grown, grow = [], Tree.grown
    monkeypatch.setattr(parts, "MOST_READ_WHOLE", 2)
    monkeypatch.setattr(witnessed, "_DENSE_ROWS", 0)
    monkeypatch.setattr(coarse_index, "_CHUNK", 64)
    monkeypatch.setattr(
        Tree, "grown", lambda rows, task: grown.append(len(rows)) or grow(rows, task)
    )
    return grown


def ranked(library, **options):
    search = library.search(text="a cat", **options)
    assert search._current().lesson.is_sifted
    search.mark(search.results(1)[0].path)
    return [match.path for match in search.results(None)]


def test_photos_come_and_go_without_new_cells_until_the_file_is_replaced(scenes, large):
    first, folder = ranked(scenes), scenes.names.folder
    pictures.save(folder / "new.jpg")
    shutil.move(folder / first[1], folder.parent)
    scenes.index()
    later = ranked(scenes)
    assert (later[0], set(later)) == (first[0], {*first, "new.jpg"} - {first[1]})
    assert ranked(scenes, where=Filter(name="new.jpg")) == ["new.jpg"]
    assert len(large) == 1
    [gone] = set(scenes._catalogue.cache.vectors.described(scenes.descriptors.chosen.key)) - set(
        scenes.snapshots.current().pictures
    )
    scenes.snapshots.forget()
    scenes._catalogue.cache.clear(gone[None])
    assert (ranked(scenes), len(large)) == (later, 2)


def test_a_damaged_coarse_index_is_made_again(scenes, large):
    before = ranked(scenes)
    for key in 0, -1:
        sql = "UPDATE items SET content = x'00' WHERE kind LIKE 'cells %' AND key = ? RETURNING key"
        assert scenes._catalogue.cache.file.db.rows(sql, key)
        scenes.snapshots.forget()
        assert ranked(scenes) == before
    assert len(large) == 2
