"""Stars and albums: the user's work, which follows a photo and reaches other programs."""

import pytest
from click.testing import CliRunner

from desktop_cbir import Filter, InputError
from desktop_cbir.cli.groups import program
from tests import judge, pictures


def stars(library):
    return {photo.path: photo.rating for photo in library.photos() if photo.rating is not None}


def written(path):
    return judge.fields(path)[0].get("XMP-xmp:Rating")


@pytest.fixture
def rated(own, indexed, no_workers):
    """Another program has given a.jpg two stars, and b.jpg none."""
    for seed, name in enumerate("ab"):
        pictures.save(own / f"{name}.jpg", seed=seed)
    judge.sidecar(own / "a.jpg.xmp", ["Sea"], rating=2)
    return indexed()


def test_stars_are_found_follow_a_moved_photo_and_are_no_tag(rated, own):
    assert rated.set_ratings({"a.jpg": 0, "b.jpg": 4}) == 2
    (own / "b.jpg").rename(own / "c.jpg")
    rated.index()
    assert stars(rated) == {"a.jpg": 0, "c.jpg": 4} and rated.tags() == {"Sea": 1}
    assert [match.path for match in rated.search(text="rating:2").matches()] == ["c.jpg"]
    assert [photo.path for photo in rated.photos(Filter(untagged=True))] == ["c.jpg"]
    rated.undo()
    assert stars(rated) == {"a.jpg": 2}


@pytest.mark.parametrize("bad", [6, -1, 2.5, "3", None, True])
def test_a_rating_outside_0_to_5_is_refused_whole(rated, bad):
    with pytest.raises(InputError, match="0 to 5"):
        rated.set_ratings({"a.jpg": 5, "b.jpg": bad})
    assert stars(rated) == {"a.jpg": 2}


def test_the_command_rates_and_refuses_in_one_line(rated, own):
    done, *refused = (
        CliRunner().invoke(program, ["rate", str(own), number, "b.jpg"])
        for number in ("3", "9", "-1", "many")
    )
    assert done.output == "Rated 1 photo.\n" and stars(rated)["b.jpg"] == 3
    assert all("0 to 5" in str(each.exception) for each in refused)


def test_sidecars_carry_stars_even_without_a_tag_and_nothing_else_changes(rated, own):
    [before] = judge.fields(own / "a.jpg.xmp")
    rated.set_ratings({"a.jpg": 5, "b.jpg": 1})
    assert rated.stale_sidecars() == ["a.jpg", "b.jpg"]
    rated.write_sidecars()
    assert judge.fields(own / "a.jpg.xmp") == [before | {"XMP-xmp:Rating": 5}]
    assert written(own / "b.jpg.xmp") == 1 and rated.stale_sidecars() == []
    rated.undo()
    rated.index()
    rated.write_sidecars()
    assert (written(own / "a.jpg.xmp"), written(own / "b.jpg.xmp")) == (2, 0)


def test_another_programs_later_rating_stands_and_a_lost_sidecar_takes_no_stars(rated, own):
    rated.set_ratings({"a.jpg": 5, "b.jpg": 1})
    rated.write_sidecars()
    judge.write(own / "a.jpg.xmp", "-XMP:Rating=3")
    (own / "b.jpg.xmp").unlink()
    rated.index()
    assert stars(rated) == {"a.jpg": 3, "b.jpg": 1} and rated.stale_sidecars() == ["b.jpg"]


@pytest.mark.parametrize("is_scanned", [False, True])
def test_a_rating_that_changed_meanwhile_is_not_overwritten_unseen(rated, own, is_scanned):
    rated.set_ratings({"a.jpg": 5})
    judge.write(own / "a.jpg.xmp", "-XMP:Rating=3")
    if is_scanned:
        rated.index()
    assert "changed its rating to 3" in dict(rated.write_sidecars().skipped)["a.jpg"]
    assert written(own / "a.jpg.xmp") == 3
    rated.index()
    assert stars(rated) == {"a.jpg": 5}
    rated.set_ratings({"a.jpg": 5})
    assert not rated.write_sidecars().skipped and written(own / "a.jpg.xmp") == 5


def test_a_stack_is_rated_as_one_and_copies_carry_the_stars(own, indexed, tmp_path, no_workers):
    pictures.save(own / "a.jpg")
    pictures.save_raw(own / "a.dng")
    (stacked := indexed(stacked=True)).set_ratings({"a.jpg": 4})
    assert stars(indexed()) == {"a.dng": 4, "a.jpg": 4}
    stacked.export(tmp_path / "out", format="copies", photos=["a.jpg"])
    assert written(tmp_path / "out/a.jpg") == 4


def test_an_album_is_never_suggested_or_reviewed_until_it_is_learned_again(library):
    for colour, tag in ("red", "Albums|For Gran"), ("blue", "Blue"):
        library.add_tags({f"{colour}/{number}.jpg": [tag] for number in range(6)})

    def suggested():
        return {each.tag for each in library.suggest(["red/9.jpg"])["red/9.jpg"]}

    library.set_learned("Albums|For Gran", False)
    assert suggested() <= {"Blue"} and library.review("Albums|For Gran") == []
    library.rename_tag("Albums|For Gran", "Gran")
    assert library.albums() == ["Gran"] and suggested() <= {"Blue"}
    library.set_learned("Gran", True)
    assert "Gran" in suggested() and library.albums() == []
