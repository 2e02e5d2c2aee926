"""Naming people in the window, by keyboard and in the large view."""

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from desktop_cbir.gui.boxes import within
from tests.gui.user import CONTROL, LEFT, NONE, wait_until
from tests.people.helpers import WITH_ANA, face, names
from tests.tiny_faces import box_of

Key = Qt.Key


@pytest.fixture
def host(launch, family, own):
    person = launch()
    person.open(own)
    return person


def entries(dialog):
    return [dialog.groups.item(row).text() for row in range(dialog.groups.count())]


def test_groups_are_named_merged_and_hidden_by_keyboard_with_undo(host, family):
    host.menu("Name Faces")
    dialog = host.dialog()
    assert entries(dialog)[:2] == ["Who is this?\n6 faces", "Who is this?\n5 faces"]
    host.session.library.add_tags({"ana 0.jpg": ["Earlier"]})
    host.keys((Key.Key_Z, CONTROL), Key.Key_Tab, Key.Key_Right, Key.Key_Delete)
    assert "Earlier" in family.tags()
    assert entries(dialog)[0] == "Who is this?\n5 faces"
    host.keys((Key.Key_Z, CONTROL), "A", "na", Key.Key_Return)
    assert family.people() == {"Ana": 6} and dialog.groups.currentRow() == 0
    host.keys("<", Key.Key_Return, "<b>Tom", Key.Key_Return)
    host.mnemonic(Key.Key_H)
    assert entries(dialog)[:3] == ["<b>Tom\n5 faces", "Ana\n6 faces", "Hidden\n2 faces"]
    assert entries(dialog)[dialog.groups.currentRow()] == "Who is this?\n1 face"
    dialog.groups.setCurrentRow(0)
    host.keys("a", "na", Key.Key_Return)
    assert family.people() == {"Ana": 8}
    host.keys((Key.Key_Z, CONTROL))
    assert family.people() == {"<b>Tom": 5, "Ana": 6}


def test_the_large_view_shows_names_and_takes_one(host, family):
    family.name_faces(face(family, "ana 0.jpg", 0), "Ana")
    host.select("both 1.jpg")
    host.menu("Enlarge")
    picture = host.dialog().picture
    host.settle()
    assert list(picture.names.values()) == ["Ana?"]
    toms = picture.mapFromScene(QPointF(within(picture.sceneRect(), box_of(0)).center()))
    QTest.mouseClick(picture.viewport(), LEFT, NONE, toms)
    host.keys(Key.Key_N)
    host.answer("Tom", "Name")
    host.keys(Key.Key_F, Key.Key_Delete)
    assert names(family, "both 1.jpg") == ["Tom", None] and list(picture.names.values()) == ["Tom"]
    host.keys((Key.Key_Z, CONTROL), Key.Key_S)
    wait_until(lambda: host.session.finder.round)
    host.settle()
    assert set(host.shown()[:6]) == WITH_ANA and host.view.bar.picture.isVisible()


def test_turning_faces_off_asks_first_and_keeps_the_names(host, family):
    family.name_faces(family.face_groups()[0], "Ana")
    host.menu("Settings")
    host.dialog().faces.click()
    assert family.models() == ["faces"]
    host.press("Delete")
    wait_until(lambda: not host.dialog().faces.isChecked())
    assert family.models() == [] and family.people() == {"Ana": 6}


def test_faces_are_offered_with_their_size_and_nothing_starts_unasked(user):
    user.view.sidebar.sections.choose("People")
    user.press("Find faces…")
    assert user.button("Download 39 MB")
    user.press("Cancel")
    assert user.session.library.models() == []
