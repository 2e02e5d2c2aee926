"""Round trips through other programs add nothing, and what they drop is put before the user."""

import json
import os
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from desktop_cbir import Filter, InputError
from desktop_cbir.media.keyword_fields import SEPARATORS
from desktop_cbir.media.xmp import Packet
from tests import judge, pictures

EVERY_FIELD = [
    *("-XMP-digiKam:TagsList=Trips/Lakeside", "-XMP-microsoft:LastKeywordXMP=Trips/Lakeside"),
    *("-XMP-lr:HierarchicalSubject=Trips|Lakeside", "-XMP-mediapro:CatalogSets=Trips|Lakeside"),
    "-XMP-acdsee:Keywords=Trips|Lakeside",
    '-XMP-acdsee:Categories=<Categories><Category Assigned="0">Trips'
    '<Category Assigned="1">Lakeside</Category></Category></Categories>',
    "-XMP-mwg-kw:KeywordInfo={Hierarchy=[{Keyword=Trips,Children=[{Keyword=Lakeside}]}]}",
]
DARKTABLE = "<darktable:xmp_version>5</darktable:xmp_version>"


def everything_in(path):
    return json.dumps(judge.fields(path))


def test_each_field_is_read_by_itself(own, indexed):
    for number, assignment in enumerate(EVERY_FIELD):
        judge.write(pictures.save(own / f"{number}.jpg", seed=number), assignment)
    assert list(judge.tags(indexed()).values()) == [{"Trips|Lakeside"}] * len(EVERY_FIELD)


@pytest.mark.parametrize("target", ["a.jpg", "a.jpg.xmp"])
def test_a_deleted_tag_leaves_every_field_and_a_new_one_enters_them(own, indexed, target):
    pictures.save(own / "a.jpg")
    judge.write(own / target, *EVERY_FIELD, "-Subject=Lakeside", "-Rating=3")
    library = indexed()
    library.rename_tag("Trips|Lakeside", "Reisen|See")
    report = library.write_sidecars() if target.endswith("xmp") else library.embed_keywords()
    assert (report.written, report.skipped) == ([target], {})
    text = everything_in(own / target)
    assert "Lakeside" not in text and "Trips" not in text and '"XMP-xmp:Rating": 3' in text
    assert text.count("See") == len(EVERY_FIELD) + 1
    library.index()
    assert (judge.tags(library), library.conflicts()) == ({"a.jpg": {"Reisen|See"}}, {})


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(*[st.sets(st.sampled_from(["A", "A|B", "A|B|C", "B|A", "é & <b>", "x, y", "p/q|r"]))] * 2)
def test_all_fields_say_the_tags_last_written(first, second):
    packet = Packet()
    packet.merge(first, (), SEPARATORS)
    packet.merge(second, first - second)
    assert Packet(bytes(packet)).keywords().tags() == second


def test_a_new_sidecar_has_the_fields_of_its_photo(own, indexed):
    judge.write(pictures.save(own / "a.jpg"), "-TagsList=Trips/Lakeside")
    (library := indexed()).add_tags({"a.jpg": ["Boat"]})
    library.write_sidecars()
    [found] = judge.fields(own / "a.jpg.xmp")
    assert judge.values(found, "XMP-digiKam:TagsList") == {"Boat", "Trips/Lakeside"}


def test_keywords_in_extended_xmp_are_read_and_moved_on_embedding(own, indexed):
    long = [f"word {number} {'x' * 900}" for number in range(80)]
    (words := own.parent / "arguments").write_text("\n".join(f"-Subject={w}" for w in long))
    (history := own.parent / "history").write_text("retouch " * 9000)
    judge.write(photo := pictures.save(own / "a.jpg"), "-@", words, f"-XMP:History<={history}")
    library = indexed()
    assert judge.tags(library) == {"a.jpg": set(long)}
    library.remove_tags({"a.jpg": long[1:]})
    assert library.embed_keywords().written == ["a.jpg"]
    assert photo.read_bytes().count(b"word 0 ") == 2 and b"word 1 " not in photo.read_bytes()
    assert judge.fields(photo)[0]["XMP-photoshop:History"].count("retouch") == 9000


@pytest.mark.parametrize(
    "theirs",
    [
        {"flat": ["Paris", "AC/DC"], "paths": ["Paris", "AC/DC"], "extra": DARKTABLE},
        {"flat": ["Paris", "France", "AC/DC"], "paths": ["Paris", "France", "AC/DC"]},
        {"flat": ["Paris, France", "DC"], "paths": ["Paris, France", "AC|DC"]}
        | {"digikam": ["Paris, France", "AC/DC"]},
    ],
)
def test_a_tag_that_comes_back_cut_is_still_that_tag(library, folder, theirs):
    library.add_tags({"red/0.jpg": (ours := {"Paris, France", "AC/DC"})})
    for _ in range(3):
        library.write_sidecars()
        judge.sidecar(folder / "red/0.jpg.xmp", **theirs)
        library.index()
        assert judge.tags(library) == {"red/0.jpg": ours}
        assert (library.conflicts(), library.stale_sidecars()) == ({}, [])
    library.remove_tags({"red/0.jpg": ours})
    library.write_sidecars()
    assert judge.keywords(folder / "red/0.jpg.xmp") == (set(), set())


def test_a_tag_of_its_own_is_not_taken_for_a_piece(library, folder):
    library.add_tags({"red/0.jpg": ["Paris, France"]})
    both = ["Paris, France", "Paris"]
    judge.sidecar(folder / "red/0.jpg.xmp", both, both, extra=DARKTABLE)
    library.index()
    assert judge.tags(library) == {"red/0.jpg": set(both)}


def test_a_tag_can_be_renamed_into_what_it_would_come_back_as(library):
    library.add_tags({"red/0.jpg": ["Trips/Lakeside"]})
    library.write_sidecars()
    library.rename_tag("Trips/Lakeside", "Trips|Lakeside")
    library.write_sidecars()
    library.index()
    assert judge.tags(library) == {"red/0.jpg": {"Trips|Lakeside"}}
    assert library.stale_sidecars() == []


def test_a_program_that_writes_only_the_hierarchy_drops_nothing(library, folder):
    judge.sidecar(folder / "red/0.jpg.xmp", ["Heron"], ["Birds|Heron"])
    library.index()
    judge.sidecar(folder / "red/0.jpg.xmp", paths=["Birds|Heron"])
    library.index()
    assert judge.tags(library) == {"red/0.jpg": {"Birds|Heron"}}


@pytest.fixture
def dropped(own, indexed):
    """Another program has left only "stays" in two fields, and all in the one it does not know."""
    judge.write(pictures.save(own / "a.jpg"), "-Subject=inside")
    words = ["inside", "theirs", "stays"]
    judge.sidecar(own / "a.jpg.xmp", words, words, words)
    (library := indexed()).add_tags({"a.jpg": ["mine"]})
    library.write_sidecars()
    judge.sidecar(own / "a.jpg.xmp", ["stays"], ["stays"], [*words, "mine"])
    library.index()
    return library


def test_dropped_tags_are_kept_and_listed_unless_they_were_only_theirs(dropped, own):
    for _ in range(2):
        assert judge.tags(dropped) == {"a.jpg": {"inside", "mine", "stays"}}
        assert dropped.conflicts() == {"a.jpg": ["inside", "mine"]}
        assert dropped.stale_sidecars() == []
        dropped.write_sidecars()
        dropped.index()
    assert "theirs" not in everything_in(own / "a.jpg.xmp")


def test_an_accepted_deletion_stays_and_can_be_undone(dropped, own):
    assert dropped.settle_conflicts(keep=False) == 1
    assert dropped.undo() and dropped.conflicts() == {"a.jpg": ["inside", "mine"]}
    dropped.settle_conflicts(keep=False)
    dropped.write_sidecars()
    dropped.index()
    assert (judge.tags(dropped), dropped.conflicts()) == ({"a.jpg": {"stays"}}, {})
    assert "mine" not in everything_in(own / "a.jpg.xmp")
    dropped.add_tags({"a.jpg": ["mine"]})
    assert dropped.conflicts() == {}


def test_a_kept_tag_is_written_back(dropped, own):
    dropped.settle_conflicts(True, {"a.jpg": ["mine"]})
    assert (dropped.conflicts(), dropped.stale_sidecars()) == ({"a.jpg": ["inside"]}, ["a.jpg"])
    dropped.write_sidecars()
    assert "mine" in judge.keywords(own / "a.jpg.xmp")[1] and dropped.stale_sidecars() == []


def test_a_tag_that_they_put_back_is_no_conflict(dropped, own):
    words = ["inside", "mine", "stays", "theirs"]
    judge.sidecar(own / "a.jpg.xmp", words, words, words)
    dropped.index()
    assert (judge.tags(dropped), dropped.conflicts()) == ({"a.jpg": set(words)}, {})


def test_an_embedded_tag_that_is_dropped_is_a_conflict(library, folder):
    library.add_tags({"red/0.jpg": ["mine", "stays"]})
    library.embed_keywords()
    library.index()
    judge.write(folder / "red/0.jpg", "-Subject-=mine")
    library.index()
    assert library.conflicts() == {"red/0.jpg": ["mine"]}


@pytest.mark.parametrize(
    ("programs", "names"),
    [
        (None, ["pair.xmp"]),
        (["darktable"], ["pair.NEF.xmp"]),
        (["Lightroom", "digiKam"], ["pair.NEF.xmp", "pair.xmp"]),
    ],
)
def test_a_raw_file_gets_the_sidecars_that_its_programs_read(own, indexed, programs, names):
    pictures.save(own / "pair.JPG")
    shutil.move(pictures.save_raw(own / "pair.dng"), own / "pair.NEF")
    (library := indexed()).use_programs(programs)
    library.add_tags({"pair.NEF": ["Boat"]})
    assert library.write_sidecars().written == names
    assert library.write_sidecars().written == []


def test_sidecars_show_the_programs_until_the_user_says(library, folder):
    assert library.programs() == []
    judge.sidecar(folder / "red/0.jpg.xmp", extra=DARKTABLE)
    library.index()
    assert library.programs() == ["darktable"]
    library.use_programs(["acdsee"])
    library.add_tags({"red/1.jpg": ["A|B"]})
    library.write_sidecars()
    assert judge.fields(folder / "red/1.jpg.xmp")[0]["XMP-acdsee:Keywords"] == "A|B"
    with pytest.raises(InputError, match="lightroom"):
        library.use_programs(["picasa"])
    library.use_programs(None)
    assert "darktable" in library.programs()


def test_a_filter_finds_a_tag_in_any_letter_case(library):
    tags = {"red/0.jpg": ["Kayak"], "red/1.jpg": ["kayak"], "red/2.jpg": ["KAYAK|Öl"]}
    library.add_tags(tags | {"red/3.jpg": ["Kayaks"]})
    assert [photo.path for photo in library.photos(Filter(tags=["kaYak"]))] == list(tags)
    assert len(library.photos(Filter(tags=["kayak|öl"]))) == 1


def test_embedding_never_splits_a_hard_link(library, folder, tmp_path):
    os.link(folder / "red/0.jpg", twin := tmp_path / "twin.jpg")
    library.add_tags({"red/0.jpg": ["Boat"]})
    assert "hard links" in library.embed_keywords().skipped["red/0.jpg"]
    assert twin.samefile(folder / "red/0.jpg")
