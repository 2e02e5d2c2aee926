"""Many folders as one library."""

import json
import os

import pytest

from desktop_cbir import Filter, FolderError, InputError, Library, cli
from tests import judge, pictures


@pytest.fixture
def whole(library, folder):
    """The three subfolders, each added by itself."""
    library.close()
    with Library.open_all("classic") as everything:
        for colour in pictures.COLOURS:
            everything.add_folder(folder / colour)
        assert everything.index().read == 0
        yield everything


def counts(library):
    return {os.path.basename(each.path): (each.photos, each.offline) for each in library.folders()}


def test_it_covers_the_added_folders_and_no_others(whole, folder):
    assert counts(whole) == dict.fromkeys(["blue", "green", "red"], (12, False))
    whole.add_tags({folder / "red/0.jpg": ["kept"]})
    assert len(whole.photos(Filter(folder=str(folder / "red")))) == 12
    search = whole.search(like=folder / "green/0.jpg")
    whole.remove_folder(folder / "red")
    assert len(whole.photos()) == len(search.results(None)) == 24 and whole.tags() == {}
    with pytest.raises(InputError, match="Unknown photo"):
        whole.add_tags({folder / "red/0.jpg": ["x"]})
    with pytest.raises(InputError, match="never added"):
        whole.remove_folder(folder / "red")
    with pytest.raises(FolderError, match="does not exist"):
        whole.add_folder(folder / "nowhere")
    whole.add_folder(folder)
    assert whole.index().photos == len(whole.photos()) == 36
    assert judge.tags(whole) == {(folder / "red/0.jpg").as_posix(): {"kept"}}


def test_an_unplugged_folder_ranks_as_before_and_takes_tags(whole, folder, tmp_path):
    def ranking(library):
        search = library.search(like=folder / "red/0.jpg")
        search.mark(folder / "red/1.jpg", folder / "blue/0.jpg")
        return search.results(None)

    before = ranking(whole)
    (folder / "red").rename(tmp_path / "away")
    with Library.open_all() as later:
        assert sum(photo.offline for photo in later.photos()) == 12
        report = later.index()
        assert (report.photos, report.problems, report.offline) == (36, {}, False)
        assert ranking(later) == before and counts(later)["red"] == (12, True)
        assert later.folders()[2].drive and later.add_tags({folder / "red/5.jpg": ["meanwhile"]})
        assert list(later.write_sidecars().skipped) == [(folder / "red/5.jpg").as_posix()]
    with Library.open(folder / "red", offline=True) as alone:
        assert len(alone.photos()) == 12
    (tmp_path / "away").rename(folder / "red")
    assert whole.index().read == 0 and not any(photo.offline for photo in whole.photos())
    assert whole.tags() == {"meanwhile": 1}


def test_a_photo_that_moves_between_added_folders_keeps_its_tags(whole, folder):
    whole.add_tags({folder / "red/0.jpg": ["a"], folder / "blue/0.jpg": ["b"]})
    (folder / "red/0.jpg").rename(folder / "blue/moved.jpg")
    (folder / "blue/0.jpg").rename(folder / "red/moved.jpg")
    assert whole.index().photos == 36 and whole.missing_photos() == []
    moved = [(folder / colour / "moved.jpg").as_posix() for colour in ("blue", "red")]
    assert judge.tags(whole) == dict(zip(moved, [{"a"}, {"b"}], strict=True))


def test_copies_from_several_folders_keep_those_folders_names(whole, folder, tmp_path):
    whole.add_tags({folder / colour / "0.jpg": ["x"] for colour in ("red", "blue")})
    whole.export(tmp_path / "out", "copies")
    assert set(judge.digests(tmp_path / "out")) == {"red/0.jpg", "blue/0.jpg"}
    with pytest.raises(InputError, match="other than that of the originals"):
        whole.export(folder, "copies")


def test_an_excluded_folder_is_neither_read_nor_listed_and_comes_back_whole(library, folder):
    library.add_tags({"red/0.jpg": ["kept"], "blue/0.jpg": ["kept"]})
    library.exclude_folder("red")
    (folder / "blue/.nomedia").touch()
    pictures.save(folder / "red/new.jpg", seed=50)
    report = library.index()
    assert (report.photos, report.read, library.tags(), library.missing_photos()) == (12, 0, {}, [])
    reasons = library.excluded_folders()
    assert list(reasons) == ["blue", "red"] and ".nomedia" in reasons["blue"]
    with Library.open(folder / "blue") as itself:
        assert itself.index().photos == 12
    for name in reasons:
        library.exclude_folder(name, False)
    assert (library.index().photos, library.tags()) == (37, {"kept": 2})
    for wrong in ".", "..", "nowhere":
        with pytest.raises(InputError, match="no subfolder"):
            library.exclude_folder(wrong)


def test_the_commands_take_all_in_place_of_a_folder(library, folder, capsys):
    def printed(*arguments, status=0):
        assert cli.run(list(map(str, arguments))) == status
        return capsys.readouterr().out.splitlines()

    printed("list", "--all", status=1)
    printed("folders", "--add", folder)
    [line] = printed("folders", "--json")
    assert json.loads(line).items() >= {"path": folder.as_posix(), "photos": 36}.items()
    printed("tag", "--all", "--add", "x", folder / "red/0.jpg")
    assert printed("review", "--all", "x", "--top", 1)[0].startswith(f"{folder.as_posix()}/red/")
    assert len(printed("list", "--tagged", "x", "--all")) == 1
    assert len(printed("folders", "--exclude", folder / "red")) == 1
    assert len(printed("list", "--all")) == 24
    printed("list", folder, "--all", status=2)
