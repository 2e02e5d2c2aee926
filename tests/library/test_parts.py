"""Small things, found and pointed at with the real model."""

import json
import shutil

import pytest

from desktop_cbir import Box, Crop, InputError, Library
from desktop_cbir.cli import run
from tests.scenes import BOXES, is_on

CATS = {f"cat {number}.jpg" for number in range(4)}


def crop(path):
    return Crop(path, BOXES[path])


def assert_finds_the_cats(search):
    found = search.results(4)
    assert {match.path for match in found} == CATS
    assert all(is_on(match.box, match.path) for match in found)


@pytest.mark.parametrize("word", ["cat", "Katze", "猫"])
def test_a_word_finds_a_small_thing_and_says_where(scenes, word):
    assert_finds_the_cats(scenes.search(text=word))


def test_a_crop_finds_its_thing_in_other_scenes_and_is_saved_with_its_surroundings(scenes):
    search = scenes.search(like=crop("cat 0.jpg"))
    assert_finds_the_cats(search)
    search.save("cats")
    assert scenes.open_search("cats").results() == search.results()


def test_a_whole_example_finds_its_scene_and_a_box_on_it_finds_the_thing(scenes):
    search = scenes.search(like="cat 0.jpg")
    assert {match.path for match in search.results(3)} == {"cat 0.jpg", "cup 0.jpg", "empty 0.jpg"}
    assert {match.box for match in search.results()} == {None}
    search.mark(crop("cat 0.jpg"))
    assert_finds_the_cats(search)
    assert search.results(1)[0].box == BOXES["cat 0.jpg"]


@pytest.mark.parametrize("harm", ["gone", "damaged"])
def test_a_box_on_a_photo_that_cannot_be_read_uses_its_stored_parts(scenes, harm):
    file = scenes.names.folder / "cat 1.jpg"
    file.unlink() if harm == "gone" else file.write_bytes(b"not a picture")
    assert_finds_the_cats(scenes.search(like=crop("cat 1.jpg")))
    marked = scenes.search()
    marked.mark(crop("cat 1.jpg"))
    assert_finds_the_cats(marked)


def test_an_outside_picture_and_a_mark_in_another_folder_teach_too(scenes, tmp_path):
    (other := tmp_path / "other").mkdir()
    outside = shutil.copy(scenes.names.folder / "cat 2.jpg", other / "outside.jpg")
    assert scenes.search(like=outside).results(1)[0].path == "cat 2.jpg"
    assert_finds_the_cats(scenes.search(like=Crop(outside, BOXES["cat 2.jpg"])))
    scenes.search(text="cat").tag_matches("Kx7")
    shutil.copy(scenes.names.folder / "cup 2.jpg", other)
    with Library.open(other, descriptor="siglip2") as library:
        library.index()
        assert library.search(tag="Kx7").results(1)[0].path == "outside.jpg"


@pytest.mark.parametrize(
    ("box", "cause"),
    [
        (Box(0.5, 0.5, 0.5, 0.7), "no part of the picture"),
        (Box(0.7, 0.1, 0.2, 0.4), "no part of the picture"),
        (Box(1.2, 0.1, 1.5, 0.4), "no part of the picture"),
        (Box(0.1, 0.1, float("nan"), 0.4), "no part of the picture"),
        (Box(0.5, 0.1, 0.52, 0.9), "only 2 by 58 pixels"),
        (Box(0.5, 0.5, 0.55, 0.57), "only 5 by 5 pixels"),
    ],
)
def test_a_box_that_shows_nothing_is_refused_in_one_line(library, folder, tmp_path, box, cause):
    outside, search = shutil.copy(folder / "red/0.jpg", tmp_path), library.search(like="red/1.jpg")
    for attempt in (
        lambda: library.search(like=Crop("red/0.jpg", box)),
        lambda: library.search(like=Crop(outside, box)),
        lambda: search.mark(["red/2.jpg", Crop("red/0.jpg", box)]),
    ):
        with pytest.raises(InputError, match=cause) as refusal:
            attempt()
        assert "\n" not in str(refusal.value)
    assert search.marks() == []


def test_a_suggestion_says_where_it_saw_the_word(scenes):
    found = scenes.suggest(["cat 1.jpg", "cup 1.jpg"], top=1, vocabulary=["cat", "cup"])
    for path, [suggestion] in found.items():
        assert suggestion.tag == path[:3]
        assert is_on(suggestion.box, path)


def tag_one_box(library, path, tag, box=None):
    search = library.search()
    search.mark(Crop(path, box or BOXES[path]))
    search.cut(1)
    assert search.tag_matches(tag) == 1
    return search


def places_of(library, tag):
    others = sorted(CATS - {"cat 0.jpg"})
    found = library.suggest(others, top=1, vocabulary=[tag])
    return [bool(box := found[path][0].box) and is_on(box, path) for path in others]


def test_tagging_matches_teaches_the_place_of_a_private_word(scenes):
    tag_one_box(scenes, "cat 0.jpg", "Kx7")
    assert all(places_of(scenes, "Kx7"))
    assert_finds_the_cats(scenes.search(tag="Kx7"))


def test_an_undone_tagging_teaches_no_place(scenes):
    def typed():
        scenes.add_tags({"cat 0.jpg": ["Kx7"]})
        found = scenes.suggest(vocabulary=["Kx7"])
        scenes.undo()
        return found

    before, search = typed(), tag_one_box(scenes, "cat 0.jpg", "Kx7", Box(0.1, 0.6, 0.4, 0.9))
    assert scenes.suggest(vocabulary=["Kx7"]) != before
    search.undo()
    assert typed() == before


def test_a_renamed_tag_keeps_its_places(scenes):
    tag_one_box(scenes, "cat 0.jpg", "Qq|Kx7", Box(0.1, 0.6, 0.4, 0.9))
    before = scenes.search(tag="Qq|Kx7").results()
    scenes.rename_tag("Qq", "Zz")
    assert scenes.search(tag="Zz|Kx7").results() == before


def test_siglip_serves_until_siglip2_has_seen_the_folder(siglip, siglip2, folder):
    for path in folder.glob("*/*.jpg"):
        if path.stem != "0":
            path.unlink()
    with Library.open(folder, descriptor="siglip") as library:
        library.index()
        before = library.search(text="green shapes").results()
        library.use_descriptor("siglip2")
        assert library.search(text="green shapes").results() == before
        library.index()
        assert library.search(text="green shapes").results() != before


def test_the_commands_take_boxes_and_print_them_only_as_json(scenes, capsys):
    edges = ",".join(map(str, (b := BOXES["cat 0.jpg"], b.left, b.top, b.right, b.bottom)[1:]))
    command = [
        "search",
        str(scenes.names.folder),
        "--relevant-crop",
        "cat 0.jpg",
        edges,
        "--top",
        "4",
    ]
    assert not run([*command, "--json"])
    found = list(map(json.loads, capsys.readouterr().out.splitlines()))
    assert all(is_on(Box(**each["box"]), each["path"]) for each in found)
    assert not run(command)
    rows = [line.split("\t") for line in capsys.readouterr().out.splitlines()]
    assert {path for path, _ in rows} == CATS
