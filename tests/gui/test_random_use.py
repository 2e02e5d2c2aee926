"""2,000 random actions while the folder is indexed, against a plain model of the tags."""

import random

import numpy as np
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit

from tests.gui.user import CONTROL, NONE, SHIFT, breathe, wait_until

TAGS = ["Heron", "Birds|Owl", "<b>", "=1+1", "Site 7"]
Key = Qt.Key
KEYS = [Key.Key_P, Key.Key_X, Key.Key_U, Key.Key_L, Key.Key_Return, Key.Key_Down, Key.Key_End]
MENUS = ["Start Over", "Find Similar", "Folders", "Tags", "Searches", "Review", "Select All"]
MENUS += [
    "Larger",
    "Smaller",
    "Details",
    "Show the Program",
    "Collapse",
    "Show All",
    "Rescan",
]


class Monkey:
    """It never waits. The editor's thread notes how long the journal is after each action."""

    def __init__(self, user):
        self.user, self.random = user, random.Random(7)
        self.effects, self.depths = [], []

    def act(self):
        actions = [self.select, self.toggle, self.key, self.menu, self.narrow, self.scroll]
        actions += [self.add, self.remove, self.rename, self.tag_all, self.undo, self.redo]
        [action] = self.random.choices(actions, [6, 5, 3, 3, 2, 2, 3, 2, 1, 1, 2, 1])
        self.effects.append(action() or (lambda tags: tags))
        history = self.user.session.library.history
        self.user.session.editor.submit(
            lambda _: self.depths.append(sum(not step.undone for step in history()))
        )

    def expected_tags(self):
        """Replay the effects. `line[n]` is the tags after n steps, undone ones included."""
        line, at = [frozenset()], 0
        for effect, depth in zip(self.effects, self.depths, strict=True):
            if effect in ("Undo", "Redo"):
                assert depth == min(max(at + (1 if effect == "Redo" else -1), 0), len(line) - 1)
            elif depth > at:
                line[at + 1 :] = [line[at]] * (depth - at - 1) + [effect(line[at])]
            else:
                assert effect(line[at]) == line[at]
            at = depth
        return line[at]

    def place(self):
        return self.random.randrange(len(self.user.grid.ids))

    def select(self):
        if len(self.user.grid.ids):
            self.user.select(self.place(), self.random.choice([NONE, NONE, CONTROL, SHIFT]))

    def toggle(self):
        if len(self.user.grid.ids):
            self.user.toggle(self.place(), self.random.random() < 0.5)

    def key(self):
        QTest.keyClick(self.user.grid, self.random.choice(KEYS))

    def menu(self):
        self.user.action(self.random.choice(MENUS)).trigger()

    def narrow(self):
        filters = self.user.view.sidebar
        filters.name.setText(self.random.choice(["", "", "", "1", "none"]))
        filters.untagged.setChecked(self.random.random() < 0.2)
        self.user.session.browser.sort_by(self.random.choice(["name", "date", "oldest"]))

    def scroll(self):
        bar = self.user.grid.verticalScrollBar()
        bar.setValue(self.random.randint(0, bar.maximum()))

    def selected(self, tag):
        return {(photo, tag) for photo in self.user.view.active.selection().tolist()}

    def add(self):
        tag, inspector = self.random.choice(TAGS), self.user.view.inspector
        pairs = self.selected(tag) if inspector.entry.isVisible() else set()
        if pairs:
            inspector.entry.setText(tag)
            QTest.keyClick(inspector.entry, Key.Key_Return)
        return lambda tags: tags | pairs

    def remove(self):
        tag, pairs = self.random.choice(TAGS), set()
        if button := self.user.button(f"Remove {tag}"):
            pairs = self.selected(tag)
            button.click()
        return lambda tags: tags - pairs

    def rename(self):
        old, new = self.random.sample(TAGS, 2)
        self.user.session.tagging.rename(old, new)
        return lambda tags: frozenset((photo, new if tag == old else tag) for photo, tag in tags)

    def tag_all(self):
        tag, matches = self.random.choice(TAGS), self.user.session.browser.matches().tolist()
        self.user.action("Tag All").trigger()
        dialogs = self.user.dialogs()
        for dialog in dialogs:
            dialog.findChild(QLineEdit).setText(tag)
            dialog.go.click()
        return lambda tags: tags | {(photo, tag) for photo in matches if dialogs}

    def undo(self):
        self.user.session.history.undo()
        return "Undo"

    def redo(self):
        self.user.session.history.redo()
        return "Redo"


def test_random_use_while_indexing_ends_with_the_tags_that_it_implies(launch, tmp_path):
    (folder := tmp_path / "many").mkdir()
    noise = np.random.default_rng(0).integers(0, 256, (1500, 3, 4, 3), np.uint8)
    for number, pixels in enumerate(noise):
        Image.fromarray(pixels).resize((96, 64)).save(folder / f"{number}.jpg")
    user = launch()
    user.window.open_folder(folder)
    wait_until(lambda: len(user.grid.ids))
    assert user.session.indexing.report is None
    monkey = Monkey(user)
    for _ in range(2000):
        monkey.act()
        breathe()
    user.session.indexing.pause()  # On a busy computer, most of the folder is still to do.
    user.settle()
    browser = user.session.library.browser
    stored = browser.tags(browser.files())
    assert monkey.expected_tags()
    assert {
        (photo, tag) for photo, tags in stored.items() for tag in tags
    } == monkey.expected_tags()
