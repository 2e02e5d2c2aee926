"""Each tag and mark stays on its own photo, whatever is done to the files."""

import os
import random
import shutil

import numpy as np
import pytest
from PIL import Image, ImageEnhance

from desktop_cbir import InputError, Library, cli
from tests import judge
from tests.indexing.housekeeping import Household
from tests.indexing.scenery import edited, save, scene

needs_time_of_change = pytest.mark.skipif(
    os.name == "nt", reason="Windows keeps no time of change, so the file looks untouched."
)


@pytest.fixture
def album(tmp_path):
    """0.jpg to 5.jpg, each tagged with its number. A saved search has marked 0 yes and 1 no."""
    (folder := tmp_path / "album").mkdir()
    for number in range(6):
        save(scene(number), folder / f"{number}.jpg")
    with Library.open(folder, "classic") as library:
        library.index()
        library.add_tags({f"{number}.jpg": [f"t{number}"] for number in range(6)})
        search = library.search(method="rocchio")
        search.mark("0.jpg", "1.jpg")
        search.save("saved")
        yield library, folder


def tags(library):
    library.index()
    return {path: " ".join(sorted(some)) for path, some in judge.tags(library).items()}


def marks(library):
    return {mark.path: mark.relevant for mark in library.open_search("saved").marks()}


def renumber(folder, count=6, ending="jpg"):
    for number in reversed(range(count)):
        (folder / f"{number}.{ending}").rename(folder / f"{number + 1}.{ending}")


SHIFTED = {f"{number + 1}.jpg": f"t{number}" for number in range(6)}


@pytest.mark.parametrize("seed", [1, 2])
def test_random_housekeeping_agrees_with_the_model(tmp_path, seed):
    household = Household(tmp_path, seed)
    assert household.run(200) == []
    assert household.counts["tags and marks checked"] > 100 and household.counts["photos trashed"]


def test_the_model_notices_tags_that_go_by_the_path(tmp_path, monkeypatch):
    monkeypatch.setattr("desktop_cbir.indexing.same_bytes._pair_up", by_path_alone)
    assert "tag on a wrong photo" in [fault[0] for fault in Household(tmp_path, 4).run(90)]


def test_the_model_notices_an_edit_that_is_trashed_as_a_spare(tmp_path, monkeypatch):
    monkeypatch.setattr("desktop_cbir.media.comparison._is_saved_from", lambda *_: True)
    assert "content lost" in [fault[0] for fault in Household(tmp_path, 3).run(60)]


def by_path_alone(loose, arrivals, *_):
    return [(old, old.path) for old in loose if old.path in arrivals and old.state == 0]


@pytest.mark.parametrize("scan_between", [True, False])
def test_a_new_photo_with_a_deleted_ones_name_gets_nothing(album, scan_between):
    library, folder = album
    library.write_sidecars()
    library.index()
    (folder / "0.jpg").unlink()
    if scan_between:
        library.index()
    save(scene(99), folder / "0.jpg")
    for _ in range(2):
        assert "0.jpg" not in tags(library) and marks(library) == {"1.jpg": False}
    assert "had this name before" in library.write_sidecars("0.jpg").skipped["0.jpg"]
    assert [(each.path, each.tags) for each in library.missing_photos()] == [("0.jpg", ["t0"])]


def test_tags_and_marks_follow_edits_under_new_names_while_others_take_the_old(album):
    library, folder = album
    dice = random.Random(0)
    for number in range(6):
        save(edited(Image.open(folder / f"{number}.jpg"), dice), folder / f"new {number}.jpg")
        save(scene(50 + number), folder / f"{number}.jpg")
    assert tags(library) == {f"new {number}.jpg": f"t{number}" for number in range(6)}
    assert marks(library) == {"new 0.jpg": True, "new 1.jpg": False}
    assert library.missing_photos() == [] and library.undo() and library.tags() == {}


@pytest.mark.parametrize("written", ["embedded here", "embedded elsewhere", "sidecars stay"])
def test_renumbering_after_an_export_gives_nobody_a_neighbours_tags(album, written):
    library, folder = album
    if written == "embedded here":
        library.embed_keywords()
    elif written == "sidecars stay":
        library.write_sidecars()
        library.index()
    else:
        judge.write(folder, "-XMP:Rating=3")
    renumber(folder)
    assert tags(library) == SHIFTED and marks(library) == {"1.jpg": True, "2.jpg": False}


@pytest.mark.parametrize("export", ["embed_keywords", "write_sidecars"])
def test_an_export_before_the_next_scan_writes_into_no_other_photo(album, export):
    library, folder = album
    renumber(folder)
    before = judge.digests(folder)
    assert len(getattr(library, export)().skipped) == 6 and judge.digests(folder) == before


@pytest.mark.parametrize("change", [None, "metadata", "encoding"])
def test_each_shot_of_a_renumbered_burst_keeps_its_own_tags(tmp_path, change):
    for number in range(6):
        frame = np.array(scene(7, (320, 240)))
        frame[100:124, 40 + 30 * number : 64 + 30 * number] = 255
        save(Image.fromarray(frame), tmp_path / f"{number}.jpg")
    with Library.open(tmp_path, "classic") as library:
        library.index()
        library.add_tags({f"{number}.jpg": [f"t{number}"] for number in range(6)})
        if change == "metadata":
            judge.write(tmp_path, "-XMP:Rating=3")
        for path in tmp_path.glob("*.jpg") if change == "encoding" else ():
            Image.open(path).save(path, quality=70)
        renumber(tmp_path)
        assert tags(library) == SHIFTED


def test_the_camera_tells_a_lookalike_from_an_edit_and_a_heavy_edit_from_a_stranger(album):
    library, folder = album
    for number in 0, 1:
        judge.write(
            folder / f"{number}.jpg", f"-DateTimeOriginal=2020:01:01 10:00:0{number}", "-Model=X"
        )
    judge.write(folder / "2.jpg", "-XMP:DocumentID=abc", "-DateTimeOriginal=2021:01:01 10:00:00")
    library.index()
    for number, seed, facts in (0, 0, "10:00:05"), (1, 90, "10:00:01"):
        save(ImageEnhance.Brightness(scene(seed)).enhance(1.05), folder / f"{number}.jpg")
        judge.write(folder / f"{number}.jpg", f"-DateTimeOriginal=2020:01:01 {facts}", "-Model=X")
    (folder / "2.jpg").unlink()
    save(scene(2).crop((0, 0, 50, 50)), folder / "detail.jpg")
    facts = "-XMP:OriginalDocumentID=abc", "-DateTimeOriginal=2021:01:01 10:00:00"
    judge.write(folder / "detail.jpg", *facts)
    found = tags(library)
    assert ("0.jpg" in found, found["1.jpg"], found["detail.jpg"]) == (False, "t1", "t2")
    assert [each.candidates for each in library.missing_photos()] == [["0.jpg"]]


@pytest.mark.parametrize("name", ["0.jpg", "other.jpg"])
def test_a_date_that_was_given_to_many_scans_proves_nothing(album, name):
    library, folder = album
    dated = "-DateTimeOriginal=1976:01:01 12:00:00", "-SubSecTimeOriginal=00", "-Model=Scanner"
    judge.write(folder / "0.jpg", *dated)
    library.index()
    (folder / "0.jpg").unlink()
    save(scene(99), folder / name)
    judge.write(folder / name, *dated)
    assert name not in tags(library)


def test_a_mark_returns_from_the_copy_that_stood_in_for_its_photo(album, tmp_path):
    library, folder = album
    with Library.open(shutil.copytree(folder, tmp_path / "backup")) as backup:
        backup.index()
    (folder / "0.jpg").rename(tmp_path / "0.jpg")
    (folder / "1.jpg").rename(tmp_path / "1.jpg")
    library.index()
    search = library.open_search("saved")
    search.mark("2.jpg")
    search.save("saved")
    (tmp_path / "0.jpg").rename(folder / "0.jpg")
    library.index()
    copy = (tmp_path / "backup/1.jpg").as_posix()
    assert marks(library) == {"0.jpg": True, "2.jpg": True, copy: False}


def test_a_folder_that_is_emptied_keeps_its_searches(album, tmp_path):
    library, folder = album
    shutil.move(folder, (tmp_path / "all").mkdir() or tmp_path / "all/2024")
    folder.mkdir()
    with Library.open(tmp_path / "all") as everything:
        assert len(tags(everything)) == 6
    assert library.saved_searches() == ["saved"]


@needs_time_of_change
def test_a_photo_comes_back_from_another_drive_with_the_tags_it_got_there(album, tmp_path):
    library, folder = album
    (other := tmp_path / "other").mkdir()
    shutil.copy2(folder / "0.jpg", other)
    (folder / "0.jpg").rename(tmp_path / "deleted")
    with Library.open(other) as there:
        there.index()
        there.add_tags({"0.jpg": ["new"]})
        there.remove_tags({"0.jpg": ["t0"]})
    shutil.copy2(other / "0.jpg", folder)
    (other / "0.jpg").unlink()
    assert tags(library)["0.jpg"] == "new"


def test_what_is_unclear_is_kept_aside_and_can_be_attached(album, capsys):
    library, folder = album
    for number in 0, 1:
        save(scene(number).crop((0, 0, 50, 50)), folder / f"{number}.jpg")
    assert library.index().unclear == 2 and "0.jpg" not in tags(library)
    first, _ = library.missing_photos()
    assert (first.path, first.tags, first.candidates) == ("0.jpg", ["t0"], ["0.jpg"])
    assert library.attach_tags(first, "4.jpg") == 1 and library.undo() and marks(library) == {}
    assert library.attach_tags(first, "0.jpg") == 1
    assert (tags(library)["0.jpg"], marks(library)) == ("t0", {"0.jpg": True})
    with pytest.raises(InputError, match="kept aside"):
        library.attach_tags("0.jpg", "2.jpg")
    assert cli.run(["attach", str(folder)]) == 0
    assert capsys.readouterr().out == "1.jpg\tt1\t1.jpg\n"
    assert cli.run(["attach", str(folder), "1.jpg", "--dismiss"]) == 0
    assert library.index().unclear == 0
    assert cli.run(["attach", str(folder), "1.jpg", "5.jpg"]) == 0
    assert tags(library)["5.jpg"] == "t1 t5"


def test_a_deleted_copy_does_not_take_the_originals_place(album):
    library, folder = album
    shutil.copy2(folder / "0.jpg", folder / "copy.jpg")
    assert tags(library)["copy.jpg"] == "t0"
    (folder / "copy.jpg").unlink()
    library.index()
    library.add_tags({"0.jpg": ["later"]})
    (folder / "0.jpg").rename(folder / "renamed.jpg")
    assert tags(library)["renamed.jpg"] == "later t0" and marks(library)["renamed.jpg"]


def test_a_copy_made_before_an_edit_leaves_the_photo_its_tags_and_marks(album):
    library, folder = album
    shutil.copy2(folder / "0.jpg", folder / "0 as it was.jpg")
    save(ImageEnhance.Brightness(scene(0)).enhance(1.2), folder / "0.jpg")
    found = tags(library)
    assert found["0.jpg"] == found["0 as it was.jpg"] == "t0" and marks(library)["0.jpg"]


@pytest.mark.parametrize("move", [os.rename, shutil.copyfile])
@pytest.mark.parametrize("scan_between", [True, False])
def test_a_photo_moved_to_an_unopened_folder_keeps_its_tags(album, tmp_path, move, scan_between):
    library, folder = album
    (tmp_path / "other").mkdir()
    move(folder / "0.jpg", tmp_path / "other/moved.jpg")
    save(scene(99), folder / "0.jpg")
    if scan_between:
        library.index()
    with Library.open(tmp_path / "other") as other:
        assert tags(other) == {"moved.jpg": "t0"}
    assert "0.jpg" not in tags(library) and library.missing_photos() == []


@pytest.mark.parametrize("move", [os.rename, shutil.copy2])
def test_identical_files_are_told_apart(album, move):
    library, folder = album
    os.utime(shutil.copyfile(folder / "5.jpg", folder / "6.jpg"), (1e9, 1e9))
    library.index()
    library.add_tags({"5.jpg": ["first"], "6.jpg": ["second"]})
    for old, new in ("5.jpg", "b.jpg"), ("6.jpg", "a.jpg"):
        move(folder / old, folder / new)
    for old in "5.jpg", "6.jpg":
        (folder / old).unlink(missing_ok=True)
    found = tags(library)
    assert (found["b.jpg"], found["a.jpg"]) == ("first t5", "second t5")


def test_a_backup_gets_copies_and_the_drive_that_is_away_keeps_its_own(album, tmp_path):
    library, folder = album
    before = tags(library), marks(library)
    shutil.copytree(folder, tmp_path / "backup")
    folder.rename(tmp_path / "away")
    with Library.open(tmp_path / "backup") as backup:
        assert backup.index().read == 0 and (tags(backup), marks(backup)) == before
        backup.add_tags({"0.jpg": ["only in the backup"]})
        (tmp_path / "away").rename(folder)
        assert library.index().read == 0 and (tags(library), marks(library)) == before
        assert library.open_search("saved").new_matches() == []


@pytest.mark.parametrize("opened_apart", [True, False])
def test_marks_go_to_the_copies_when_the_originals_are_deleted(album, tmp_path, opened_apart):
    _, folder = album
    copy = shutil.copytree(folder, tmp_path / "copy")
    home = copy if opened_apart else copy.rename(folder / "copy").parent
    with Library.open(home) as holder:
        holder.index()
        for number in range(6):
            (folder / f"{number}.jpg").unlink()
        holder.index()
        inside = "" if opened_apart else "copy/"
        assert marks(holder) == {f"{inside}0.jpg": True, f"{inside}1.jpg": False}
        assert holder.missing_photos() == []


def test_a_renamed_folder_keeps_its_searches_descriptor_and_journal(dinov2, album, tmp_path):
    library, folder = album
    library.close()
    renamed = folder.rename(tmp_path / "renamed")
    renumber(renamed)
    save(scene(1).resize((100, 75)), renamed / "2.jpg")
    with Library.open(renamed) as again:
        assert again.descriptor == "dinov2"
        assert (again.index().read, again.descriptor) == (1, "classic")
        assert tags(again) == SHIFTED and marks(again) == {"1.jpg": True, "2.jpg": False}
        assert [step.label for step in again.history()] == ["Add Tag", "Save Search"]


@needs_time_of_change
@pytest.mark.parametrize("padding", [0, 400_000])
def test_a_date_corrected_with_size_and_time_kept_is_noticed(album, padding):
    library, folder = album
    judge.write(path := folder / "0.jpg", "-DateTimeOriginal=2020:01:01 10:00:00")
    path.write_bytes(path.read_bytes() + bytes(padding))
    library.index()
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b"2020:01:01", b"2019:06:06"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert tags(library)["0.jpg"] == "t0" and library.photos()[0].taken.year == 2019


def test_a_photo_that_is_tagged_before_it_is_read_keeps_the_tag_through_a_rename(album):
    library, folder = album
    save(scene(99), folder / "new.jpg")
    stages = []
    library.index(lambda at: stages.append(at.stage), lambda: "Indexing" in stages)
    library.add_tags({"new.jpg": ["early"]})
    (folder / "new.jpg").rename(folder / "renamed.jpg")
    assert tags(library)["renamed.jpg"] == "early"
