"""The search box, many folders, writing and videos in the window."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from desktop_cbir.gui import desktop
from tests import clips, pictures, signs
from tests.gui.user import CONTROL, wait_until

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
    return user.names(user.session.browser.matches())


def test_names_become_chips_that_can_be_dropped_or_made_words_again(traveller):
    user, box = traveller, traveller.view.bar.box
    user.keys((Key.Key_F, CONTROL), "tram in Lisbon 2019", Key.Key_Return)
    assert (box.words.text(), box.chips.texts) == ("tram", ["Place: Lisbon", "2019"])
    assert (
        matches(user) == ["1.jpg", "3.jpg"] and "needs the SigLIP" in user.view.status.notice.text()
    )
    user.select("1.jpg")
    user.settle()
    for fact in "Lisbon, Portugal", "15 Jun 2019", "X-T3":
        assert fact in user.view.inspector.facts.text()
    user.press("Search for “Lisbon” as plain words")
    assert (box.words.text(), box.chips.texts) == ('tram "Lisbon"', ["2019"])
    assert len(matches(user)) == 4
    user.keys((Key.Key_F, CONTROL), Key.Key_Delete, Key.Key_Return)
    user.press("Remove 2019")
    assert user.session.finder.round is None and box.chips.texts == []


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
    user.press("Add…")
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
