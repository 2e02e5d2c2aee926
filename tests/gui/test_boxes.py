"""Seeing where a photo matched, and pointing at a thing."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from desktop_cbir import Box
from desktop_cbir.gui.boxes import within
from tests.gui.user import LEFT, NONE, wait_until
from tests.scenes import BOXES, is_on

CATS = {f"cat {number}.jpg" for number in range(4)}


@pytest.fixture
def person(launch, scenes):
    person = launch()
    person.open(scenes.names.folder)
    return person


def enlarge(person, path):
    person.select(path)
    person.menu("Enlarge")
    return person.dialog()


def draw(person, viewer, box):
    picture = viewer.picture
    area = picture.mapFromScene(within(picture.sceneRect(), box)).boundingRect()
    QTest.mousePress(picture.viewport(), LEFT, NONE, area.topLeft())
    QTest.mouseRelease(picture.viewport(), LEFT, NONE, area.bottomRight())
    person.settle()


def test_results_show_their_box_and_zoom_to_it(person):
    person.view.bar.box.setText("cat")
    person.press("Search")
    person.select(0)
    person.settle()
    assert is_on(person.view.inspector.preview.box, person.shown()[0])
    wait_until(lambda: person.grid.tile(0))
    whole = person.grid.tile(0).pixmap.toImage()
    person.menu("Zoom to the Boxes")
    assert person.view.results.close_up.isChecked()
    wait_until(lambda: person.grid.tile(0))
    zoomed = person.grid.tile(0)
    assert zoomed.pixmap.toImage() != whole
    assert zoomed.box.left < 0.5 < zoomed.box.right


@pytest.mark.parametrize("text", ["rocket", "black and white", "giraffe"])
def test_no_box_is_drawn_on_a_thing_that_fills_the_frame_or_is_not_there(person, text):
    person.view.bar.box.setText(text)
    person.press("Search")
    assert not any(person.grid.boxes_of(person.grid.ids.tolist()).values())


def test_a_box_in_the_large_view_marks_the_photo_and_can_start_a_search(person, scenes):
    viewer = enlarge(person, "cat 2.jpg")
    draw(person, viewer, BOXES["cat 2.jpg"])
    [mark] = scenes.current_search().marks()
    assert (mark.path, mark.relevant, is_on(mark.box, mark.path)) == ("cat 2.jpg", True, True)
    QTest.keyClick(viewer, Qt.Key.Key_Z)
    assert viewer.picture.zoom > 2
    person.press("Search for the box")
    assert set(person.shown()[:4]) == CATS
    assert person.session.finder.query.pictures


def test_a_yes_keeps_the_box_and_a_tiny_box_is_refused(user, library):
    viewer = enlarge(user, "red/0.jpg")
    draw(user, viewer, Box(0.5, 0.5, 0.52, 0.53))
    assert "pixels" in user.window.banner.text.text()
    assert library.current_search().marks() == []
    draw(user, viewer, Box(0.1, 0.1, 0.6, 0.6))
    QTest.keyClick(viewer, Qt.Key.Key_P)
    user.settle()
    assert library.current_search().marks()[0].box.right == pytest.approx(0.6, abs=0.01)


def test_during_a_search_a_box_on_the_preview_is_a_mark(user, library):
    user.toggle("red/0.jpg", True)
    user.press("Search")
    user.select("red/1.jpg")
    user.settle()
    QTest.mousePress(user.view.inspector.preview, LEFT, NONE, QPoint(40, 40))
    QTest.mouseRelease(user.view.inspector.preview, LEFT, NONE, QPoint(140, 140))
    user.settle()
    marks = library.current_search().marks()
    assert [(mark.path, bool(mark.box)) for mark in marks] == [
        ("red/0.jpg", False),
        ("red/1.jpg", True),
    ]


def test_a_suggestion_shows_where_it_saw_the_word(person, scenes, tmp_path):
    scenes.add_tags(
        {"cat 0.jpg": "cat", "cat 1.jpg": "cat", "cat 2.jpg": "cat", "cup 0.jpg": "cup"}
    )
    person.select("cat 3.jpg")
    inspector = person.view.inspector
    wait_until(lambda: person.button("Accept cat"))
    inspector.suggestions.pointed_at.emit("cat")
    assert is_on(inspector.preview.box, "cat 3.jpg")


def test_a_user_of_siglip_is_offered_the_change(siglip, launch, tmp_path):
    (folder := tmp_path / "none").mkdir()
    person = launch()
    person.open(folder)
    assert person.session.indexing.chosen.name == "siglip"
    assert "small things" in person.view.offer.text.text()
    person.press("Get the model…")
    assert person.button("Download 1,593 MB")
    person.press("Cancel")
    person.press("No thanks")
    assert not person.view.offer.isVisible()
