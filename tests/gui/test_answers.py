"""The window says what it knows: nothing found, the line on the plot, doubts and news."""

from PySide6.QtCore import QPointF

from tests import pictures
from tests.gui.user import wait_until


def test_nothing_found_shows_the_closest_photos_and_offers_no_tagging(launch, scenes):
    (user := launch()).open(scenes.names.folder)
    user.view.bar.box.setText("giraffe")
    user.press("Search")
    results = user.view.results
    assert (results.count.text(), len(user.shown())) == ("Nothing found", 12)
    assert "closest" in results.note.text()
    assert user.button("Tag all…") is None
    user.menu("Tag All")
    assert not user.dialogs()


def test_the_first_plot_has_a_band_and_its_point_moves_the_line(user):
    user.select("red/0.jpg")
    user.menu("Find Similar")
    plots = user.view.plots
    assert plots.curves["Round 0"].low != plots.curves["Round 0"].high
    before, point = user.grid.cells.cut, plots.recall.point
    point.setPos(QPointF(0.25, 0.2))
    point.sigPositionChangeFinished.emit(point)
    user.settle()
    assert 1 < user.grid.cells.cut < before
    assert point.pos().y() > 0.5
    user.menu("Reset the Line")
    assert point.pos().x() > 0.5


def test_no_question_is_also_in_the_first_rows(user):
    user.toggle("red/0.jpg", True)
    user.press("Search")
    listing, columns = user.session.browser.listing, user.grid.cells.columns
    assert len(listing.questions)
    assert not set(listing.questions) & set(listing.ids[: 3 * columns])
    assert {user.grid.caption_of(photo) for photo in listing.asked_in_place} == {"?"}


def test_it_says_when_marks_are_enough_and_asks_again_about_a_slip(user, library):
    search = library.current_search()
    others = [f"{colour}/{number}.jpg" for colour in ("blue", "green") for number in range(6)]
    search.mark([f"red/{number}.jpg" for number in range(8)], others)
    wait_until(lambda: user.view.results.heading.text() == "No more questions", 30)
    listing = user.session.browser.listing
    assert search.done() and len(listing.questions) == len(listing.asked_in_place) == 0
    search.mark(irrelevant="red/9.jpg")
    wait_until(lambda: "Sure?" in user.view.results.hint.text(), 30)
    first = int(user.view.results.questions.ids[0])
    assert (user.names([first]), user.grid.caption_of(first)) == (["red/9.jpg"], "Sure?")


def test_the_list_of_saved_searches_says_which_have_new_matches(user, library, folder):
    for colour in "red", "blue":
        search = library.search(like=[f"{colour}/{number}.jpg" for number in range(4)])
        search.mark(irrelevant=["green/0.jpg", "green/1.jpg"])
        search.save(colour)
    pictures.save(folder / "later.jpg", "red", 40)
    sidebar = user.view.sidebar
    wait_until(lambda: sidebar.sections._buttons["Searches"].text() != "Searches", 60)
    user.menu("Searches")
    assert {n: e.text(1) for n, e in sidebar.searches.tree.entries.items()} == {
        "red": "1 new",
        "blue": "",
    }
    sidebar.searches.tree.entries["red"].setSelected(True)
    wait_until(lambda: sidebar.sections._buttons["Searches"].text() == "Searches", 60)


def test_the_words_of_an_untagged_library_are_reviewed_in_bulk(launch, scenes):
    (user := launch()).open(scenes.names.folder)
    user.menu("What Is in My Library")
    user.press("Review Rocket")
    user.press("Accept 3")
    assert set(user.tags()) == {"empty 1.jpg", "cat 1.jpg", "cup 1.jpg"}
    user.press("Done")
    assert user.view.subjects.isVisible()
    assert not any(word.endswith("Rocket") for word in user.view.subjects.rows)
