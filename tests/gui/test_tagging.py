import shutil
import time

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from tests.gui.user import CONTROL, wait_until
from tests.systems import any_bytes_in_names


def teach(user):
    for colour in "red", "blue", "green":
        user.tag([f"{colour}/{n}.jpg" for n in range(4)], f"Colours|{colour}")


def choose_tag(user, tag):
    user.menu("Tags")
    user.view.sidebar.tags.tree.entries[tag].setSelected(True)
    user.settle()


def test_a_rejected_suggestion_stays_away_until_that_is_undone(user):
    teach(user)
    user.select("red/8.jpg")
    user.press("Reject Colours|red")
    assert not user.button("Accept Colours|red")
    user.menu("Undo")
    user.press("Accept Colours|red")
    assert user.tags()["red/8.jpg"] == ["Colours|red"]
    user.press("Remove Colours|red")
    assert "red/8.jpg" not in user.tags()


def test_review_accepts_all_but_the_struck_and_one_undo_takes_the_batch_back(user):
    teach(user)
    before = user.tags()
    user.menu("Review")
    user.view.sidebar.reviews.tree.entries["Colours|red"].setSelected(True)
    user.settle()
    grid = user.view.review.grid
    batch = user.names(grid.ids)
    assert len(batch) > 2 and all(path.startswith("red") for path in batch)
    user.toggle(0, False, grid)
    QTest.keyClick(grid, Qt.Key.Key_Return)
    user.settle()
    assert user.tags().keys() - before.keys() == set(batch[1:])
    assert not set(batch) & set(user.names(grid.ids))
    user.menu("Undo")
    assert user.tags() == before


def test_review_accepts_everything_above_a_confidence(user):
    teach(user)
    user.view.sidebar.review_wanted.emit("Colours|blue")
    user.settle()
    user.view.review.level.setValue(50)
    user.press("Accept all above")
    user.press("Tag")
    blue = [path for path, tags in user.tags().items() if tags == ["Colours|blue"]]
    assert len(blue) > 4 and all(path.startswith("blue") for path in blue)


def test_accepting_all_above_keeps_a_no_that_lies_below(user, library):
    teach(user)
    user.view.sidebar.review_wanted.emit("Colours|blue")
    user.settle()
    review = user.view.review
    best, worst = (int(review.grid.caption_of(review.grid.ids[at])[:-1]) for at in (0, -1))
    [refused] = user.names(review.grid.ids[-1:])
    user.toggle(refused, False, review.grid)
    review.level.setValue(best)
    user.press("Accept all above")
    user.press("Tag")
    assert worst < best and refused not in user.tags()
    assert refused not in [each.path for each in library.review("Colours|blue")]


def test_renaming_gives_a_count_first_and_can_merge(user):
    teach(user)
    choose_tag(user, "Colours|green")
    assert len(user.shown()) == 4
    user.menu("Rename")
    assert "4 photos" in user.dialog().findChild(QLabel).text()
    user.answer("Colours|blue", "Rename")
    assert user.view.sidebar.tags.tree.entries["Colours|blue"].text(1) == "8"
    assert len(user.shown()) == 36
    user.menu("Undo")
    assert user.tags()["green/0.jpg"] == ["Colours|green"]


def test_deleting_a_branch_is_undone_and_redone(user):
    teach(user)
    before = user.tags()
    choose_tag(user, "Colours")
    user.menu("Delete")
    user.press("Delete tag")
    assert user.tags() == {}
    user.menu("Undo")
    assert user.tags() == before
    user.menu("Redo")
    assert user.tags() == {}


def test_a_tag_leads_into_a_search_among_untagged_photos(user):
    teach(user)
    choose_tag(user, "Colours|green")
    user.menu("Find More Like")
    assert all(path.startswith("green") for path in user.shown()[:12])


def test_known_tags_complete_while_typing(user):
    teach(user)
    completer = user.view.inspector.entry.completer()
    completer.setCompletionPrefix("GRE")
    assert completer.currentCompletion() == "Colours|green"


def test_a_raw_file_and_its_jpeg_are_shown_and_tagged_as_one(user, folder):
    (folder / "red/0.NEF").write_bytes(b"not much of a sensor")
    wait_until(lambda: user.session.indexing.report.photos == 37)
    user.settle()
    assert len(user.shown()) == 36
    user.tag(["red/0.jpg"], "Pair")
    assert user.tags() == {"red/0.jpg": ["Pair"], "red/0.NEF": ["Pair"]}


@any_bytes_in_names
def test_markup_in_names_and_tags_stays_text(user, folder):
    name = "<b>dog & \udce9.jpg"
    shutil.copy(folder / "red/0.jpg", folder / name)
    wait_until(lambda: name in user.shown())
    user.tag([name], "<i>a&b</i>")
    labels = {label.text(): label for label in user.view.inspector.findChildren(QLabel)}
    for text in "<b>dog & \\xe9.jpg", "<i>a&b</i>":
        assert labels[text].textFormat() == Qt.TextFormat.PlainText
        assert "&lt;" in labels[text].toolTip()


def test_a_table_is_imported_and_its_unknown_paths_are_listed(user, tmp_path):
    (table := tmp_path / "tags.csv").write_text("path,tags\nred/1.jpg,Rose\nlost.jpg,Rose\n")
    user.menu("Import Tags")
    user.pick(table)
    assert user.tags() == {"red/1.jpg": ["Rose"]}
    user.press("Close")
    user.menu("Undo")
    assert user.tags() == {}


def test_the_region_tagger_shows_its_regions(user):
    teach(user)
    user.menu("Settings")
    user.dialog().tagger.setCurrentIndex(1)
    user.press("Close")
    user.select("red/8.jpg")
    user.settle()
    user.view.inspector.regions.setChecked(True)
    user.settle()
    assert "red" in [word for _, word in user.view.inspector.preview.words]


def test_embedding_asks_first_and_sidecars_leave_the_photos_alone(user, folder):
    user.tag(["red/0.jpg"], "Rose")
    original = (folder / "red/0.jpg").read_bytes()
    for form, answer in ("embed", "Cancel"), ("xmp", None):
        user.press("Export…")
        user.dialog().formats[form].setChecked(True)
        user.press("Export")
        if answer:
            user.press(answer)
    assert (folder / "red/0.jpg").read_bytes() == original
    assert b"Rose" in (folder / "red/0.jpg.xmp").read_bytes()


def test_a_destination_that_cannot_be_written_is_named(user, folder):
    user.tag(["red/0.jpg"], "Rose")
    user.press("Export…")
    user.dialog().destination.setText(str(folder / "red/0.jpg/tags.csv"))
    user.press("Export")
    assert "tags.csv" in user.window.banner.text.text()


def test_a_stack_shows_its_raw_files_tags_and_is_not_untagged(user, folder, library):
    (folder / "red/0.NEF").write_bytes(b"not much of a sensor")
    library.index()
    library.add_tags({"red/0.NEF": ["Heron"]})
    user.select("red/0.jpg")
    wait_until(lambda: user.button("Remove Heron"))
    user.view.sidebar.untagged.setChecked(True)
    user.settle()
    assert len(user.shown()) == 35


@pytest.mark.parametrize("twin", ["red/4.NEF", "red/copy.jpg"])
def test_a_photo_marked_no_takes_its_hidden_files_out_of_the_matches(user, folder, twin):
    shutil.copy(folder / "red/4.jpg", folder / twin)
    wait_until(lambda: user.session.indexing.report.photos == 37)
    for path in "red/0.jpg", "red/1.jpg", "red/2.jpg", "blue/0.jpg", "green/0.jpg":
        user.toggle(path, path.startswith("red"))
    user.press("Search")
    user.menu("Collapse Duplicates")
    [shown] = {"red/4.jpg", twin}.intersection(user.shown()[: user.grid.cells.cut])
    for expected in {"red/4.jpg", twin}, set():
        user.press("Tag all…")
        user.answer("Red", "Tag")
        assert user.tags().keys() & {"red/4.jpg", twin} == expected
        user.menu("Undo")
        user.toggle(shown, False)


def test_select_all_in_review_takes_the_batch_and_not_the_hidden_folder(user):
    teach(user)
    user.view.sidebar.review_wanted.emit("Colours|blue")
    user.menu("Select All")
    user.menu("Select All")
    assert 0 < len(user.view.inspector.selected) == len(user.view.review.grid.ids) < 36
    user.press("Done")
    assert len(user.view.inspector.selected) == 0


def test_the_undo_key_works_straight_after_typing_a_tag(user):
    user.select(0)
    user.keys((Qt.Key.Key_K, CONTROL), "Typo", Qt.Key.Key_Return)
    assert user.tags()
    user.keys((Qt.Key.Key_Z, CONTROL))
    assert user.tags() == {}


def test_tagging_among_untagged_photos_moves_on_to_the_next(user):
    user.view.sidebar.untagged.setChecked(True)
    user.settle()
    user.select(0)
    user.keys((Qt.Key.Key_K, CONTROL), "One", Qt.Key.Key_Return, "Two", Qt.Key.Key_Return)
    assert user.tags() == {"blue/0.jpg": ["One"], "blue/1.jpg": ["Two"]}


def test_closing_during_an_export_asks_first(user):
    def endless(task):
        while True:
            task.check()
            time.sleep(0.01)

    user.session.exporter.submit(endless, key="export")
    assert not user.window.close()
    user.button("Stop export").click()
    wait_until(lambda: not user.window.isVisible())
