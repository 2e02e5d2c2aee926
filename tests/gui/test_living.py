"""Browsing by time, the large view, duplicates, tags and sidecars, by keyboard alone."""

import shutil
from datetime import date

import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QTreeWidget

from desktop_cbir import Filter
from tests import judge, pictures
from tests.gui.user import CONTROL, LEFT, NONE, SHIFT, wait_until

Key, ALT = Qt.Key, Qt.KeyboardModifier.AltModifier
FRESH = {"writing": False}
LISBON, TOKYO = (38.7139, -9.1335), (35.68, 139.76)


@pytest.fixture
def diarist(launch, own, indexed):
    """Someone with six photos from each of March and July in four years, named by their day."""
    days = [(y, m, d) for y in range(2019, 2023) for m in (3, 7) for d in range(1, 7)]
    for seed, (year, month, day) in enumerate(days):
        taken, where = f"{year}:{month:02}:{day:02} 12:00:00", LISBON if year < 2022 else TOKYO
        pictures.save_with(own / f"{year}.{month}.{day}.jpg", seed, taken, where)
    judge.write(own / "2020.3.2.jpg", "-XMP:PersonInImage=Ana")
    (user := launch(FRESH)).open(own)
    return user


def on_top(user):
    return user.shown()[user.grid.visible().start]


def chips(user):
    return user.view.results.filters.chips.texts


def first_entry(user, number):
    user.keys((Key(Key.Key_0 + number), CONTROL), Key.Key_End, Key.Key_Home, Key.Key_Space)


def through_menu(user, menu, *letters):
    user.keys((menu, ALT))
    for letter in letters:
        QTest.keyClick(QApplication.activePopupWidget(), letter)
    user.settle()


def test_the_grid_has_months_in_either_order_and_captions(diarist):
    user = diarist
    assert [m.name for m in user.grid.months][:2] == ["July 2022", "March 2022"]
    user.keys("]", "]")
    assert on_top(user) == "2021.7.6.jpg" and user.view.results.scrubber.current.year == 2021
    through_menu(user, Key.Key_V, Key.Key_R, Key.Key_O)
    assert (on_top(user), user.grid.months[0].name) == ("2019.3.1.jpg", "March 2019")
    through_menu(user, Key.Key_V, Key.Key_C, Key.Key_D)
    wait_until(lambda: user.grid.tile(0))
    assert user.grid.subtitle_of(user.grid.tile(0).row) == "1 Mar 2019" and user.grid.cells.foot


def test_every_month_is_two_clicks_away(diarist):
    scrubber = diarist.view.results.scrubber
    for month in diarist.grid.months[::-1]:
        for text in str(month.year), month.name[:3]:
            [area] = [area for area, label, _ in scrubber.targets() if label == text]
            QTest.mouseClick(scrubber, LEFT, NONE, area.center())
        assert month.first in diarist.grid.visible() and scrubber.current == month


def test_dates_places_and_people_have_counts_and_become_chips(diarist):
    user, sidebar = diarist, diarist.view.sidebar
    for number, page, chip, count in [
        (5, sidebar.dates, "2022", 12),
        (6, sidebar.places, "Japan", 12),
        (7, sidebar.people, "Ana", 1),
    ]:
        first_entry(user, number)
        assert (chips(user), len(user.shown())) == ([chip], count)
        assert page.tree.entries[chip].text(1) == str(count)
        user.keys((Key.Key_X, CONTROL | SHIFT))
        assert (chips(user), page.tree.names(), len(user.shown())) == ([], [], 48)


def test_a_typed_date_is_taken_whole(diarist):
    diarist.keys((Key.Key_5, CONTROL), Key.Key_Tab, "2019", Key.Key_Return)
    diarist.keys((Key.Key_A, CONTROL), "2022-03-04", Key.Key_Return)
    assert diarist.session.browser.how.where == Filter(since=date(2022, 3, 4))
    diarist.keys((Key.Key_A, CONTROL), "soon", Key.Key_Return)
    assert len(diarist.shown()) == 9 and "no date" in diarist.view.status.notice.text()


def test_an_area_is_picked_on_the_map(diarist):
    diarist.keys((Key.Key_M, CONTROL | SHIFT))
    assert diarist.dialog().go.text() == "Show 48 photos"
    diarist.keys(*[Key.Key_Right] * 3, Key.Key_Return)
    assert chips(diarist) == ["Area on the map"]
    assert {path[:4] for path in diarist.shown()} == {"2022"}


def test_the_window_comes_back_as_it_was_left(diarist, launch, tmp_path):
    first_entry(diarist, 6)
    diarist.keys(Key.Key_Down, (Key.Key_0, CONTROL))
    through_menu(diarist, Key.Key_V, Key.Key_R, Key.Key_O)
    diarist.keys("]", (Key.Key_E, CONTROL))
    diarist.dialog().formats["json"].setChecked(True)
    diarist.dialog().destination.setText(str(tmp_path / "mine.json"))
    diarist.press("Export")
    shown = diarist.shown()
    diarist.window.close()
    (later := launch()).window.resume()
    wait_until(lambda: later.session.indexing.report)
    later.settle()
    assert (later.shown(), on_top(later), chips(later)) == (shown, "2019.7.1.jpg", ["Portugal"])
    assert later.view.sidebar.places.tree.names() == ["Portugal"]
    later.keys((Key.Key_E, CONTROL))
    assert later.dialog().formats["json"].isChecked()
    assert later.dialog().destination.text() == str(tmp_path / "mine.json")


def test_the_large_view_shows_facts_takes_tags_and_has_its_neighbours_ready(launch, own):
    for seed in range(4):
        pictures.save_with(own / f"{seed}.jpg", seed, tags={272: "X-T3"}, size=(3000, 2000))
    (user := launch()).open(own)
    user.keys(Key.Key_Space)
    viewer, inspector = user.dialog(), user.view.inspector
    assert viewer.isAncestorOf(inspector) and "X-T3" in inspector.facts.text()
    assert "own" in inspector.facts.text() and 384 < viewer.picture.pixmap.width() < 3000
    before = viewer.picture.pixmap.cacheKey()
    QTest.keyClick(viewer, Key.Key_Right)  # No waiting follows.
    assert viewer.picture.pixmap.cacheKey() != before and viewer.picture.pixmap.width() > 384
    user.settle()
    user.keys((Key.Key_1, CONTROL))
    assert viewer.picture.pixmap.width() == 3000
    assert viewer.picture.transform().m11() * 1000 == pytest.approx(3000, rel=0.01)
    user.keys("t", "Portrait", Key.Key_Return, "p")
    assert user.tags() == {"1.jpg": ["Portrait"]} and "3 of 4" in viewer.caption.text()
    assert user.names(user.session.finder.query.relevant) == ["1.jpg"]
    user.keys((Key.Key_Z, CONTROL), (Key.Key_Z, CONTROL), Key.Key_Escape)
    assert user.tags() == {} and user.view.isAncestorOf(inspector) and inspector.preview.isVisible()


def test_duplicates_are_merged_kept_apart_and_trashed(user, folder, trash):
    for seed, name in enumerate("ab"):
        pictures.save(folder / f"{name}.png", seed=70 + seed, size=(400 - 80 * seed, 300))
    Image.open(folder / "a.png").resize((200, 150)).save(folder / "a small.png")
    shutil.copy(folder / "red/0.jpg", folder / "red/0 copy.jpg")
    user.menu("Rescan")
    user.tag(["a small.png"], "Mine")
    user.keys((Key.Key_D, CONTROL))
    dialog = user.dialog()
    titles = [dialog.list.item(row).text() for row in range(dialog.list.count())]
    assert titles == ["2 near  ·  a.png", "2 exact  ·  0.jpg"]
    assert any("400 × 300" in each.text() for each in dialog.findChildren(QLabel))
    user.mnemonic(Key.Key_M)
    assert user.tags() == {"a.png": ["Mine"], "a small.png": ["Mine"]}
    user.mnemonic(Key.Key_T)
    assert (folder / "a small.png").exists() and len(user.dialogs()) == 2
    user.keys(Key.Key_Return)
    assert trash() == ["a small.png"] and "a small.png" not in user.shown()
    user.mnemonic(Key.Key_N)
    assert dialog.heading.text() == "No duplicates are left."
    user.keys(Key.Key_Escape)
    assert user.session.library.duplicates() == []
    user.keys((Key.Key_Z, CONTROL))
    assert user.session.library.duplicates() == [["red/0 copy.jpg", "red/0.jpg"]]


def test_keeping_the_lesser_copy_is_refused_before_any_question(user, folder, trash):
    Image.open(folder / "red/0.jpg").reduce(2).save(folder / "small.jpg")
    user.menu("Rescan")
    user.menu("Settle Duplicates")
    user.press("Keep this one")
    user.press("Move the others to the trash…")
    assert "more pixels" in user.dialog().note.text() and len(user.dialogs()) == 1


def test_a_copy_in_another_added_folder_stays_until_it_is_ticked(user, folder, trash):
    shutil.copy(folder / "red/0.jpg", folder / "blue/backup.jpg")
    user.session.library.add_folder(folder / "blue")
    user.menu("Rescan")
    user.menu("Settle Duplicates")
    user.press("Move the others to the trash…")
    assert "Tick those" in user.dialog().note.text() and len(user.dialogs()) == 1
    user.press("It may be your backup. Trash it too")
    user.press("Move the others to the trash…")
    user.press("Move to trash")
    assert trash() == ["backup.jpg"]


def test_identical_copies_go_at_once_but_a_backup_only_when_ticked(user, folder, trash):
    (folder / "backup").mkdir()
    for number in range(3):
        shutil.copy(folder / f"red/{number}.jpg", folder / f"red/{number} copy.jpg")
        shutil.copy(folder / f"blue/{number}.jpg", folder / "backup")
    user.session.library.add_folder(folder / "backup")
    user.menu("Rescan")
    user.tag(["red/0 copy.jpg"], "Mine")
    user.menu("Trash Identical Copies")
    table = user.dialog().table
    rows = {
        item.text(0): item for item in map(table.topLevelItem, range(table.topLevelItemCount()))
    }
    ticked = [name for name in rows if rows[name].checkState(0) == Qt.CheckState.Checked]
    assert ticked == [f"red/{number} copy.jpg" for number in range(3)] and len(rows) == 6
    rows["red/2 copy.jpg"].setCheckState(0, Qt.CheckState.Unchecked)
    rows["backup/1.jpg"].setCheckState(0, Qt.CheckState.Checked)
    pictures.save(folder / "red/1.jpg", seed=77)
    user.press("Move to trash")
    assert trash() == ["0 copy.jpg", "1.jpg"] and not (folder / "backup/1.jpg").exists()
    assert user.tags() == {"red/0.jpg": ["Mine"]} and "red/0 copy.jpg" not in user.shown()
    assert "red/1 copy.jpg" in user.dialog().findChild(QTreeWidget).topLevelItem(0).text(0)


def test_a_sidecar_that_seemed_foreign_can_be_accepted(user, folder):
    user.tag(["red/0.jpg"], "Mine")
    user.session.library.write_sidecars()
    (folder / "red/0.jpg.xmp").rename(folder / "red/1.jpg.xmp")
    user.menu("Rescan")
    assert user.tags() == {"red/0.jpg": ["Mine"]}
    user.select("red/1.jpg")
    user.menu("Accept Its Sidecar")
    assert user.tags()["red/1.jpg"] == ["Mine"]


def test_sharing_takes_the_selected_photo_and_never_all_that_are_tagged(user, tmp_path):
    user.tag(["red/0.jpg", "red/1.jpg"], "Secret")
    user.select("blue/0.jpg")
    user.menu("Export")
    user.press("Pictures to share")
    user.dialog().destination.setText(str(tmp_path / "out"))
    user.press("Export")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["001.jpg"]
    assert Image.open(tmp_path / "out/001.jpg").resize((1, 1)).getpixel((0, 0))[2] > 150


def test_tags_are_filtered_moved_merged_renamed_and_undone(user):
    for number, tag in enumerate(["Animals|Dog", "Cat", "Kitten"]):
        user.tag([f"red/{number}.jpg"], tag)

    def pick(text):
        user.keys((Key.Key_T, CONTROL), (Key.Key_A, CONTROL), text, Key.Key_Return)
        assert text in "".join(user.view.sidebar.tags.tree.names())

    pick("Cat")
    assert user.view.sidebar.tags.tree.entries["Kitten"].isHidden()
    user.keys((Key.Key_M, CONTROL), "animals", Key.Key_Return)
    pick("Kit")
    user.keys((Key.Key_G, CONTROL), "Cat", Key.Key_Return)
    assert user.session.library.tags() == {"Animals": 3, "Animals|Cat": 2, "Animals|Dog": 1}
    pick("Dog")
    user.keys(Key.Key_F2, "Hound", Key.Key_Return)
    assert user.tags()["red/0.jpg"] == ["Hound"]
    user.view.sidebar.name.setFocus()
    user.keys((Key.Key_Z, CONTROL))
    pick("Dog")
    user.keys(Key.Key_Delete, Key.Key_Return)
    assert "red/0.jpg" not in user.tags()
    pick("Cat")
    user.keys((Key.Key_R, CONTROL))
    assert user.view.review.isVisible() and user.view.review.tag == "Animals|Cat"


def test_a_typed_word_is_the_existing_tag_unless_a_new_one_is_asked_for(user):
    for number, typed in enumerate(["Animals|Dog", "dog", "|Dog"]):
        user.tag([f"red/{number}.jpg"], typed)
    assert list(user.tags().values()) == [["Animals|Dog"], ["Animals|Dog"], ["Dog"]]
    user.keys((Key.Key_K, CONTROL), Key.Key_Escape)
    assert user.grid.hasFocus()


def test_stale_sidecars_are_counted_once_in_use_and_then_written_after_each_change(user, folder):
    user.keys(Key.Key_Home, (Key.Key_Right, SHIFT), (Key.Key_K, CONTROL), "Sky", Key.Key_Return)
    assert user.view.status.sidecars.isHidden() and not list(folder.rglob("*.xmp"))
    user.keys((Key.Key_E, CONTROL | SHIFT), Key.Key_Return)
    user.keys((Key.Key_K, CONTROL), "Sea", Key.Key_Return)
    assert user.button("2 sidecars out of date")
    user.keys((Key.Key_E, CONTROL | SHIFT))
    user.mnemonic(Key.Key_F)
    user.keys(Key.Key_Return)
    assert len(list(folder.rglob("*.xmp"))) == 2 and user.view.status.sidecars.isHidden()
    user.keys((Key.Key_Z, CONTROL))
    assert judge.keywords(folder / "blue/0.jpg.xmp")[0] == {"Sky"}


def test_an_export_offers_what_is_shown_and_its_counts_add_up(user, folder):
    pictures.save_raw(folder / "red/0.dng")
    user.menu("Rescan")
    user.tag(["red/0.jpg", "red/1.jpg"], "Red")
    user.session.library.write_sidecars("red/1.jpg")
    user.tag(["blue/0.jpg"], "Zinc")
    first_entry(user, 2)
    user.keys((Key.Key_E, CONTROL))
    scope = user.dialog().scope
    assert scope.currentText() == "The 2 photos shown (3 files)"
    assert scope.itemText(scope.count() - 1) == "All 3 tagged photos (4 files)"
    user.dialog().formats["xmp"].setChecked(True)
    user.keys(Key.Key_Return)
    assert (
        user.view.status.notice.text() == "Sidecars for 3 files: 2 written, 1 already up to date."
    )


def test_a_search_right_after_opening_waits_for_the_index(launch, own, indexed):
    for seed in range(4):
        pictures.save_with(own / f"{seed}.jpg", seed, position=TOKYO if seed else LISBON)
    (user := launch()).window.open_folder(own)
    user.view.bar.box.setText("Lisbon")
    user.view.bar.go()
    wait_until(lambda: user.session.finder.is_waiting)
    wait_until(lambda: user.session.indexing.report)
    user.settle()
    assert user.window.banner.isHidden() and user.view.bar.box.labels() == ["Place: Lisbon"]
    assert user.names(user.session.browser.matches()) == ["0.jpg"]


def test_review_starts_each_tag_afresh_and_accepts_what_it_shows(user):
    for colour in "red", "blue":
        user.tag([f"{colour}/{number}.jpg" for number in range(5)], colour)
    review = user.view.review
    first_entry(user, 4)
    review.mode.setCurrentIndex(1)
    user.keys(Key.Key_Down)
    shown = [int(review.grid.caption_of(photo)[:-1]) for photo in review.grid.ids]
    assert user.view.sidebar.reviews.tree.entries[review.tag].text(1) == f"+{len(shown)}"
    review.level.setValue(level := sorted(shown)[len(shown) // 2])
    user.press("Accept all above")
    user.press("Tag")
    assert user.session.library.tags()[review.tag] == 5 + sum(each >= level for each in shown)
