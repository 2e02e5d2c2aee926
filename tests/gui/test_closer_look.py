"""The window looks closer while the user is idle, and disturbs nobody with it."""

import pytest
from PySide6.QtCore import Qt

from desktop_cbir.gui.state import closer
from tests.gui.user import wait_until
from tests.search.test_closer_look import specks  # noqa: F401  (a fixture)


@pytest.fixture
def person(specks, launch, own, monkeypatch):  # noqa: F811
    monkeypatch.setattr(closer, "_IDLE_MILLISECONDS", 300)
    person = launch()
    person.open(own)
    return person


def search(person, is_pointing):
    person.view.results.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, is_pointing)
    person.session.finder.start(text="yellow")
    wait_until(lambda: person.session.browser.listing.cut is not None)
    assert person.shown()[0] == "smudge.png"


def test_an_idle_user_sees_it_at_once_and_has_nothing_to_undo_but_the_search(person):
    search(person, is_pointing=False)
    wait_until(lambda: person.shown()[0] == "speck.png")
    assert person.action("Undo").text().endswith("New Search")
    assert person.session.library.current_search().results(1)[0].path == "speck.png"


def test_under_the_pointer_it_waits_for_a_click_that_can_be_undone(person):
    search(person, is_pointing=True)
    order = person.shown()
    wait_until(lambda: person.button("Show closer look"))
    person.settle()
    assert person.shown() == order
    person.press("Show closer look")
    assert person.shown()[0] == "speck.png" and not person.button("Show closer look")
    person.menu("Undo")
    wait_until(lambda: person.shown() == order)


def test_while_the_user_marks_it_waits_for_the_next_round(person):
    search(person, is_pointing=False)
    order = person.shown()
    person.session.finder.mark([int(person.grid.ids[-1])], False)
    wait_until(lambda: person.button("Show closer look"))
    assert person.shown() == order
    person.press("Next round")
    assert person.shown()[0] == "speck.png"


def test_a_scripts_look_reaches_the_window(person, specks):  # noqa: F811
    person.session.preferences["look_closer"] = False
    search(person, is_pointing=True)
    with specks:
        specks.current_search().look_closer()
    wait_until(lambda: person.shown()[0] == "speck.png")


def test_a_waiting_look_spares_the_users_line_and_stays_out_of_another_search(person):
    search(person, is_pointing=True)
    finder, order = person.session.finder, person.shown()
    wait_until(lambda: person.button("Show closer look"))
    finder.search.move_line(7)
    person.press("Next round")
    assert (finder.query.cut, person.shown()) == (7, order)
    wait_until(lambda: person.button("Show closer look"))
    finder.start(text="blue")
    finder.next_round()
    wait_until(lambda: finder.round.query.text == "blue")
    assert not finder.query.looks


def test_undo_takes_back_one_look_among_later_ones_and_showing_it_learns_no_mark(person):
    search(person, is_pointing=True)
    finder = person.session.finder
    wait_until(lambda: person.button("Show closer look"))
    finder.mark([int(person.grid.ids[-1])], False)
    person.press("Show closer look")
    first = set(finder.query.looks)
    assert finder.round_number == 0 and len(first) == 40
    person.press("Next round")
    wait_until(lambda: person.button("Show closer look"))
    person.press("Next round")
    later = set(finder.query.looks) - first
    person.menu("Undo Look Closer")
    assert later and later <= set(finder.query.looks) < first | later
