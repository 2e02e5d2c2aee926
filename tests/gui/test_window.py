import shutil
import sys
import threading

import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QTreeWidget

from desktop_cbir import Library
from desktop_cbir.gui.app import report_errors_in
from desktop_cbir.gui.theme import colours
from tests.gui.user import SHIFT, wait_until


def test_without_a_folder_it_offers_a_sample(launch):
    user = launch()
    user.window.page.sample.click()
    wait_until(lambda: user.session.indexing.report)
    assert user.session.indexing.report.photos > 50
    assert user.session.indexing.report.problems == {}


def test_a_missing_folder_is_named_and_the_open_one_stays(user, tmp_path):
    user.window.open_folder(tmp_path / "nowhere")
    assert "nowhere does not exist" in user.window.banner.text.text()
    assert len(user.shown()) == 36


def test_an_empty_folder_says_what_to_do(user, tmp_path):
    (tmp_path / "empty").mkdir()
    user.open(tmp_path / "empty")
    assert "no photos in this folder" in user.grid.empty_text


def test_files_that_cannot_be_read_are_listed_with_reasons(user, folder):
    (folder / "empty.jpg").touch()
    user.press("1 file with problems")
    item = user.dialog().findChild(QTreeWidget).topLevelItem(0)
    assert (item.text(0), item.text(1)) == ("empty.jpg", "The file is empty.")


def test_added_and_removed_photos_are_noticed(user, folder):
    (folder / "red/3.jpg").rename(folder / "moved.jpg")
    (folder / "red/4.jpg").unlink()
    wait_until(lambda: len(user.shown()) == 35 and "moved.jpg" in user.shown())


def test_closing_during_indexing_keeps_a_tag_made_at_the_last_moment(launch, folder):
    user = launch()
    user.window.open_folder(folder)
    wait_until(lambda: len(user.grid.ids))
    user.session.tagging.add(user.grid.ids[:1], "Last")
    user.window.close()
    with Library.open(folder) as library:
        library.index()
        assert [photo.tags for photo in library.photos() if photo.tags] == [["Last"]]


def test_clearing_the_cache_pauses_and_resuming_rebuilds_it(user):
    user.tag(["red/0.jpg"], "Kept")
    user.menu("Settings")
    assert "MB" in user.dialog().disk.text()
    user.press("Clear this folder’s cache")
    user.press("Clear")
    user.press("Close")
    assert len(user.session.library.snapshots.current().ids) == 0
    user.press("Resume indexing")
    assert len(user.session.library.snapshots.current().ids) == 36
    assert user.tags() == {"red/0.jpg": ["Kept"]}


def test_filters_combine_with_each_other_and_with_a_search(user):
    user.tag(["red/1.jpg"], "Done")
    user.toggle("red/11.jpg", True)
    user.press("Search")
    filters = user.view.sidebar
    user.view.sidebar.folders.tree.entries["red"].setSelected(True)
    filters.name.setText("1")
    filters.untagged.setChecked(True)
    user.settle()
    assert user.shown() == ["red/11.jpg", "red/10.jpg"]
    filters.dates.until.setText("1990")
    filters.dates.until.editingFinished.emit()
    user.settle()
    assert "filters" in user.grid.empty_text and user.shown() == []
    user.press("Clear filters")
    assert len(user.shown()) == 36


def test_duplicates_are_listed_or_collapsed(launch, tmp_path):
    from desktop_cbir.media.samples import shipped_photos

    (folder := tmp_path / "real").mkdir()
    for name, photo in shipped_photos().items():
        photo.save(folder / f"{name}.jpg")
    shutil.copy(folder / "coffee.jpg", folder / "copy.jpg")
    Image.open(folder / "chelsea.jpg").reduce(2).save(folder / "smaller.jpg", quality=70)
    user = launch()
    user.open(folder)
    everything = set(user.shown())
    user.menu("List Only Duplicates")
    assert user.shown() == ["chelsea.jpg", "smaller.jpg", "coffee.jpg", "copy.jpg"]
    user.menu("Collapse Duplicates")
    assert everything - set(user.shown()) == {"smaller.jpg", "copy.jpg"}


def test_the_large_view_moves_zooms_and_marks(user):
    user.select(0)
    user.grid.setFocus()
    user.keys(Qt.Key.Key_Space)
    viewer = user.dialog()
    user.keys(Qt.Key.Key_Right, Qt.Key.Key_Plus)
    assert viewer.picture.zoom == 1.5 and "2 of 36" in viewer.caption.text()
    user.keys("p", Qt.Key.Key_Escape)
    assert user.session.finder.query.relevant == {int(user.grid.ids[1])}


def test_a_run_of_photos_is_selected_and_their_paths_copied(user, folder):
    user.select("blue/2.jpg")
    user.select("blue/4.jpg", SHIFT)
    user.menu("Copy Path")
    copied = QApplication.clipboard().text().splitlines()
    QApplication.clipboard().clear()
    assert copied == [str(folder / f"blue/{n}.jpg") for n in (2, 3, 4)]


def test_the_dark_theme_reaches_the_plots(user):
    user.toggle(0, True)
    user.press("Search")
    user.menu("Settings")
    user.dialog().theme.setCurrentText("Dark")
    user.press("Close")
    assert user.view.plots.recall.plot.backgroundBrush().color().name() == colours().base
    assert user.view.plots.recall.plot.backgroundBrush().color().lightness() < 64


@pytest.mark.qt_no_exception_capture
def test_an_unexpected_error_is_logged_and_the_window_lives_on(user, home, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    report_errors_in(user.window)
    user.session.learner.submit(lambda _: 1 / 0)
    user.settle()
    assert str(home / "desktop-cbir.log") in user.window.banner.text.text()
    assert "ZeroDivisionError" in (home / "desktop-cbir.log").read_text()
    user.toggle("red/0.jpg", True)
    user.press("Search")
    assert user.shown()[0] == "red/0.jpg"


def test_garbage_is_freed_on_the_windows_thread_alone(user):
    freed_on = []

    class Cycle:
        def __del__(self):
            freed_on.append(threading.current_thread())

    def litter(_):
        for _ in range(20_000):
            cycle = Cycle()
            cycle.itself = cycle

    user.session.learner.submit(litter)
    wait_until(lambda: freed_on and not user.session.is_busy())
    assert set(freed_on) == {threading.main_thread()}
