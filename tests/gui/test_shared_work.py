"""The window, scripts and later windows share one catalogue, and none undoes another's work."""

import pytest

from desktop_cbir import Filter, Library
from tests import pictures
from tests.gui.user import wait_until


def mark_rounds(user, count):
    for number in range(count):
        user.toggle(f"red/{number}.jpg", True)
        user.toggle(f"blue/{number}.jpg", False)
        user.menu("Next Round")


def save(user, name):
    user.menu("Save Search")
    user.answer(name, "Save")


def reopen(user, name):
    user.menu("Searches")
    user.view.sidebar.searches.tree.entries[name].setSelected(True)
    user.settle()


@pytest.mark.parametrize("closed_meanwhile", [True, False])
def test_marks_that_a_script_adds_to_a_saved_search_stay(
    user, launch, library, folder, closed_meanwhile
):
    mark_rounds(user, 1)
    save(user, "reds")
    if closed_meanwhile:
        user.window.close()
    search = library.open_search("reds")
    search.mark("red/5.jpg", "green/5.jpg")
    search.save("reds")
    if closed_meanwhile:
        (user := launch()).open(folder)
    user.toggle("red/7.jpg", True)
    wait_until(lambda: len(user.session.finder.query.marks) == 5)
    user.window.close()
    assert len(library.open_search("reds").marks()) == 5


def test_a_saved_filter_is_shown_and_stays_even_when_the_window_clears_it(user, library):
    library.search("red/0.jpg", where=Filter(folder="red", name="1")).save("narrow")
    reopen(user, "narrow")
    assert set(user.shown()) == {"red/1.jpg", "red/10.jpg", "red/11.jpg"}
    assert user.view.sidebar.name.text() == "1"
    assert user.view.sidebar.folders.tree.names() == ["red"]
    user.press("Clear filters")
    user.toggle("blue/0.jpg", False)
    user.menu("Next Round")
    assert len(user.shown()) == 36
    saved = library.open_search("narrow")
    assert (len(saved.results()), len(saved.marks())) == (3, 1)


def test_a_search_reopens_at_its_round_with_its_earlier_curves(user, launch, folder):
    mark_rounds(user, 3)
    save(user, "reds")
    curves = user.view.plots.curves
    user.press("Start over")
    user.window.close()
    (again := launch()).open(folder)
    reopen(again, "reds")
    assert "Round 3" in again.view.bar.state.text()
    assert again.view.plots.curves == curves and list(curves) == ["Round 1", "Round 2", "Round 3"]


def test_undo_reaches_tags_and_marks_from_before_a_restart(user, launch, folder):
    user.tag(["red/0.jpg"], "early")
    user.toggle("red/1.jpg", True)
    user.settle()
    user.window.close()
    (again := launch()).open(folder)
    again.menu("Undo Mark")
    assert again.session.finder.query.is_blank
    again.menu("Undo Add Tag")
    assert again.tags() == {} and not again.action("Undo").isEnabled()
    again.menu("Redo Add Tag")
    assert again.tags() == {"red/0.jpg": ["early"]}


def test_a_search_among_untagged_photos_follows_tags_both_ways(user):
    user.view.sidebar.untagged.setChecked(True)
    user.tag(["red/5.jpg"], "done")
    mark_rounds(user, 1)
    assert "red/5.jpg" not in user.shown()
    user.session.library.remove_tags({"red/5.jpg": ["done"]})
    wait_until(lambda: "red/5.jpg" in user.shown())


def test_tags_that_are_kept_aside_are_announced_and_attached(user, folder):
    user.tag(["red/0.jpg"], "mine")
    pictures.save(folder / "red/0.jpg", "green", 99)
    user.menu("Rescan")
    assert user.tags() == {}
    user.press("Tags of 1 photo kept aside")
    assert user.names(user.dialog().candidates.ids) == ["red/0.jpg"]
    user.press("Attach the tags")
    user.press("Close")
    assert user.tags() == {"red/0.jpg": ["mine"]} and not user.view.status.unclear.isVisible()


def test_a_damaged_catalogue_brings_the_offer_of_a_backup(launch, library, folder, home):
    library.add_tags({"red/0.jpg": ["kept"]})
    library.close()
    (home / "catalogue.sqlite").write_bytes(b"")
    user = launch()
    user.window.open_folder(folder)
    assert "is empty" in user.window.banner.text.text()
    user.dialog().go.click()
    wait_until(lambda: user.view)
    assert user.tags() == {"red/0.jpg": ["kept"]} and user.window.banner.isHidden()


def test_a_backup_is_made_and_restored_from_the_menu(launch, folder, tmp_path):
    (user := launch()).open(folder)
    user.tag(["red/0.jpg"], "before")
    user.menu("Back Up")
    user.pick(tmp_path / "mine.sqlite")
    user.tag(["red/1.jpg"], "after")
    user.menu("Restore a Backup")
    user.pick(tmp_path / "mine.sqlite")
    first = user.view
    user.dialog().go.click()
    wait_until(lambda: user.view not in (None, first))
    with Library.open(folder) as library:
        assert library.tags() == {"before": 1}
