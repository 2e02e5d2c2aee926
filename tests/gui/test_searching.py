import shutil
import threading

import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt
from PySide6.QtGui import QDropEvent, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QCheckBox

from desktop_cbir import Library
from desktop_cbir.gui import desktop
from desktop_cbir.gui.drawing.grid import PhotoGrid
from desktop_cbir.gui.state.indexing import IndexingState
from desktop_cbir.media.samples import shipped_photos
from tests.gui.user import LEFT, NONE, wait_until
from tests.indexing.test_order import index_some


def search_for_red(user):
    for path in "red/0.jpg", "red/1.jpg", "red/2.jpg", "blue/0.jpg", "green/0.jpg":
        user.toggle(path, path.startswith("red"))
    user.press("Search")


def leading_colour(user):
    return {path.split("/")[0] for path in user.shown()[:5]}


def test_a_mark_shows_at_once_and_the_order_waits_for_the_next_round(user):
    order = user.shown()
    user.toggle("red/3.jpg", True)
    assert user.grid.mark_of(int(user.grid.ids[order.index("red/3.jpg")])) is True
    user.settle()
    assert user.shown() == order
    user.press("Search")
    assert user.shown()[0] == "red/3.jpg"


def test_marks_are_undone_and_redone(user):
    user.toggle(0, True)
    user.toggle(0, False)
    first = int(user.grid.ids[0])
    seen = []
    for step in "Undo", "Undo", "Redo", "Redo":
        user.menu(step)
        seen.append(user.grid.mark_of(first))
    assert seen == [True, None, True, False]


def test_the_window_answers_while_the_learner_is_busy(user):
    gate = threading.Event()
    user.session.learner.submit(lambda _: gate.wait(60))
    user.toggle("red/0.jpg", True)
    user.view.bar.go()
    user.session.tagging.add(user.grid.ids[:1], "Meanwhile")
    wait_until(user.tags)
    assert user.session.finder.round is None
    gate.set()
    user.settle()
    assert user.shown()[0] == "red/0.jpg"


def test_dragging_the_line_changes_the_matches(user):
    search_for_red(user)
    grid = user.grid
    grid.set_row_height(70)
    line = grid.on_screen(grid.cells.line()).center()
    target = grid.on_screen(grid.cells.cell(3)).center() + QPoint(10, 0)
    QTest.mousePress(grid.viewport(), LEFT, NONE, line)
    QTest.mouseMove(grid.viewport(), target)
    QTest.mouseRelease(grid.viewport(), LEFT, NONE, target)
    user.settle()
    assert grid.cells.cut == len(user.session.browser.matches()) == 4


def test_what_is_left_to_find_follows_the_line(user):
    search_for_red(user)
    for colour in "blue", "green":
        for number in range(1, 7):
            user.toggle(f"{colour}/{number}.jpg", False)
    user.press("Next round")
    assert "probably complete" in user.view.results.header.note.text()
    user.select(3)
    user.keys(Qt.Key.Key_L)
    left = user.session.browser.listing.remaining
    assert 0 < left.low <= 8 <= left.high
    assert f"about {left.expected} more to find" in user.view.results.header.note.text()


def test_tag_all_honours_late_marks_and_one_undo_takes_it_back(user):
    search_for_red(user)
    late = user.shown()[3]
    user.toggle(late, False)
    user.press("Tag all…")
    user.answer("Red", "Tag")
    assert "red/0.jpg" in user.tags() and late not in user.tags()
    labels = user.session.library._catalogue.labels
    assert set(user.names(labels.evidence()["Red"].denied)) == {late, "blue/0.jpg", "green/0.jpg"}
    user.menu("Undo")
    assert labels.evidence() == {}


def test_the_last_search_returns_after_a_restart(user, launch, folder):
    search_for_red(user)
    order = user.shown()
    user.window.close()
    again = launch()
    assert again.window.preferences["recent"] == [str(folder)]
    again.open(folder)
    assert again.shown() == order


def test_a_saved_search_points_out_new_matches(user, folder):
    search_for_red(user)
    user.menu("Save Search")
    user.answer("<b>Reds</b>", "Save")
    user.menu("Undo")
    assert user.session.finder.name == "<b>Reds</b>"
    user.menu("Redo")
    user.press("Start over")
    Image.open(folder / "red/0.jpg").rotate(180).save(folder / "later.jpg")
    wait_until(lambda: "later.jpg" in user.shown())
    user.menu("Searches")
    user.view.sidebar.searches.tree.entries["<b>Reds</b>"].setSelected(True)
    user.settle()
    assert "1 new" in user.view.results.header.note.text()
    assert len(user.session.finder.query.relevant) == 3


def test_a_rectangle_on_the_preview_searches_for_that_part(user, folder):
    both = Image.open(folder / "blue/0.jpg").resize((300, 200))
    both.paste(Image.open(folder / "green/0.jpg").resize((150, 200)))
    both.save(folder / "both.png")
    wait_until(lambda: "both.png" in user.shown())
    user.settle()
    user.select("both.png")
    user.settle()
    preview = user.view.inspector.preview
    QTest.mousePress(preview, LEFT, NONE, QPoint(1, 1))
    QTest.mouseRelease(preview, LEFT, NONE, QPoint(preview.width() // 2 - 8, 198))
    user.settle()
    assert user.shown()[0].startswith("green")


def test_a_pasted_picture_is_searched_for(user, folder):
    QApplication.clipboard().setImage(QImage(str(folder / "green/1.jpg")))
    user.menu("Paste")
    QApplication.clipboard().clear()
    assert leading_colour(user) == {"green"}


@pytest.mark.parametrize("sound", [True, False])
def test_a_dropped_file_is_searched_for_or_refused(user, folder, tmp_path, sound):
    outside = shutil.copy(folder / "red/4.jpg" if sound else __file__, tmp_path / "outside.jpg")
    content: QMimeData = desktop.as_files([str(outside)])
    user.window.dropEvent(
        QDropEvent(QPointF(300, 300), Qt.DropAction.CopyAction, content, LEFT, NONE)
    )
    user.settle()
    assert leading_colour(user) == {"red" if sound else "blue"}
    assert user.window.banner.isVisible() != sound


def test_words_without_the_model_offer_it_and_download_nothing(user):
    user.view.bar.box.setText("a heron")
    user.press("Search")
    assert user.button("Download 1,593 MB")
    user.press("Cancel")
    assert user.session.indexing.chosen.name == "classic"


def test_the_models_are_built_again_only_on_a_yes(launch, scenes, monkeypatch):
    def install(name, source, task, again):
        built.append((name, again))
        return scenes.descriptors.chosen

    built, user = [], launch()
    monkeypatch.setattr("desktop_cbir.descriptors.install.install", install)
    user.open(scenes.names.folder)
    user.menu("Settings")
    for answer, expected in ("Cancel", []), ("Download 1,505 MB", [("siglip2", True)]):
        user.press("Build again…")
        user.press(answer)
        assert built == expected
    assert not user.session.indexing.paused


def test_switching_to_the_model_keeps_marks_and_brings_words(launch, tmp_path, request):
    (photos := tmp_path / "real").mkdir()
    for name in "chelsea", "coffee", "rocket", "astronaut":
        shipped_photos()[name].save(photos / f"{name}.jpg")
    user = launch()
    user.open(photos)
    user.toggle("coffee.jpg", False)
    request.getfixturevalue("siglip2")
    user.press("Get the model…")
    user.view.bar.box.setText("a cat")
    user.view.bar.go()
    user.settle()
    assert (user.shown()[0], user.shown()[-1]) == ("chelsea.jpg", "coffee.jpg")
    assert "A second model (88 MB)" in user.view.offer.text.text()
    request.getfixturevalue("dinov2")
    user.press("Use the model")
    assert user.session.library.models() == ["dinov2"] and not user.view.offer.isVisible()
    assert user.session.indexing.coverage["dinov2"].described == 4
    (other := tmp_path / "other").mkdir()
    user.open(other)
    assert user.session.library.models() == ["dinov2"]


def test_the_plots_say_what_they_rest_on_and_lead_to_the_guesses(user, tmp_path):
    search_for_red(user)
    plots = user.view.plots
    assert "100% right" in plots.recall.caption.text()
    plots.truth.setCurrentText("Folder: red")
    plots.others.setChecked(True)
    user.settle()
    assert set(plots.curves) == {"plfsvm", "plfsvm-paper", "svm", "rocchio"}
    assert not plots.curves["svm"].estimated and not plots.drawing.measured.estimated
    user.menu("Save Plots")
    user.pick(tmp_path / "plots.png")
    assert Image.open(tmp_path / "plots.png").width > 200
    user.press("Options of the plots")
    user.press("All guesses…")
    guesses = user.dialog().findChild(PhotoGrid)
    assert "trust" in guesses.caption_of(guesses.ids[0])
    user.dialog().findChild(QCheckBox).click()
    assert "×" in guesses.caption_of(guesses.ids[0])
    user.toggle(0, False, guesses)
    assert int(guesses.ids[0]) in user.session.finder.query.irrelevant


def test_settings_choose_the_method(user):
    search_for_red(user)
    user.menu("Settings")
    user.dialog().method.setCurrentText("Rocchio")
    user.press("Close")
    assert user.session.finder.round.query.method == "rocchio"


def test_a_search_during_indexing_says_how_many_photos_it_saw(launch, folder, monkeypatch):
    with Library.open(folder) as library:
        read = index_some(library, 10)
    user = launch()
    with monkeypatch.context() as held:
        held.setattr(IndexingState, "start", IndexingState.pause)
        user.window.open_folder(folder)
        user.settle()
    user.toggle(min(read), True)
    user.press("Search")
    assert user.view.results.header.note.text().startswith(f"Only {len(read)} of 36 photos")
    user.session.indexing.start()
    user.settle()
    user.view.bar.go()
    user.settle()
    assert "Only" not in user.view.results.header.note.text()


def test_the_open_subfolder_is_what_the_index_attends_to(user):
    user.view.sidebar.folders.tree.entries["red"].setSelected(True)
    user.settle()
    assert user.session.indexing.priority.subfolder == "red"
    assert set(user.names(user.session.indexing.priority.on_screen)) <= set(user.shown())
