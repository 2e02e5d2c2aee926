"""The window says what it knows: nothing found, the line on the plot, doubts and news."""

from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest

from desktop_cbir.gui.drawing.grid import PhotoGrid
from tests import pictures
from tests.gui.user import LEFT, NONE, wait_until


def on_plot(plot, x, y):
    return plot.mapFromScene(plot.plotItem.vb.mapViewToScene(QPointF(x, y)))


def test_nothing_found_shows_the_closest_photos_and_offers_no_tagging(launch, scenes):
    (user := launch()).open(scenes.names.folder)
    user.view.bar.box.setText("giraffe")
    user.press("Search")
    results = user.view.results
    assert (results.header.count.text(), len(user.shown())) == ("Nothing found", 12)
    assert "closest" in results.header.note.text()
    assert user.button("Tag all…") is None
    user.menu("Tag All")
    assert not user.dialogs()


def test_the_first_plot_has_a_band_and_its_point_moves_the_line(user):
    user.select("red/0.jpg")
    user.menu("Find Similar")
    plots = user.view.plots
    assert plots.curves["Round 0"].low != plots.curves["Round 0"].high
    before, point = user.grid.cells.cut, plots.recall.point
    plot = plots.recall.plot
    QTest.mouseClick(plot.viewport(), LEFT, NONE, on_plot(plot, 0.25, 0.2))
    user.settle()
    assert 1 < user.grid.cells.cut < before
    assert point.pos().y() > 0.5
    user.menu("Reset the Line")
    assert point.pos().x() > 0.5


def test_a_bar_of_the_second_plot_shows_its_photos(user):
    user.toggle("red/0.jpg", True)
    user.toggle("blue/0.jpg", False)
    user.press("Search")
    chart = user.view.plots.memberships
    bars = {guess.photo: (guess.relevant, int(guess.membership * 10)) for guess in chart.guesses}
    relevant, tenth = bar = next(iter(bars.values()))
    at = on_plot(chart.plot, (tenth + (0.28 if relevant else 0.72)) / 10, 0.5)
    QTest.mouseClick(chart.plot.viewport(), LEFT, NONE, at)
    shown = user.dialog().findChild(PhotoGrid).ids
    assert set(shown) == {photo for photo in bars if bars[photo] == bar} != set(bars)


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
    wait_until(lambda: "Done: no more questions" in user.view.results.header.note.text(), 30)
    assert not user.view.results.asking.isVisible()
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
    wait_until(lambda: sidebar.sections.titles["Searches"].text() != "Searches", 60)
    user.menu("Searches")
    assert {n: e.text(1) for n, e in sidebar.searches.tree.entries.items()} == {
        "red": "1 new",
        "blue": "",
    }
    sidebar.searches.tree.entries["red"].setSelected(True)
    wait_until(lambda: sidebar.sections.titles["Searches"].text() == "Searches", 60)


def test_the_words_of_an_untagged_library_are_reviewed_in_bulk(launch, scenes):
    (user := launch()).open(scenes.names.folder)
    user.menu("What Is in My Library")
    user.press("Review Rocket")
    user.press("Accept 3")
    assert set(user.tags()) == {"empty 1.jpg", "cat 1.jpg", "cup 1.jpg"}
    user.press("Done")
    assert user.view.subjects.isVisible()
    assert not any(word.endswith("Rocket") for word in user.view.subjects.rows)
