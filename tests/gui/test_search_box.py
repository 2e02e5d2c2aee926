"""The search box, many folders, writing and videos in the window."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from desktop_cbir.gui import desktop
from desktop_cbir.search.parsing.editing import with_term_as_words, with_term_negated, without_term
from tests import clips, pictures, signs
from tests.gui.user import CONTROL, LEFT, NONE, wait_until

Key = Qt.Key


@pytest.fixture
def traveller(launch, own, indexed):
    for seed in range(8):
        position = (38.7139, -9.1335) if seed < 4 else (48.8584, 2.2945)
        taken = f"{2018 + seed % 2}:06:15 12:00:00"
        pictures.save_with(own / f"{seed}.jpg", seed, taken, position, tags={272: "X-T3"})
    (user := launch()).open(own)
    return user


def matches(user):
    return sorted(user.names(user.session.browser.matches()))


def click(user, chip, edit):
    box = user.view.bar.box
    QTest.mouseClick(box.viewport(), LEFT, NONE, box.chip_area(chip, edit).center().toPoint())
    user.settle()


def test_one_click_negates_a_chip_removes_it_or_makes_it_words(traveller):
    user, box = traveller, traveller.view.bar.box
    user.keys((Key.Key_F, CONTROL), "2019 tram in Lisbn", Key.Key_Return)
    assert box.labels() == ["2019", "Place: Lisbon (for “Lisbn”)"]
    assert matches(user) == ["1.jpg", "3.jpg"]
    assert "needs the SigLIP" in user.view.results.header.note.text()
    user.select("1.jpg")
    user.settle()
    for fact in "Lisbon, Portugal", "15 Jun 2019", "X-T3":
        assert fact in user.view.inspector.facts.text()
    click(user, 0, with_term_negated)
    assert box.labels()[0] == "Not 2019" and matches(user) == ["0.jpg", "2.jpg"]
    click(user, 1, with_term_as_words)
    assert box.text() == 'not 2019, tram, "Lisbn"' and len(matches(user)) == 4
    user.keys((Key.Key_F, CONTROL), "2019", Key.Key_Return)
    click(user, 0, without_term)
    assert user.session.finder.round is None and box.text() == ""


def test_one_key_does_the_same_to_the_selected_chip(traveller):
    user, box = traveller, traveller.view.bar.box
    user.keys((Key.Key_F, CONTROL), "2019 Paris", Key.Key_Return)
    user.keys((Key.Key_F, CONTROL), Key.Key_End, Key.Key_Left, "-")
    assert box.labels() == ["2019", "Not Place: Paris"] and matches(user) == ["1.jpg", "3.jpg"]
    user.keys(Key.Key_Home, Key.Key_Right, Key.Key_Delete)
    assert box.text() == "not Paris" and len(matches(user)) == 4 and box.hasFocus()


def test_typing_over_everything_leaves_no_old_chip(traveller):
    traveller.keys((Key.Key_F, CONTROL), "Lisbon 2019", Key.Key_Return)
    traveller.keys((Key.Key_F, CONTROL), "Paris", Key.Key_Return)
    assert traveller.view.bar.box.labels() == ["Place: Paris"] and len(matches(traveller)) == 4


def test_after_backspace_over_the_last_chip_the_keys_still_go_to_the_box(traveller):
    traveller.keys((Key.Key_F, CONTROL), "Lisbon", Key.Key_Return)
    traveller.keys((Key.Key_F, CONTROL), Key.Key_End, Key.Key_Backspace, "pizza")
    assert traveller.view.bar.box.text() == "pizza" and not traveller.session.finder.query.marks


def test_chips_are_copied_as_they_were_typed_and_a_refusal_keeps_the_text(traveller):
    user, box = traveller, traveller.view.bar.box
    user.keys((Key.Key_F, CONTROL), "2019 not in lisboa", Key.Key_Return)
    user.keys((Key.Key_F, CONTROL), (Key.Key_C, CONTROL), Key.Key_End, "not", Key.Key_Return)
    assert QApplication.clipboard().text() == "2019 not in lisboa"
    assert box.text() == "2019 not in lisboa not" and "follows" in user.view.status.notice.text()


def test_a_thing_asks_for_the_model_even_during_the_first_indexing(user):
    user.session.indexing.report = None
    user.keys((Key.Key_F, CONTROL), "sunset", Key.Key_Return)
    assert not user.session.finder.is_waiting
    assert "needs the SigLIP" in user.view.status.notice.text() and user.dialog()


def test_a_completion_is_chosen_by_keys(traveller):
    traveller.keys((Key.Key_F, CONTROL), "2018 pari")
    assert traveller.view.bar.box.offers.stringList() == ["2018 place:Paris"]
    for key in Key.Key_Down, Key.Key_Return:
        QTest.keyClick(QApplication.activePopupWidget(), key)
    traveller.settle()
    assert matches(traveller) == ["4.jpg", "6.jpg"]


def test_folders_are_added_excluded_unplugged_and_removed(user, folder, tmp_path):
    pictures.save(tmp_path / "drive/far.jpg", seed=70)
    first = user.view
    user.press("Add a folder…")
    user.pick(tmp_path / "drive")
    wait_until(lambda: user.view is not first and user.session.indexing.report)
    user.settle()
    tree, far = user.view.sidebar.folders.tree, (tmp_path / "drive").as_posix()
    assert len(user.shown()) == 37 and "All folders" in user.window.windowTitle()
    for action, count in ("Exclude", 25), ("Bring back", 37):
        tree.entries[f"{folder.as_posix()}/red"].setSelected(True)
        user.press(action)
        assert len(user.shown()) == count
    (tmp_path / "drive").rename(tmp_path / "away")
    user.menu("Rescan")
    user.tag([f"{far}/far.jpg"], "Far")
    assert "offline" in tree.entries[far].text(1) and user.tags() == {f"{far}/far.jpg": ["Far"]}
    assert user.view.inspector.facts.text().startswith("Offline, on ")
    for old, new, is_offline in ("away", "drive", False), ("drive", "away", True):
        (tmp_path / old).rename(tmp_path / new)
        user.menu("Rescan")
        assert ("Offline" in user.view.inspector.facts.text()) == is_offline
    tree.entries[far].setSelected(True)
    user.press("Remove…")
    user.press("Remove")
    assert len(user.shown()) == 36 and far not in tree.entries


def test_a_video_shows_the_moment_that_matched_and_opens_in_the_player(user, folder, monkeypatch):
    shots = [(pictures.picture("red", 60), 5), (pictures.picture("green", 0), 3)]
    clips.save(folder / "clip.mp4", shots)
    monkeypatch.setattr(desktop, "open_with_default", lambda path: not played.append(path))
    played = []
    user.menu("Rescan")
    user.select("green/0.jpg")
    user.menu("Find Similar")
    user.select("clip.mp4")
    user.keys(Key.Key_Space)
    shown = user.dialog().picture.pixmap.toImage().pixelColor(5, 5)
    assert shown.green() > 2 * shown.red() and "at 0:0" in user.dialog().caption.text()
    user.press("Play")
    assert played == [(folder / "clip.mp4").as_posix()]


def test_writing_is_read_after_indexing_unless_it_is_paused(launch, own):
    signs.with_word(pictures.picture(size=(320, 240)), "GARAGE", 0.15).save(own / "sign.jpg")
    pictures.save(own / "plain.jpg", seed=1)
    (user := launch()).window.preferences["writing"] = True
    user.window.open_folder(own)
    wait_until(lambda: user.session.reader.is_busy() and user.button("Pause"))
    user.press("Pause")
    assert not user.session.reader.is_busy()
    user.press("Resume indexing")
    user.keys((Key.Key_F, CONTROL), "garage", Key.Key_Return)
    assert matches(user) == ["sign.jpg"]
