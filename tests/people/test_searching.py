"""Searching by a face, and by a person's name."""

from desktop_cbir import Box, Crop
from tests import clips
from tests.people.helpers import WITH_ANA, WITH_TOM, face, is_near, names, photo
from tests.tiny_faces import ANA, TOM, box_of, scene


def matched(search):
    return {match.path for match in search.matches()}


def test_a_box_on_a_face_seeks_that_person_and_points_at_them(family):
    search = family.search(like=Crop("both 0.jpg", Box(0.3, 0.15, 0.6, 0.6)))
    assert matched(search) == WITH_TOM
    assert is_near(next(m.box for m in search.matches() if m.path == "both 2.jpg"), box_of(0))
    search.mark(["both 1.jpg"], ["ana 0.jpg"])
    search.look_closer()
    assert matched(search) == WITH_TOM


def test_tagging_the_matches_names_that_face_in_each_unless_it_has_a_name(family):
    family.name_faces(face(family, "tom 1.jpg", 1), "Twin")
    family.search(like=Crop("tom 0.jpg", box_of(0))).tag_matches("People|Tom")
    assert names(family, "both 2.jpg") == ["Tom", None, None]
    assert names(family, "tom 1.jpg") == ["Twin"]


def test_a_picture_from_outside_seeks_the_person_in_it(family, tmp_path):
    scene(ANA, TOM, seed=90).save(outside := tmp_path / "outside.jpg")
    assert matched(family.search(like=Crop(outside, box_of(0)))) == WITH_ANA


def test_a_box_beside_the_faces_is_an_ordinary_search(family):
    search = family.search(like=Crop("both 0.jpg", Box(0.1, 0.6, 0.9, 0.95)))
    assert [match.box for match in search.results(None)] == [None] * 14


def test_marks_on_whole_photos_find_the_face_that_they_share(family):
    search = family.search(like=["both 0.jpg", "ana 1.jpg", "ana 2.jpg"])
    search.mark([], ["tom 0.jpg", "eve 0.jpg"])
    assert {match.path for match in search.results(6)} == WITH_ANA


def test_a_typed_name_finds_the_person_everywhere_and_the_prefix_only_where_named(family):
    family.name_faces(face(family, "both 1.jpg", 1), "Ana Silva")
    for _ in "before", "after the name is in a sidecar":
        assert matched(family.search(text="ana")) == WITH_ANA
        assert matched(family.search(tag="People|Ana Silva")) == WITH_ANA
        assert matched(family.search(text="person:ana")) == {"both 1.jpg"}
        family.write_sidecars()
        family.index()
    assert photo(family, "both 1.jpg").people == ["Ana Silva"]


def test_a_video_matches_at_the_moment_of_the_face(family, own):
    shots = [(scene(TOM, seed=70), 4), (scene(None, ANA, seed=71), 4)]
    clips.save(own / "clip.mp4", shots, size=(320, 240), rate=2)
    family.index()
    search = family.search(like=Crop("ana 0.jpg", box_of(0)))
    [clip] = [match for match in search.matches() if match.path == "clip.mp4"]
    assert clip.seconds >= 4 and is_near(clip.box, box_of(1))
    [anas] = [each for each in family.faces(["clip.mp4"]) if each.seconds >= 4]
    assert matched(family.search(like=Crop(anas.path, anas.box))) == {*WITH_ANA, "clip.mp4"}
