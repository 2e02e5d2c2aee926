"""The search box, without a model unless a test asks for one."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from desktop_cbir import Filter, InputError
from desktop_cbir.evaluation.retrieval import by_words_alone
from tests import judge, pictures, signs

PLACES = {"Lisbon": (38.7139, -9.1335), "York": (40.7580, -73.9855)}


@pytest.fixture
def trips(own, indexed):
    """Three red and three blue photos from each town in each year, named by those four."""
    for seed, (town, year, colour, number) in enumerate(
        (t, y, c, n)
        for t in PLACES
        for y in (2018, 2019)
        for c in ("red", "blue")
        for n in range(3)
    ):
        path = own / "Holidays" / f"{town} {year} {colour} {number}.jpg"
        camera = {271: "Fuji", 272: "X-T3"} if number == 0 else {}
        pictures.save_with(path, seed, f"{year}:06:15 12:00:00", PLACES[town], colour, camera)
    face = "-RegionInfo={RegionList=[{Name=Ana Silva,Type=Face}]}"
    judge.write(
        own / "Holidays/York 2018 red 1.jpg", face, "-XMP:Rating=4", "-XMP:Title=The garage"
    )
    return indexed()


def names(matches):
    return [match.path.removeprefix("Holidays/")[:-4] for match in matches]


def all_of(matches, count, *parts):
    found = names(matches)
    return len(found) == count and all(part in name for name in found for part in parts)


def test_places_and_dates_restrict_and_the_rest_still_follows(trips):
    text = "the tram in lisboa in 2019"
    assert [(chip.kind, chip.typed) for chip in trips.chips(text)] == [
        *(("place", "lisboa"), ("date", "2019"))
    ]
    for search in trips.search(text=text), trips.search(text="photos from Lisbon, June 2019"):
        assert all_of(search.matches(), 6, "Lisbon 2019")
        everything = search.results(None)
        assert [match.chance for match in everything] == [1] * 6 + [0] * 18
        assert sorted(scores := [match.score for match in everything], reverse=True) == scores
        assert len(search.questions(None)) == 24 and search.remaining().high == 0
    assert all_of(trips.search(text="New York 2018 2019").matches(), 12, "York")
    assert trips.search(text="Lisbon 1999").matches() == []


def test_marks_teach_within_the_facts(trips):
    search = trips.search(text="Lisbon")
    liked, disliked = (
        [f"Holidays/Lisbon 2018 {c} {n}.jpg" for n in (0, 1)] for c in ("red", "blue")
    )
    search.mark(liked, disliked)
    assert all_of(search.results(6), 6, "Lisbon", "red") and 2 < len(search.matches()) <= 7
    assert all_of(search.results(10), 10, "Lisbon")
    search.cut(20)
    assert all_of(search.matches(), 10, "Lisbon")
    search.save("Trams")
    assert trips.open_search("Trams").results(None) == search.results(None)


def test_prefixes_and_known_names_are_exact(trips):
    for text in "person:ana", "Ana", 'person:"Ana Silva"', "rating:4", "text:garage", "garage":
        assert names(trips.search(text=text).matches()) == ["York 2018 red 1"], text
    assert all_of(trips.search(text="X-T3 PLACE:New York").matches(), 4, "York", " 0")
    assert len(trips.search(text="folder:holidays kind:photo").matches()) == 24
    for text in "kind:video", "place:Lis", "person:An", "camera:X-T30", "tag:none", "text:*":
        assert trips.search(text=text).matches() == [], text
    for text in "rating:many", "kind:film", "date:soon", '"Lisbon"', "x" * 10_001:
        with pytest.raises(InputError):
            trips.search(text=text)


def test_a_tags_name_gives_its_photos_and_then_those_like_them(trips):
    tagged = [f"Holidays/York 2018 blue {number}.jpg" for number in range(3)]
    trips.add_tags(dict.fromkeys(tagged, ("Pets|Spotty",)))
    search = trips.search(text="spotty")
    assert {match.path for match in search.results(3)} == set(tagged)
    assert all_of(search.results(12), 12, "blue") and len(search.matches()) > 3
    assert all_of(trips.search(text="tag:Spotty").matches(), 3, "York 2018 blue")
    assert all_of(trips.search(text="Spotty Lisbon").results(6), 6, "Lisbon", "blue")
    assert trips.search(text="Spotty Lisbon").results(None)[12].path in tagged
    trips.add_tags({"Holidays/Lisbon 2019 red 0.jpg": ["Pets|Spotty"]})
    assert "Lisbon 2019 red 0" in names(search.results(4))


def test_names_are_completed_and_each_completion_finds_photos(trips):
    trips.add_tags({"Holidays/York 2018 red 0.jpg": ["Pets|Spotty"]})
    wanted = {
        "tram lis": "tram place:Lisbon",
        "new y": 'place:"New York"',
        "sil": 'person:"Ana Silva"',
        "x-t": 'camera:"Fuji X-T3"',
        "spo": "Spotty",
        "tag:": "tag:Pets|Spotty",
        "2019 holi": "2019 folder:Holidays",
    }
    for typed, completed in wanted.items():
        assert completed in trips.completions(typed)
        assert trips.search(text=completed).matches()
    assert trips.completions("zebra") == trips.completions("") == []


def test_no_text_is_an_operator(trips):
    pieces = [
        '"',
        "*",
        "NEAR(",
        " OR ",
        "'",
        "%",
        "-",
        "^",
        "text:",
        "tag:",
        ":",
        " ",
        "a",
        "\0",
        "é",
        "\\",
    ]

    @settings(
        max_examples=60,
        deadline=None,
        derandomize=True,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.lists(st.sampled_from(pieces), min_size=1, max_size=6).map("".join))
    def check(text):
        assert len(trips.photos(Filter(text=f"{text} garage"))) <= 1
        trips.completions(text)
        try:
            assert len(trips.search(text=f"2019 {text}").results(None)) == 24
        except InputError as error:
            assert "Nothing follows" in str(error) or "quotation mark" in str(error)

    check()


def test_writing_is_read_on_request_once_and_found_by_a_word(own, indexed):
    for seed, (word, angle) in enumerate([("Café", 0), ("GARAGE", 30), ("", 0)]):
        photo = pictures.picture("blue", seed, (400, 300))
        signs.with_word(photo, word.replace("é", "e"), 0.12, angle).save(own / f"{seed}.jpg")
    library, stages = indexed(), []
    assert library.photos(Filter(text="garage")) == []
    assert library.index(
        cancel=lambda: "Reading writing" in stages,
        progress=lambda p: stages.append(p.stage),
        writing=True,
    ).cancelled
    library.index(writing=True)
    assert [photo.path for photo in library.photos(Filter(text="CAFÉ"))] == ["0.jpg"]
    search = library.search(text="that receipt from the garage")
    assert names(search.matches()) == ["1"] and library.photos(Filter(text="rage")) == []
    (own / "1.jpg").rename(own / "moved.jpg")
    stages.clear()
    library.index(lambda progress: stages.append(progress.stage), writing=True)
    assert names(search.matches()) == ["moved"] and "Reading writing" not in stages
    library.clear_cache()
    assert library.photos(Filter(text="garage")) == []


def test_a_model_ranks_within_the_facts_and_an_evaluation_sees_none(scenes):
    before = [match.path for match in scenes.search(text="cup").results(None)]
    scenes.add_tags({"empty 0.jpg": ["cup"], "cat 1.jpg": ["mine"], "cup 1.jpg": ["mine"]})
    assert [match.path for match in scenes.search(text="tag:mine cat").matches()] == ["cat 1.jpg"]
    assert scenes.search(text="cup").results(1)[0].path == "empty 0.jpg"
    for search in scenes.search(text='"cup"'), by_words_alone(scenes, "cup", "plfsvm"):
        assert [match.path for match in search.results(None)] == before
