"""How the search box reads a text, in a library with many names."""

import random

import pytest

from desktop_cbir import InputError, Library
from desktop_cbir.search.parsing.editing import (
    spelled,
    with_term_as_words,
    with_term_negated,
    without_term,
)
from desktop_cbir.search.parsing.upgrading import reworded
from tests import pictures
from tests.search import household
from tests.search.household import in_locale, reading

SUMMER, IN_2019 = "date:2025-06-01..2025-08-31", "date:2019-01-01..2019-12-31"


@pytest.fixture(scope="module")
def home_library(tmp_path_factory):
    folder = household.fill(tmp_path_factory.mktemp("household"))
    for seed, name in enumerate(["Photos", "Tom and Ana wedding", "2021 Boat trip"], 20):
        pictures.save(folder / name / "a.jpg", seed=seed)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DESKTOP_CBIR_HOME", str(tmp_path_factory.mktemp("home")))
        with Library.open(folder, "classic") as library:
            library.index()
            household.tag(library)
            library.add_tags({"7.jpg": ["summer", "Bear", "People|Teddy", "Fish", "Red"]})
            yield library


@pytest.fixture
def read(home_library):
    def read(text, locale="en_GB"):
        with in_locale(locale):
            return reading(home_library, text)

    return read


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        (
            "Ana with a dog, last summer, not in Lisbon",
            f"person:Ana Silva & tag:Dog & {SUMMER} & -place:Lisbon",
        ),
        ("food without people", "food & -people"),
        ("2019 -Zelda", f"{IN_2019} & -person:Zelda"),
        ("Zelda or Quentin in 2019", f"(person:Zelda | person:Quentin) & {IN_2019}"),
        ("Tom in Rome or Zelda in Nice", "(person:Tom & place:Rome) | (person:Zelda & place:Nice)"),
        ("owls, eagles or hawks", "owls | eagles | hawks"),
        ("lake without boats, swans or ducks", "lake & -boats & -swans & -ducks"),
        ("no people, sunset", "-people & sunset"),
        ("not (snow and Tom)", "-snow | -person:Tom"),
        ("Lisbon and Porto", "place:Lisbon | place:Porto"),
        ("Lisbon, Portugal", "place:Lisbon & place:Portugal"),
        ("place:Lisbon place:Porto", "place:Lisbon & place:Porto"),
        ("show me the photos of Tom's kayak", "person:Tom & tag:Kayak"),
        ("receipt that says total, 4 stars", "receipt & text:total & rating:4"),
        ("iPhone videos", "camera:Apple iPhone 13 & kind:video"),
    ],
)
def test_everyday_words_join_terms(read, text, meaning):
    assert read(text) == meaning


@pytest.mark.parametrize(
    "text",
    [
        *("hot dog", "Teddy bear", "polar bear", "dog on a sofa", "fish and chips", "red bus"),
        *("red and white bus", "black and white cat", "dark chocolate", "sharp knife", "landscape"),
        *("summer dress", "protest march", "video game", "nice view", "no entry sign", "pairs"),
        *("garden gnome", "5 star hotel", "photo booth"),
    ],
)
def test_a_phrase_stays_whole_whatever_names_it_holds(read, text):
    assert read(text) == text


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ('"Tom or Lisbon 2019"', "Tom or Lisbon 2019"),
        ("old London bus", "old bus & place:London"),
        ("red or blue car", "red car | blue car"),
        ("dogs", "tag:Dog"),
        ("Biscuit in the snow", "tag:Pets|Biscuit & snow"),
        ("office party", "folder:Office party"),
        ("boat trip", "folder:2021 Boat trip"),
        ("dsc_1461", "file:dsc_1461"),
        ("1461", "file:1461"),
        ("Lisbn 2019", f"place:Lisbon & {IN_2019}"),
        ("zedla at the ofice party", "person:Zelda & folder:Office party"),
        ("DSC_1462", "DSC_1462"),
        ("summer", "tag:summer"),
        ("black and white photos of cats", "is:black and white & tag:Cat"),
        ("blurry or dark", "is:blurry | is:dark"),
        ("is:portrait orientation", "is:portrait orientation"),
    ],
)
def test_names_and_properties_are_found_as_typed(read, text, meaning):
    assert read(text) == meaning


@pytest.mark.parametrize(
    ("texts", "days"),
    [
        ("last summer; summer 2025; this summer; summer '25", "2025-06-01..2025-08-31"),
        ("last winter; winter 2024/25", "2024-12-01..2025-02-28"),
        ("winter 2023", "2023-12-01..2024-02-29"),
        ("this year", "2025-01-01..2025-12-31"),
        ("last week", "2025-10-06..2025-10-12"),
        ("last weekend", "2025-10-11..2025-10-12"),
        ("the last 3 months; past three months", "2025-07-15..2025-10-15"),
        ("two years ago; 2023", "2023-01-01..2023-12-31"),
        ("July last year; Jul 2024", "2024-07-01..2024-07-31"),
        ("yesterday; last Tuesday", "2025-10-14..2025-10-14"),
        ("July; in july", "07-01..07-31"),
        ("November to February; between November and February", "11-01..02-28"),
        ("before 2020; until 2019; 2019 or earlier", "..2019-12-31"),
        ("after 2019; since 2020; from 2020 onwards", "2020-01-01.."),
        ("since March", "2025-03-01.."),
        ("between 2018 and 2020; 2018-2020; from 2018 to 2020", "2018-01-01..2020-12-31"),
        ("2019-06..2019-08; June to August 2019", "2019-06-01..2019-08-31"),
        ("3-7 June 2019; June 3 to 7, 2019", "2019-06-03..2019-06-07"),
        ("June and July 2019", "2019-06-01..2019-06-30 or 2019-07-01..2019-07-31"),
        ("15.06.2019; 6/15/2019; 15/6/19; 2019 June 15; June 15th, 2019", "2019-06-15..2019-06-15"),
        ("06/2019; 2019-06; date:June 2019", "2019-06-01..2019-06-30"),
        ("the 90s; 1990s; the nineties", "1990-01-01..1999-12-31"),
        ("early 2020", "2020-01-01..2020-04-30"),
        ("last Christmas", "2024-12-24..2024-12-26"),
    ],
)
def test_dates_are_read_as_people_write_them(read, texts, days):
    assert {read(text) for text in texts.split("; ")} == {f"date:{days}"}


def test_numbers_and_seasons_follow_the_locale_and_the_chip_spells_the_month(home_library, read):
    for locale, value in (
        ("en_US", "June 7, 2019"),
        ("en_GB", "6 July 2019"),
        ("de_DE", "6. Juli 2019"),
    ):
        with in_locale(locale):
            assert [chip.value for chip in home_library.chips("06/07/2019")] == [value]
    assert read("last summer", "en_AU") == "date:2024-12-01..2025-02-28"
    assert read("July", "xx_YY") == read("July", "C") == "date:07-01..07-31"


@pytest.mark.parametrize(
    ("locale", "text"),
    [
        ("de_DE", "Tom mit Boot oder Zug, letzten Sommer, nicht in Deutschland"),
        ("fr_FR", "Tom avec un Boot ou un Zug, l'été dernier, pas en Allemagne"),
        ("es_ES", "Tom con un Boot o un Zug, el verano pasado, no en Alemania"),
        ("es_ES", "Tom with a Boot or Zug, last summer, not in Germany"),
    ],
)
def test_the_users_own_language_works_beside_english(read, locale, text):
    assert read(text, locale).startswith(f"person:Tom & (Boot | Zug) & {SUMMER} & -place:")


def test_another_languages_words_join_nothing(read):
    assert read("chili con carne sans mit") == "chili con carne sans mit"
    ago = {
        read("vor 2 Jahren", "de_DE"),
        read("il y a deux ans", "fr_FR"),
        read("hace 2 años", "es"),
    }
    assert ago == {read("2023")}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('dog "on a', "quotation mark"),
        ("not", "Nothing follows “not”"),
        ("dog without", "Nothing follows “without”"),
        ("and or", "names nothing"),
        ("date:", "Nothing follows date:"),
        ("Lisbon not lisbon", "contradicts"),
        ("before 2010 and after 2020", "no day fits"),
        ("June 2019 not 2019", "no day fits"),
        ("31 February 2019", "no such day"),
        ("2019-13-01", "no such day"),
        ("is:pretty", "Choose from"),
        ("text:" + "word " * 1100, "1,101 words"),
        (" or ".join(f"thing{n}" for n in range(17)), "17 terms"),
        ("(" * 5000, "too long"),
    ],
)
def test_a_refusal_names_the_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_an_edited_chip_changes_its_own_term_alone(home_library, read):
    with in_locale("en_GB"):
        parsed = home_library.searching.parse("Zelda or Tom, without owls or ducks")
    zelda, _, owls, _ = parsed.terms
    assert read(without_term(parsed, owls)) == "(person:Zelda | person:Tom) & -ducks"
    assert read(with_term_negated(parsed, owls)) == "(person:Zelda | person:Tom) & owls & -ducks"
    assert read(with_term_negated(parsed, zelda)) == "person:Tom & -owls & -ducks & -person:Zelda"
    assert read(with_term_as_words(parsed, zelda)) == "(Zelda | person:Tom) & -owls & -ducks"


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("tram in Lisbon June 2019", "tram & place:Lisbon & date:2019-06-01..2019-06-30"),
        ("food without people", "food without people"),
        ("terms and conditions", "terms and conditions"),
        ("Zelda or Quentin", "person:Zelda & person:Quentin"),
        ("fireworks July", "fireworks July"),
        ("snow before 2019", f"snow before & {IN_2019}"),
        ("blurry office party Lisbn", "blurry office party Lisbn"),
        ('12" record rating:4', "12 record & rating:4"),
    ],
)
def test_a_search_that_release_2_saved_keeps_its_meaning(home_library, read, text, meaning):
    assert read(reworded(text, home_library.searching.parser())) == meaning


def test_any_text_gives_a_search_or_one_line_and_its_terms_can_be_spelled_again(home_library):
    words = """and or not no with but , ( ) - " : text: date: tag: is: Tom Lisbon Lisbn dog owl
        red hot last summer July 2019 31 0 999 years ago before between to 6/15/2019 99.99.99
        blurry dark stars office party videos photos of the a * % \\ \0 é 日本 ' [ ★ vor l' y"""
    draws, read = random.Random(0), 0
    for number in range(1500):
        text = draws.choice([" ", " ", ""]).join(
            draws.choices(words.split(), k=draws.randint(1, 7))
        )
        with in_locale(("en_GB", "de_DE", "fr_FR", "es_ES")[number % 4]):
            home_library.completions(text)
            try:
                parsed = home_library.searching.parse(text)
            except InputError as error:
                assert "\n" not in str(error) and str(error).endswith("."), text
                continue
            read += 1
            for term in parsed.terms:
                assert text[slice(*term.spans[0])].strip(), text
                for edit in without_term, with_term_negated, with_term_as_words:
                    assert edit(parsed, term) != spelled(parsed.expression) or term.words, text
            if number % 10 == 0 and len(parsed.words) < len(parsed.terms):
                assert len(home_library.search(text=text).results(None)) == 12, text
    assert read > 900
