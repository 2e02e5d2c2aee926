"""What follows a search: stars, albums, sharing, the slide show and two photos side by side."""

import shutil

import pytest
from PIL import Image
from PySide6.QtCore import Qt

from tests import pictures
from tests.gui.user import CONTROL, SHIFT
from tests.people.helpers import WITH_ANA

Key = Qt.Key


def stars(library):
    return {photo.path: photo.rating for photo in library.photos() if photo.rating}


def test_search_teach_name_star_album_and_share_by_keyboard_alone(launch, family, own, tmp_path):
    (user := launch({"writing": False})).open(own)
    user.keys((Key.Key_P, CONTROL | SHIFT), "A", "na", Key.Key_Return, Key.Key_Escape)
    assert family.people() == {"Ana": 6}
    user.keys((Key.Key_F, CONTROL), "Ana", Key.Key_Return, Key.Key_End, "x", Key.Key_Return)
    assert user.session.finder.round_number == 1
    assert set(user.names(user.session.browser.matches())) == WITH_ANA
    user.keys((Key.Key_B, CONTROL), Key.Key_Escape, Key.Key_Home, "5", (Key.Key_Right, SHIFT))
    first, second = user.shown()[:2]
    user.keys((Key.Key_B, CONTROL), "For Gran", Key.Key_Return, (Key.Key_N, CONTROL))
    assert stars(family) == {first: 5} and family.albums() == ["Albums|For Gran"]
    user.keys((Key.Key_8, CONTROL), Key.Key_End, Key.Key_Space)
    assert set(user.shown()) == {first, second}
    user.keys((Key.Key_S, CONTROL | SHIFT))
    while not user.dialog().destination.hasFocus():
        user.keys(Key.Key_Tab)
    user.keys(str(tmp_path / "gran"), Key.Key_Return)
    assert [Image.open(file).format for file in (tmp_path / "gran").iterdir()] == ["JPEG"] * 2


def test_stars_are_given_in_the_grid_and_the_large_view_and_undone(user, library):
    user.keys(Key.Key_Home, (Key.Key_Right, SHIFT), "3", Key.Key_Space, "0", Key.Key_Escape)
    assert stars(library) == {"blue/0.jpg": 3}
    user.keys((Key.Key_Z, CONTROL))
    assert user.view.inspector.stars.stars == 3
    user.press("5 stars")
    assert stars(library) == {"blue/0.jpg": 3, "blue/1.jpg": 5}


def test_an_album_takes_the_matches_and_is_never_reviewed(user):
    user.view.bar.box.setText("folder:red")
    user.press("Search")
    user.press("Add to album…")
    user.answer("Reds", "Add")
    assert set(user.tags()) == {f"red/{number}.jpg" for number in range(12)}
    sidebar = user.view.sidebar
    sidebar.sections.choose("Review")
    user.settle()
    assert list(sidebar.albums.tree.entries)[-1] == "Albums|Reds"
    assert not sidebar.tags.tree.entries and not sidebar.reviews.tree.entries


def test_delete_takes_a_photo_out_of_the_album_on_show_and_nothing_else(user, library):
    library.add_tags({f"red/{number}.jpg": ["Albums|Reds", "Red"] for number in range(3)})
    library.set_learned("Albums|Reds", False)
    for tag, left in ("Red", 3), ("Albums|Reds", 2):
        user.session.browser.narrow(tags=(tag,))
        user.settle()
        user.keys(Key.Key_Home, Key.Key_Delete)
        assert (library.tags()["Albums|Reds"], library.tags()["Red"]) == (left, 3)
    user.keys(Key.Key_Escape)
    assert not len(user.grid.selection())


def test_the_sidebar_lists_stars_and_sharing_leaves_out_second_copies(user, folder, tmp_path):
    shutil.copyfile(folder / "red/0.jpg", folder / "twin.jpg")
    user.menu("Rescan")
    user.session.library.set_ratings(
        {"red/0.jpg": 4, "twin.jpg": 5, "red/1.jpg": 4, "red/2.jpg": 1}
    )
    user.keys((Key.Key_9, CONTROL), Key.Key_Home, Key.Key_Down)
    assert user.shown() == ["red/0.jpg", "red/1.jpg", "twin.jpg"]
    user.press("Share…")
    user.answer(str(tmp_path / "out"), "Share")
    assert sorted(file.name for file in (tmp_path / "out").iterdir()) == ["001.jpg", "002.jpg"]


def test_a_slide_show_goes_round_the_selection_and_takes_stars(user, library):
    user.keys(Key.Key_Home, (Key.Key_Right, SHIFT), Key.Key_F11)
    show = user.dialog()
    show.timer.timeout.emit()
    user.keys(Key.Key_Space, "4")
    assert show.caption.text().startswith("1 of 2") and not show.timer.isActive()
    user.keys(Key.Key_Escape)
    assert stars(library) == {"blue/0.jpg": 4} and not user.dialogs()


def test_two_photos_share_one_zoom_and_one_of_them_gets_the_stars(launch, own):
    for seed in range(3):
        pictures.save(own / f"{seed}.jpg", seed=seed, size=(2400, 1600))
    (user := launch()).open(own)
    user.keys(Key.Key_Home, "c", (Key.Key_1, CONTROL), (Key.Key_Right, SHIFT))
    left, right = user.dialog().pictures
    assert left.zoom == right.zoom > 2
    scrolled = [each.horizontalScrollBar() for each in (left, right)]
    assert abs(scrolled[0].value() - scrolled[1].value()) <= 2
    assert scrolled[1].value() > (scrolled[1].minimum() + scrolled[1].maximum()) / 2 + 10
    before = user.dialog().grab().toImage()
    user.keys(Key.Key_Right)
    assert user.dialog().grab().toImage() != before
    user.keys(Key.Key_Down, "2", "4", (Key.Key_Z, CONTROL), Key.Key_Escape)
    assert stars(user.session.library) == {"2.jpg": 2}


def test_new_words_replace_an_example_search_that_has_had_a_round(user):
    user.tag(["blue/0.jpg", "blue/1.jpg"], "sky")
    user.select("red/0.jpg")
    user.keys("s")
    assert user.view.bar.picture.isVisible()
    user.toggle("red/1.jpg", True)
    user.press("Next round")
    user.keys((Key.Key_F, CONTROL), "sky", Key.Key_Return)
    assert {path[:4] for path in user.names(user.session.browser.matches())} == {"blue"}
    assert not user.view.bar.picture.isVisible()


def test_the_keys_zoom_a_comparison_on_its_middle(user):
    user.keys(Key.Key_Home, (Key.Key_Right, SHIFT), "c", Key.Key_Plus, Key.Key_Plus)
    for picture in user.dialog().pictures:
        assert picture.zoom > 2
        assert picture.middle.toTuple() == pytest.approx((0.5, 0.5), abs=0.02)


def test_a_stack_counts_once_beside_its_tag(launch, own):
    for name in "a.jpg", "a-edited.jpg":
        pictures.save_with(own / name, len(name), "2020:05:01 10:00:00")
    (user := launch({"writing": False})).open(own)
    user.tag(user.shown(), "pair")
    user.view.sidebar.sections.choose("Tags")
    user.settle()
    assert len(user.tags()) == 2
    assert user.view.sidebar.tags.tree.entries["pair"].text(1) == "1"
