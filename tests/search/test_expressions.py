"""What a search of several terms finds, and what marks teach it."""

import numpy as np
import pytest
from PIL import Image, ImageColor, ImageDraw, ImageFilter, ImageOps

from desktop_cbir import Box, Crop, Filter, InputError
from desktop_cbir.descriptors import properties
from desktop_cbir.media.samples import shipped_photos
from tests import pictures, tiny_model
from tests.search import household

SHOWN = {"both": ("red", "blue"), "reds": ("red",), "blues": ("blue",), "none": (), "bare": ()}


def matched(search):
    return {match.path for match in search.matches()}


def kinds(matches):
    return {match.path[:-6] for match in matches}


@pytest.fixture
def squares(tiny_files, own, indexed, no_workers):
    """Six of each kind of picture. Red lies in the top row, and blue in the bottom one."""
    for seed, (name, n) in enumerate((name, n) for name in SHOWN for n in range(6)):
        draw = ImageDraw.Draw(image := tiny_model.dotted(None, None, 0, seed))
        for colour in SHOWN[name]:
            x, y = 24 * (n % 4), 72 * (colour == "blue")
            draw.rectangle((x, y, x + 23, y + 23), ImageColor.getrgb(colour))
        image.save(own / f"{name} {n}.png")
    (library := indexed()).use_descriptor("tiny", model_from=tiny_files)
    library.index()
    return library


@pytest.fixture
def named(own, indexed):
    household.fill(own)
    household.tag(library := indexed())
    return library


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("red with blue", {"both"}),
        ("red without blue", {"reds"}),
        ("red or blue", {"both", "reds", "blues"}),
        ("neither red nor blue", {"none", "bare"}),
        ("red with green", set()),
    ],
)
def test_the_matches_and_the_number_left_follow_from_the_whole_expression(squares, text, wanted):
    search = squares.search(text=text)
    assert kinds(search.matches()) == wanted and len(search.matches()) == 6 * len(wanted)
    assert search.remaining().low == search.mistaken().low == 0
    chances = [match.chance for match in search.results(None)]
    assert chances == sorted(chances, reverse=True)


def test_a_box_is_on_a_term_that_the_photo_has_and_never_on_a_negated_one(squares):
    search = squares.search(text="red or blue")
    for _ in "before", "after a closer look":
        boxes = {match.path: match.box for match in search.matches()}
        assert boxes["reds 1.png"].bottom < 0.5 < boxes["blues 1.png"].top
        search.look_closer()
    assert {match.box for match in squares.search(text="not red").results(None)} == {None}


def test_a_no_does_not_unlearn_the_term_that_holds(squares):
    squares.add_tags({f"reds {n}.png": ["Rex"] for n in range(3)})
    search = squares.search(text="Rex with blue")
    before = {match.path: match.chance for match in search.results(None)}
    search.mark([], [f"reds {n}.png" for n in range(6)])
    after = {match.path: match.chance for match in search.results(6)}
    assert kinds(search.results(6)) == {"both"}
    assert sum(after.values()) >= sum(before[path] for path in after) > 1


def test_a_no_that_a_fact_explains_teaches_nothing(squares):
    squares.add_tags({f"{name} {n}.png": ["mine"] for name in ("reds", "none") for n in range(3)})
    search = squares.search(text="red tag:mine")
    search.mark([], [f"reds {n}.png" for n in (3, 4, 5)])
    assert matched(search) == {f"reds {n}.png" for n in range(3)}


def test_an_example_joins_a_negated_term(squares):
    search = squares.search(like=Crop("reds 0.png", Box(0, 0, 0.25, 0.25)), text="no blue")
    assert kinds(search.results(6)) == {"reds"}


def test_a_folder_or_a_file_comes_first_and_shuts_no_other_out(squares, own):
    (own / "Reds").mkdir()
    (own / "none 0.png").rename(own / "Reds/1.png")
    (own / "none 1.png").rename(own / "red.png")
    squares.index()
    search = squares.search(text="red")
    assert {match.path for match in search.results(2)} == {"Reds/1.png", "red.png"}
    assert len(search.matches()) == 14 and len(squares.search(text='"red"').matches()) == 12
    assert matched(squares.search(text="red.png")) == {"red.png"}


def test_names_and_dates_decide_with_no_model(named):
    tom, zelda, quentin = household.FILES[:3]
    named.add_tags({zelda: ["People|Tom", "Dog"], "7.jpg": ["Dog"]})
    wanted = {
        "Zelda or Quentin": {zelda, quentin},
        "2015-2017 not Zelda": {tom, quentin},
        "Tom with a cat": {zelda},
        "Quentin with a dog": set(),
        "office party": {tom},
        "DSC_1461": {"DSC_1461.jpg"},
        "Lisbn 2015": {tom},
        "Tom in Lisbon or Quentin in Paris": {tom, quentin},
        "June not Europe before 2017": {tom, zelda},
        "July": set(),
    }
    assert {text: matched(named.search(text=text)) for text in wanted} == wanted
    with pytest.raises(InputError, match="1,100 words"):
        named.photos(Filter(text="word " * 1100))


def test_a_search_says_how_much_of_the_library_it_covered(squares, own):
    assert squares.search(text="red").notes() == []
    search = squares.search(text="text:total")
    assert (search.coverage(), search.notes()) == (
        0,
        ["The writing has been read in 0 of 30 photos."],
    )
    squares.use_descriptor("classic")
    squares.add_tags({"reds 0.png": ["Rex"]})
    pictures.save(own / "new.png")
    squares.index()
    squares.add_model("tiny")
    search = squares.search(text="Rex")
    assert (search.coverage(), search.notes()) == (
        30 / 31,
        ["The tiny model has seen 30 of 31 photos."],
    )


def test_properties_come_from_the_pixels_and_the_facts(own, indexed, monkeypatch):
    photos = {name: shipped_photos()[name].resize((640, 480)) for name in ("chelsea", "coffee")}
    cat, shaken = photos["chelsea"], np.asarray(photos["coffee"], float)
    shaken = np.mean([np.roll(shaken, step, 1) for step in range(15)], 0).astype(np.uint8)
    ImageDraw.Draw(window := Image.new("RGB", (1170, 2532), "white")).text(
        (99, 99), "Hello", "blue", font_size=300
    )
    photos |= {
        "soft": cat.filter(ImageFilter.GaussianBlur(4)),
        "shaken": Image.fromarray(shaken),
        "night": cat.point(lambda value: value // 5),
        "grey": ImageOps.grayscale(cat),
        "wide": cat.resize((900, 300)),
        "upright": cat.transpose(Image.Transpose.ROTATE_90),
        "Screenshot 1": photos["coffee"].rotate(180),
    }
    for name, image in photos.items():
        image.save(own / f"{name}.jpg", quality=92)
    window.save(own / "phone.png")
    wanted = {
        "blurry": {"soft.jpg", "shaken.jpg"},
        "dark": {"night.jpg"},
        "black and white": {"grey.jpg"},
        "panoramas": {"wide.jpg"},
        "screenshots": {"Screenshot 1.jpg", "phone.png"},
        "portrait orientation": {"upright.jpg", "phone.png"},
        "sharp, landscape orientation, not dark, no screenshots": {
            *("chelsea.jpg", "coffee.jpg", "grey.jpg", "wide.jpg")
        },
    }
    library = indexed()
    assert {text: matched(library.search(text=text)) for text in wanted} == wanted
    # What an earlier release indexed is measured from its thumbnails.
    monkeypatch.setattr(properties, "KIND", "properties of a later version")
    (own / "grey.jpg").rename(own / "moved.jpg")
    assert library.index().read == 0
    assert matched(library.search(text="monochrome")) == {"moved.jpg"}


def test_with_the_real_model_a_tag_does_not_take_over_a_phrase(scenes):
    texts = "hot dog", "dog on a sofa", "cat without a cup"
    before = [scenes.search(text=text).results(None) for text in texts]
    scenes.add_tags({"empty 0.jpg": ["Dog"], "empty 1.jpg": ["Dog", "People|Tom"]})
    assert [scenes.search(text=text).results(None) for text in texts] == before
    assert {match.path[:3] for match in scenes.search(text="cat or cup").results(8)} == {
        "cat",
        "cup",
    }
    assert scenes.search(text="Tom with a cat").matches() == []


def test_with_the_real_model_other_colours_of_a_thing_lie_below_the_line(siglip2, own, indexed):
    cup = np.asarray(shipped_photos()["coffee"].convert("HSV")).copy()
    for name, turn in ("red", 0), ("green", 70), ("blue", 150), ("purple", 190):
        turned = Image.fromarray(cup + np.array([turn, 0, 0], np.uint8), "HSV")
        turned.convert("RGB").save(own / f"is {name}.jpg")
    for name in "china", "rocket", "chelsea", "brick":
        shipped_photos()[name].save(own / f"{name}.jpg")
    library = indexed("siglip2")
    assert len(library.search(text="cup").matches()) == 4
    assert matched(library.search(text="green cup")) == {"is green.jpg"}
