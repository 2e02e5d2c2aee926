"""What the window gives to the photos, and whether everyone can read and reach it."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QColor, QFont
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget

from desktop_cbir import Progress
from desktop_cbir.gui import theme
from tests import pictures
from tests.gui.user import wait_until

Key = Qt.Key


def search(user):
    user.toggle("red/0.jpg", True)
    user.toggle("blue/0.jpg", False)
    user.select(1)
    user.press("Search")


def is_in_sight(widget):
    return widget.visibleRegion().boundingRect() == widget.rect()


def test_yes_and_no_show_only_under_the_pointer_and_on_the_focused_photo(user):
    grid = user.grid
    QTest.mouseMove(grid.viewport(), user.cell(2).center())
    assert not any(map(grid.toggles_at, grid.visible()))
    search(user)
    user.keys(Key.Key_Home)
    QTest.mouseMove(grid.viewport(), user.cell(2).center() + QPoint(1, 1))
    assert [place for place in grid.visible() if grid.toggles_at(place)] == [0, 2]
    user.view.bar.box.setFocus()
    QApplication.sendEvent(grid.viewport(), QEvent(QEvent.Type.Leave))
    assert not any(map(grid.toggles_at, grid.visible()))
    mark = grid.on_screen(grid.toggle_area(0, True))
    beside_the_tick = (
        grid.viewport().grab().toImage().pixelColor(mark.left() + 5, mark.center().y())
    )
    assert beside_the_tick.name() == theme.colours().yes


def test_both_plots_are_in_sight_on_a_laptop_and_leave_when_the_search_does(user):
    search(user)
    plots, needed = user.view.plots, user.window.minimumSizeHint()
    assert needed.width() <= 1280 and needed.height() <= 680
    for chart in plots.recall, plots.memberships:
        assert is_in_sight(chart) and chart.plot.height() >= 100 and chart.caption.text()
    assert user.view.inspector.widget().width() <= user.view.inspector.viewport().width()
    user.press("Start over")
    assert not plots.isVisible()


def test_much_work_at_once_does_not_widen_the_window(user):
    for worker in user.session.workers:
        worker.progressed.emit(Progress("Looking closer at some photos", 5, 40, 20.0))
    user.settle()
    assert user.window.width() == 1280


def test_odd_pictures_leave_the_rows_sound(launch, own):
    for name, size in ("a" * 240, (90, 60)), ("dot", (1, 1)), ("wide", (1200, 60)):
        pictures.save(own / f"{name}.png", size=size)
    pictures.save(own / "tall.png", size=(60, 1200))
    (own / "broken.jpg").write_bytes(b"no picture")
    (user := launch()).open(own)
    user.view.results.show_captions("File Name")
    user.tag([0], "b" * 200)
    cells = [user.cell(place) for place in range(5)]
    assert all(user.grid.viewport().rect().contains(cell) for cell in cells)
    assert all(cell.width() > 40 and 100 < cell.height() < 250 for cell in cells)
    wait_until(lambda: user.grid.tile(4))
    panorama = user.grid.tile(4).pixmap
    assert panorama.width() / panorama.height() == pytest.approx(20, rel=0.05)
    assert user.window.width() == 1280


def test_a_large_thumbnail_has_the_files_own_pixels(launch, own):
    stripes = np.broadcast_to(np.arange(1200) // 4 % 2 * 255, (800, 1200))
    Image.fromarray(stripes.astype(np.uint8)).save(own / "stripes.png")
    (user := launch()).open(own)
    user.view.results.zoom.setValue(400)
    wait_until(lambda: (tile := user.grid.tile(0)) and tile.size[0] >= 600 and not tile.needs)
    image = user.grid.tile(0).pixmap.toImage()
    assert np.std([image.pixelColor(x, 50).value() for x in range(100)]) > 80


@pytest.mark.parametrize("menu", ["Photos", "Enlarge", "Compare", "Export", "Share", "Settings"])
def test_every_control_has_a_name(user, menu):
    search(user)
    user.select(1)
    user.menu(menu)
    shown = [user.window, *user.dialogs()][-1]
    for widget in shown.findChildren(QWidget):
        is_button = isinstance(widget, QAbstractButton)
        if widget.isVisible() and (is_button or widget.focusPolicy() & Qt.FocusPolicy.TabFocus):
            names = widget.accessibleName(), widget.parent().accessibleName()
            assert any(names) or (is_button and len(widget.text()) > 1), widget


def test_the_focus_shows_wherever_tab_takes_it(user):
    search(user)
    user.keys(Key.Key_Home)
    seen = []
    while (focused := QApplication.focusWidget()) not in seen:
        seen.append(focused)
        with_focus = focused.grab().toImage()
        user.keys(Key.Key_Tab)
        assert not focused.isVisible() or focused.grab().toImage() != with_focus, focused
    assert {user.view.bar.box, user.view.plots.recall.plot, user.view.results.questions} < {*seen}


def contrast(*names):
    """The ratio of the Web Content Accessibility Guidelines."""
    values = np.array([QColor(name).getRgbF()[:3] for name in names])
    linear = np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)
    darker, lighter = np.sort(linear @ [0.2126, 0.7152, 0.0722])
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize("look", [theme.LIGHT, theme.DARK])
def test_all_text_has_sound_contrast(look):
    grounds = look.window, look.base, look.cell, look.tint
    pairs = [(ink, ground) for ink in (look.text, look.quiet, look.accent) for ground in grounds]
    pairs += [(look.on_accent, look.accent), ("white", look.yes), ("white", look.no)]
    assert min(contrast(*pair) for pair in pairs) >= 4.5
    assert min(contrast(mark, look.base) for mark in (look.yes, look.no)) >= 3


def test_text_icons_and_buttons_follow_the_systems_font(launch, library, folder):
    def sizes():
        (user := launch()).open(folder)
        title = user.view.sidebar.sections.titles["Folders"]
        button, box = user.grid.toggle_area(0, True), user.view.bar.box
        found = title.height(), title.iconSize().height(), button.height(), box.height()
        user.window.close()
        return np.array(found)

    usual, before = QApplication.font(), sizes()
    QApplication.setFont(QFont(usual.family(), 2 * usual.pointSize()))
    try:
        assert (sizes() > 1.3 * before).all()
    finally:
        QApplication.setFont(usual)
