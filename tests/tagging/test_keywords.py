"""Suggestions from the words' text, with the real model."""

import pytest
from PIL import Image
from skimage import data

from desktop_cbir import Library
from desktop_cbir.records import SHOWN_CONFIDENCE
from desktop_cbir.tagging import taggers

WORDS = ["Animals|Cat", "Coffee", "Rocket", "Aeroplane", "Beach", "Bicycle", "Piano", "Forest"]


@pytest.fixture
def album(siglip, tmp_path, monkeypatch):
    # Fewer ordinary words than usual, as each takes a moment.
    monkeypatch.setattr(taggers, "_ONE_ORDINARY_WORD_IN", 80)
    (folder := tmp_path / "album").mkdir()
    for name, picture in ("a", data.chelsea), ("b", data.coffee), ("c", data.rocket):
        Image.fromarray(picture()).save(folder / f"{name}.jpg")
    (listed := tmp_path / "words.txt").write_text("\n".join(WORDS))
    with Library.open(folder, descriptor="siglip") as library:
        library.index()
        library.use_keyword_list(listed)
        yield library


def test_words_are_suggested_before_anything_is_tagged_and_give_way_to_the_users(album):
    found = album.suggest(["a.jpg", "b.jpg", "c.jpg"])
    assert [each[0].tag for each in found.values()] == WORDS[:3]
    assert all(each[1].confidence < SHOWN_CONFIDENCE for each in found.values())
    assert album.suggest(["a.jpg"], 1, vocabulary=["tea", "KITTEN"])["a.jpg"][0].tag == "KITTEN"

    album.add_tags({"a.jpg": ["cats"], "c.jpg": ["plane"]})
    album.reject_tags({"b.jpg": ["Coffee"]})
    offered = {each.tag for each in album.suggest(["b.jpg"], top=20)["b.jpg"]}
    assert offered == {"cats", "plane", "Rocket", "Beach", "Bicycle", "Piano", "Forest"}
