"""Groups, names and suggestions, with the made-up faces of `tests.tiny_faces`."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from desktop_cbir import Box, Crop, Filter, InputError, Library, cli
from desktop_cbir.base.arrays import unit
from desktop_cbir.base.tasks import UNWATCHED
from desktop_cbir.learning.faces import grouping
from tests import clips, judge, pictures
from tests.people.helpers import WITH_ANA, WITH_TOM, add, face, is_near, likely, names, photo
from tests.tiny_faces import ANA, EVE, SISTER, STRANGER, TOM, box_of, scene


def paths(faces):
    return {each.path for each in faces}


def test_faces_are_off_until_asked_for(made_up_faces, library):
    assert library.faces() == library.face_groups() == []
    with pytest.raises(InputError, match="descriptor"):
        library.use_descriptor("faces")


def test_groups_come_largest_first_and_a_named_one_leaves(family):
    groups = family.face_groups()
    assert [len(group) for group in groups] == [6, 5, 2, 1] and paths(groups[0]) == WITH_ANA
    assert family.name_faces(groups[0], "Ana") == 6
    assert family.face_groups() == groups[1:]
    assert names(family, "both 1.jpg") == [None, "Ana"]
    assert photo(family, "both 1.jpg").tags == ["People|Ana"]
    assert photo(family, "both 1.jpg").people == ["Ana"] and family.people() == {"Ana": 6}
    assert paths(family.photos(Filter(person="ana"))) == WITH_ANA
    assert family.undo() and family.face_groups() == groups and family.people() == {}


def test_a_new_photo_joins_without_touching_what_is_named(family):
    family.name_faces(family.face_groups()[0], "Ana")
    add(family, "new.jpg", TOM, ANA)
    assert [len(group) for group in family.face_groups()] == [6, 2, 1, 1]
    assert family.people() == {"Ana": 6} and face(family, "new.jpg", 1).suggested == "Ana"


def test_one_face_finds_the_person_with_their_box_everywhere(family):
    family.name_faces(face(family, "ana 0.jpg", 0), "Ana")
    assert likely(family, "People|Ana") == WITH_ANA - {"ana 0.jpg"}
    boxes = {each.path: each.box for each in family.review("People|Ana")}
    assert is_near(boxes["both 2.jpg"], box_of(2)) and boxes["nobody 0.jpg"] is None
    offered = family.suggest(["both 1.jpg", "nobody 0.jpg"])
    [best] = offered["both 1.jpg"]
    assert best.tag == "People|Ana" and best.confidence > 0.9 and is_near(best.box, box_of(1))
    assert offered["nobody 0.jpg"] == []
    assert [(s.tag, s.having, s.missing) for s in family.review_summary()] == [("People|Ana", 1, 5)]
    family.settle_review("People|Ana", right=["both 2.jpg", "eve 0.jpg"])
    assert names(family, "both 2.jpg") == [None, None, "Ana"]
    assert names(family, "eve 0.jpg") == [None]  # She may be there, but that is not her face.


def test_a_person_is_in_a_photo_once(family):
    add(family, "mirror.jpg", ANA, ANA)
    assert all(len(paths(group)) == len(group) for group in family.face_groups())
    family.name_faces(face(family, "ana 0.jpg", 0), "Ana")
    assert sum(each.suggested == "Ana" for each in family.faces(["mirror.jpg"])) == 1
    for place, expected in (0, ["Ana", None]), (1, [None, "Ana"]):
        family.name_faces(face(family, "mirror.jpg", place), "Ana")
        assert names(family, "mirror.jpg") == expected
        assert not any(each.suggested for each in family.faces(["mirror.jpg"]))


def test_not_this_person_is_remembered_and_tells_sisters_apart(family, own):
    for number in range(3):
        add(family, f"sister {number}.jpg", SISTER, seed=50 + number)
    family.name_faces(face(family, "ana 0.jpg", 0), "Ana")
    assert "sister 1.jpg" in likely(family, "People|Ana")
    family.reject_tags({"sister 0.jpg": ["People|Ana"]})
    family.clear_cache(everything=True)
    with Library.open(own) as again:
        again.index()
        assert likely(again, "People|Ana") == WITH_ANA - {"ana 0.jpg"}


def test_each_named_face_widens_the_person(family):
    ages = [f"#f010{blue:02x}" for blue in range(0x10, 0xF0, 0x30)]
    for number, colour in enumerate(ages):
        add(family, f"age {number}.jpg", colour, seed=60 + number)
    family.name_faces(face(family, "age 0.jpg", 0), "Ana")
    assert "age 4.jpg" not in likely(family, "People|Ana")
    for _ in ages:
        family.settle_review("People|Ana", right=likely(family, "People|Ana") - WITH_ANA)
    assert names(family, "age 4.jpg") == ["Ana"] and names(family, "tom 0.jpg") == [None]


def test_a_face_taken_out_is_not_suggested_once_its_group_has_a_name(family):
    add(family, "sister.jpg", SISTER)
    assert "sister.jpg" in paths(family.face_groups()[0])
    family.take_out_faces(face(family, "sister.jpg", 0))
    assert paths(family.face_groups()[0]) == WITH_ANA
    family.name_faces(family.face_groups()[0], "Ana")
    assert likely(family, "People|Ana") == set()
    for search in family.search(text="Ana"), family.search(tag="People|Ana"):
        assert paths(search.matches()) == WITH_ANA
    assert family.undo() and family.undo() and "sister.jpg" in paths(family.face_groups()[0])


def test_a_hidden_stranger_stays_hidden_in_new_photos(family):
    family.hide_faces(eve := family.face_groups()[2])
    add(family, "new.jpg", EVE)
    assert [len(group) for group in family.face_groups()] == [6, 5, 1]
    family.hide_faces(eve, False)
    assert [len(group) for group in family.face_groups()] == [6, 5, 3, 1]


def test_another_name_replaces_the_first_and_none_takes_it_off(family):
    family.name_faces(toms := face(family, "both 0.jpg", 1), "Ana")
    family.name_faces(toms, "Tom")
    assert photo(family, "both 0.jpg").tags == ["People|Tom"]
    family.add_tags({"both 0.jpg": ["People|Ana"]})
    assert names(family, "both 0.jpg") == [None, "Tom"]
    family.name_faces(toms, None)
    family.add_tags({"both 0.jpg": ["People|Tom"]})
    assert names(family, "both 0.jpg") == [None, None]


def test_renaming_a_tag_merges_two_people_with_their_faces(family):
    group = family.face_groups()[0]
    family.name_faces(group[:3], "Ana"), family.name_faces(group[3:], "Anna")
    family.rename_tag("People|Anna", "People|Ana")
    assert [each.name for each in family.faces() if each.name] == ["Ana"] * 6
    assert family.undo() and family.people() == {"Ana": 3, "Anna": 3}
    family.name_faces(group[3:], "ana")
    assert family.people() == {"Ana": 6}


def test_a_wrongly_named_face_is_doubted_until_vouched_for(family):
    family.name_faces([*family.face_groups()[0], face(family, "eve 0.jpg", 0)], "Ana")
    [odd] = family.doubtful("People|Ana")
    assert odd.path == "eve 0.jpg" and is_near(odd.box, box_of(0))
    family.settle_review("People|Ana", right=["eve 0.jpg"])
    assert family.doubtful("People|Ana") == [] and family.undo()
    family.settle_review("People|Ana", wrong=["eve 0.jpg"])
    assert names(family, "eve 0.jpg") == [None]


@pytest.mark.parametrize("tag", ["People|Ana", "Ana", "Family|Ana"])
def test_a_keyword_teaches_the_face_that_its_photos_share(family, tag):
    tagged = ["ana 1.jpg", "both 0.jpg", "both 2.jpg"]
    family.add_tags(dict.fromkeys(tagged, tag))
    assert likely(family, tag) == WITH_ANA - {*tagged}
    shared = face(family, "both 2.jpg", 2)
    assert (shared.name, shared.suggested) == (None, "Ana")


@pytest.mark.parametrize("tag", ["Beach", "Party 2019", "People|Child"])
def test_a_word_for_a_thing_or_an_event_is_not_taken_for_a_name(family, tag):
    family.add_tags(dict.fromkeys(["ana 1.jpg", "both 0.jpg", "both 2.jpg"], tag))
    assert not any(each.suggested for each in family.faces()) and family.people() == {}


def test_a_name_follows_a_rename_and_never_moves_to_another_face(family, own):
    family.name_faces(before := face(family, "both 0.jpg", 0), "Ana")
    (own / "both 0.jpg").rename(moved := own / "moved.jpg")
    family.index()
    assert names(family, "moved.jpg") == ["Ana", None]
    outdated = face(family, "moved.jpg", 0)
    scene(TOM, ANA, seed=3).save(moved, quality=95)  # Tom is now where Ana was.
    family.index()
    assert names(family, "moved.jpg") == [None, None]
    for stale in outdated, before:
        with pytest.raises(InputError, match=r"has changed|Unknown photo"):
            family.name_faces(stale, "Ana")


def test_a_video_shows_each_person_once_and_at_their_moment(family, own):
    shots = [
        scene(seed=70),
        scene(None, EVE, seed=71),
        scene(EVE, seed=72),
        scene(STRANGER, seed=73),
    ]
    clips.save(own / "clip.mp4", [(shot, 4) for shot in shots], size=(320, 240), rate=2)
    family.index()
    eve, stranger = sorted(family.faces(["clip.mp4"]), key=lambda each: each.seconds)
    assert 4 <= eve.seconds < 12 <= stranger.seconds
    family.name_faces(eve, "Eve")
    assert likely(family, "People|Eve") == {"eve 0.jpg", "eve 1.jpg"}
    assert {each.name for each in family.faces(["clip.mp4"])} == {"Eve", None}
    assert family.write_sidecars().written == ["clip.mp4.xmp"] and family.stale_sidecars() == []
    assert "mwg-rs" not in (own / "clip.mp4.xmp").read_text()


def test_a_stack_is_one_photo_and_all_its_files_get_the_name(family, own, indexed):
    (shot := scene(EVE, seed=42)).save(own / "shot.jpg", quality=95)
    shot.crop((8, 0, 320, 234)).save(own / "shot-edited.jpg", quality=95)
    for name in "shot.jpg", "shot-edited.jpg":
        judge.write(own / name, "-DateTimeOriginal=2020:01:02 03:04:05")
    stacked = indexed(stacked=True)
    assert [len(group) for group in stacked.face_groups()] == [6, 5, 3, 1]
    stacked.name_faces(stacked.face_groups()[2], "Eve")
    assert stacked.people() == {"Eve": 3} and names(family, "shot.jpg") == ["Eve"]


def test_someone_named_in_one_folder_is_known_in_another(family, tmp_path):
    family.name_faces(family.face_groups()[0], "Ana")
    (other := tmp_path / "other").mkdir()
    scene(TOM, ANA, seed=80).save(other / "far.jpg")
    with Library.open(other, "classic") as library:
        library.add_model("faces")
        library.index()
        assert likely(library, "People|Ana") == {"far.jpg"} and library.people() == {}


def test_a_pet_is_tagged_at_its_box_and_suggested_there(dots):
    dots.tag_box(Crop("red 0.png", Box(0, 0, 0.25, 0.25)), "Pets|Zqx")
    found = dots.review("Pets|Zqx", 7)
    assert all(each.path.startswith("red") for each in found)
    box = next(each.box for each in found if each.path == "red 6.png")
    assert 0.5 <= (box.left + box.right) / 2 <= 0.75 and 0.25 <= (box.top + box.bottom) / 2 <= 0.5


def test_bad_input_gets_one_line(family):
    for faces, name, cause in [
        (["ana 0.jpg"], "Ana", "Give faces"),
        (family.faces()[:1], " ", "empty|blank"),
        (Crop("ana 0.jpg", Box(2, 2, 3, 3)), "Ana", "no part of the picture"),
    ]:
        with pytest.raises(InputError, match=cause):
            family.name_faces(faces, name)
    assert family.name_faces([], "Ana") == 0 and family.history() == []


def test_faces_stay_out_of_the_catalogue_and_go_with_their_model(family, home, tmp_path):
    family.name_faces(group := family.face_groups()[0], "Ana")
    family.search(like=Crop(group[0].path, group[0].box)).save("her")
    crop = family.recogniser.crop(family.recogniser.faces(family.browser.listed())[0])
    family.backup(tmp_path / "backup.sqlite")
    assert b"JFIF" in crop and b"JFIF" not in (tmp_path / "backup.sqlite").read_bytes()
    family.remove_model("faces")
    assert not any(path.stat().st_size for path in home.rglob("faces*.vectors"))
    assert family.faces() == [] and family.people() == {"Ana": 6}
    assert family.open_search("her").results(1)
    family.add_model("faces")
    family.index()
    assert names(family, "both 1.jpg") == [None, "Ana"]
    family.close()
    assert not any(crop[-200:] in path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_the_command_lists_groups_and_names_one(family, own, capsys):
    def run(*arguments):
        return cli.run(["faces", str(own), *arguments]), *capsys.readouterr()

    rows = [json.loads(line) for line in run("--groups", "--json")[1].splitlines()]
    assert {row["path"] for row in rows if row["group"] == 2} == WITH_TOM
    assert run("--name", "Tom", "--group", "2")[0] == 0 and family.people() == {"Tom": 5}
    assert run()[1].count("\tTom\n") == 5
    assert run("--name", "Tom", "--group", "9")[2].count("\n") == 1 and run("--name", "Tom")[0] == 2
    family.remove_model("faces")
    assert "models --add faces" in run()[2]


@pytest.mark.parametrize("seed", range(3))
def test_grouping_in_blocks_finds_the_people_and_keeps_a_photos_faces_apart(seed, monkeypatch):
    monkeypatch.setattr(grouping, "_BLOCK", 150)
    random = np.random.default_rng(seed)
    who, photos = random.integers(30, size=900), random.integers(20_000, size=900)
    noise = 0.7 * unit(random.normal(size=(900, 128)))
    faces = unit(unit(random.normal(size=(30, 128)))[who] + noise).astype(np.float32)
    groups = grouping.group_faces(faces, photos, 0.38, UNWATCHED)
    together, same = groups[:, None] == groups, who[:, None] == who
    assert not (together & ~same).any() and together.sum() > 0.95 * same.sum()
    assert (together & (photos[:, None] == photos)).sum() == 900


def test_a_library_without_any_face_answers_with_nothing(made_up_faces, own, indexed, no_workers):
    (library := indexed()).add_model("faces")
    assert library.faces() == library.face_groups() == []
    for seed in range(3):
        pictures.picture("red", seed).convert("L").save(own / f"{seed}.jpg")
    library.index()
    library.name_faces(Crop("0.jpg", box_of(0)), "Ana")
    assert library.faces() == library.face_groups() == [] and library.people() == {"Ana": 1}
    assert len(library.review("People|Ana")) == 2 and library.search(text="Ana").results(1)


def test_copies_share_a_name_but_lose_it_one_by_one(family, own):
    shutil.copyfile(own / "ana 0.jpg", own / "copy.jpg")
    Image.open(own / "ana 0.jpg").save(own / "small.jpg", quality=80)
    family.index()
    family.name_faces(family.faces(["ana 0.jpg", "copy.jpg"]), "Ana")
    family.remove_tags({"copy.jpg": ["People|Ana"]})
    family.merge_tags(["ana 0.jpg", "small.jpg"])
    assert [each.name for each in family.faces(["ana 0.jpg", "copy.jpg", "small.jpg"])] == [
        "Ana",
        None,
        "Ana",
    ]


def test_two_people_of_one_name_stay_apart(family):
    family.name_faces(face(family, "tom 0.jpg", 0), "Work|Sam")
    family.name_faces(face(family, "eve 0.jpg", 0), "people|Family|Sam")
    assert likely(family, "People|Family|Sam") == {"eve 1.jpg"}
    assert likely(family, "People|Work|Sam") == WITH_TOM - {"tom 0.jpg"}


def test_removing_faces_from_all_folders_removes_them_from_each(family, own, home):
    family.add_folder(own)
    with Library.open_all() as everything:
        everything.remove_model("faces")
    assert family.models() == []
    assert not any(path.stat().st_size for path in home.rglob("faces*.vectors"))
