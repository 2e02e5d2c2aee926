"""Every released format opens whole. A dump here never changes; its photos lie in "/"."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image

from desktop_cbir import Library
from desktop_cbir.catalogue import formats

DUMPS = sorted(Path(__file__).parent.glob("format-*.sql"))


def test_the_current_format_has_a_dump():
    assert len(DUMPS) == len(formats.CATALOGUE)


@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.stem)
def test_a_released_catalogue_opens_whole(dump, home, tmp_path):
    for colour in "red", "green", "blue":
        Image.new("RGB", (32, 24), colour).save(tmp_path / f"{colour}.png")
    home.mkdir()
    with closing(sqlite3.connect(home / "catalogue.sqlite")) as stored, stored:
        stored.executescript(dump.read_text(encoding="utf-8"))
        stored.create_function("moved", 1, tmp_path.resolve().as_posix().encode().__add__)
        stored.execute("UPDATE photos SET path = moved(path)")
        if dump.stem == "format-1":
            stored.execute("UPDATE photos SET folder_length = length(moved(x'2f'))")
            stored.execute("UPDATE searches SET folder = moved(folder)")
        else:
            stored.execute("UPDATE folders SET path = moved(path)")
    with Library.open(tmp_path) as library:
        library.index()
        assert [photo.tags for photo in library.photos()] == [[], [], ["Birds|Heron", "Café"]]
        assert [each.tag for each in library.suggest(["blue.png"])["blue.png"]] == ["Birds|Heron"]
        found = [match.path for match in library.open_search("Warm").results()]
        assert found == ["red.png", "blue.png", "green.png"]


def test_the_newest_dump_has_the_tables_that_the_program_makes(home, tmp_path):
    Library.open(tmp_path).close()
    listing = "SELECT name, replace(sql, ' ', '') FROM sqlite_master ORDER BY name"
    with closing(sqlite3.connect(":memory:")) as dumped:
        dumped.executescript(DUMPS[-1].read_text(encoding="utf-8"))
        with closing(sqlite3.connect(home / "catalogue.sqlite")) as made:
            assert made.execute(listing).fetchall() == dumped.execute(listing).fetchall()
