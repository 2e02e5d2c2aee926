"""A country comes from outlines, and areas are found by their own names too."""

import pytest

from desktop_cbir.media.gazetteer import gazetteer
from tests import pictures


@pytest.mark.parametrize(
    ("position", "place"),
    [
        ((43.079, -79.079), ("Canada", "Ontario", "Niagara Falls")),
        ((43.085, -79.065), ("United States", "New York", "Niagara Falls")),
        ((65.04, -16.73), ("Iceland", "", "")),
        ((-25.0, 127.0), ("Australia", "", "")),
        ((21.03, 105.85), ("Vietnam", "Hanoi", "Hanoi")),
        ((35, -40), ("", "", "")),
    ],
)
def test_a_position_lies_in_its_country(_towns, position, place):
    found = gazetteer(_towns.parent).locate(*position)
    assert (found.country, found.region, found.town) == place


def test_countries_and_regions_keep_their_english_names_and_are_found_by_others(own, indexed):
    positions = (48.14, 11.58), (43.77, 11.25), (35.01, 135.77)
    for seed, position in enumerate(positions):
        pictures.save_with(own / f"{seed}.jpg", seed, position=position)
    library = indexed()
    assert library.photos()[0].place == "Germany|Bavaria|Munich"
    names = ["Deutschland Allemagne Bayern Bavière", "Italia Toscana Toskana", "日本 Japón 京都"]
    for seed, typed in enumerate(names):
        for name in typed.split():
            assert [match.path for match in library.search(text=name).matches()] == [f"{seed}.jpg"]
