"""The window says only what is so, and says it where the user is looking."""

import pytest
from PySide6.QtCore import Qt

from desktop_cbir.gui import desktop
from tests import clips, pictures
from tests.gui.user import CONTROL, wait_until

Key = Qt.Key


def test_the_range_of_a_search_by_one_example_holds_the_truth(user):
    user.select("red/0.jpg")
    user.menu("Find Similar")
    for cut in 5, 12, 29:
        user.session.finder.search.move_line(cut)
        user.settle()
        right = sum(path.startswith("red") for path in user.shown()[:cut]) / cut
        low, high = user.view.plots.drawing.tally.precision_range(cut)
        said = "Mark a few" if (low, high) == (0, 1) else f"{100 * low:.0f}"
        assert low <= right <= high and user.view.plots.recall.caption.text().startswith(said)


@pytest.mark.parametrize(("text", "count"), [("folder:red", 12), ("rating:5", 1)])
def test_facts_alone_are_a_plain_filter(user, library, text, count):
    library.set_ratings({"red/3.jpg": 5})
    user.view.bar.box.setText(text)
    user.press("Search")
    assert (len(user.shown()), user.grid.cells.cut, user.grid.toggles) == (count, None, ())
    assert not user.view.results.asking.isVisible() and user.view.plots is None


def test_a_finished_review_says_done_and_shows_no_crosses(user):
    user.tag([f"red/{number}.jpg" for number in range(6)], "Red")
    user.tag([f"blue/{number}.jpg" for number in range(6)], "Blue")
    user.keys((Key.Key_4, CONTROL), Key.Key_End, Key.Key_Space)
    review, entries = user.view.review, user.view.sidebar.reviews.tree.entries
    assert entries[review.tag].text(1) == f"+{len(review.grid.ids)}"
    while len(review.grid.ids):
        user.press(review.accept.text())
    assert review.grid.empty_text.startswith("Done") and entries[review.tag].text(1) == "done"
    user.press("Show the closest photos")
    assert len(review.struck) == len(review.grid.ids) > 0


def test_a_review_shows_a_stack_once(user, folder):
    pictures.save_with(folder / "live.jpg", 50)
    clips.save(folder / "live.mov", [(pictures.picture(seed=50), 2)])
    user.menu("Rescan")
    user.tag([f"red/{number}.jpg" for number in range(11)], "Red")
    user.keys((Key.Key_4, CONTROL), Key.Key_End, Key.Key_Space)
    assert set(user.names(user.view.review.grid.ids)) == {"live.jpg", "red/11.jpg"}


def test_pictures_of_an_unread_kind_are_mentioned_once(user, folder):
    (folder / "a.xcf").touch()
    for is_mentioned in True, False:
        user.menu("Rescan")
        assert user.window.banner.isVisible() == is_mentioned
        user.window.banner.hide()
    assert "1 XCF" in user.window.banner.text.text()


def test_a_player_that_fails_is_reported_in_the_large_view(launch, own, monkeypatch):
    clips.save(own / "clip.mp4", [(pictures.picture(), 1)])
    monkeypatch.setattr(desktop, "open_with_default", lambda _: False)
    (user := launch()).open(own)
    user.keys(Key.Key_Space, Key.Key_Return)
    assert user.dialog().banner.isVisible() and "clip.mp4" in user.dialog().banner.text.text()


@pytest.mark.parametrize("field", [Key.Key_K, Key.Key_F, Key.Key_T])
def test_the_export_key_works_in_every_field(user, field):
    user.tag(["red/0.jpg"], "Red")
    user.keys((field, CONTROL), "re", (Key.Key_E, CONTROL))
    assert user.dialog().windowTitle() == "Export"


def test_photos_are_under_no_month_until_their_dates_are_read(launch, own):
    for seed in range(40):
        pictures.save_with(own / f"{seed}.jpg", seed, "2019:03:01 12:00:00")
    user, headings = launch({"writing": False}), set()
    user.window.open_folder(own)
    user.session.browser.changed.connect(lambda: headings.update(m.name for m in user.grid.months))
    wait_until(lambda: user.session.indexing.report)
    user.settle()
    assert headings - {"Not read yet"} == {"March 2019"}


def test_tags_that_differ_in_case_share_one_row(user, library):
    library.add_tags({"red/0.jpg": ["Kayak"], "red/1.jpg": ["kayak"]})
    entries = lambda: user.view.sidebar.tags.tree.entries  # noqa: E731
    wait_until(entries)
    assert [(tag, item.text(1)) for tag, item in entries().items()] == [("Kayak", "2")]
    user.session.tagging.rename("Kayak", "Canoe")
    user.settle()
    assert library.tags() == {"Canoe": 2}


def test_a_search_whose_facts_rule_out_every_photo_says_so(user):
    user.tag(["red/0.jpg", "red/1.jpg"], "warm")
    user.view.bar.box.setText("warm in 1987")
    user.press("Search")
    assert user.view.results.header.note.text().startswith("No photo has all these dates")
