"""2,000 random actions while the folder is indexed, against a plain model of the tags."""

import random
from contextlib import suppress

import numpy as np
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.gui.user import CONTROL, NONE, SHIFT, breathe, wait_until

TAGS = ["Heron", "Birds|Owl", "<b>", "=1+1", "Site 7"]
Key = Qt.Key
KEYS = [Key.Key_P, Key.Key_X, Key.Key_U, Key.Key_L, Key.Key_Return, Key.Key_Down, Key.Key_End]
MENUS = ["Start Over", "Find Similar", "Folders", "Tags", "Searches", "Review", "Select All"]
MENUS += ["Larger", "Smaller", "Show Plots", "Show the Program", "Collapse", "Show All", "Rescan"]


class Monkey:
    """`past` and `future` hold the expected tags on each side of every step in the undo list."""

    def __init__(self, user):
        self.user, self.random = user, random.Random(7)
        self.tags, self.past, self.future = frozenset(), [], []

    def act(self):
        actions = [self.select, self.toggle, self.key, self.menu, self.narrow, self.scroll]
        actions += [self.add, self.remove, self.rename, self.tag_all, self.undo, self.redo]
        [action] = self.random.choices(actions, [6, 5, 3, 3, 2, 2, 3, 2, 1, 1, 2, 1])
        history, before = self.user.session.history, self.tags
        steps = len(history.done)
        action()
        if action not in (self.undo, self.redo) and len(history.done) > steps:
            self.past += [before] * (len(history.done) - steps)
            self.future = []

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
        filters = self.user.view.sidebar.filters
        filters.name.setText(self.random.choice(["", "", "", "1", "none"]))
        filters.untagged.setChecked(self.random.random() < 0.2)
        self.user.view.results.sort.setCurrentIndex(self.random.randrange(3))

    def scroll(self):
        bar = self.user.grid.verticalScrollBar()
        bar.setValue(self.random.randint(0, bar.maximum()))

    def add(self):
        tag, inspector = self.random.choice(TAGS), self.user.view.inspector
        if inspector.entry.isVisible():
            self.tags |= {(photo, tag) for photo in self.user.view.active.selection().tolist()}
            inspector.entry.setText(tag)
            QTest.keyClick(inspector.entry, Key.Key_Return)

    def remove(self):
        tag = self.random.choice(TAGS)
        if button := self.user.button(f"Remove {tag}"):
            self.tags -= {(photo, tag) for photo in self.user.view.active.selection().tolist()}
            button.click()

    def rename(self):
        old, new = self.random.sample(TAGS, 2)
        self.user.session.tagging.rename(old, new)
        self.tags = frozenset((photo, new if tag == old else tag) for photo, tag in self.tags)

    def tag_all(self):
        tag, matches = self.random.choice(TAGS), self.user.session.browser.matches().tolist()
        self.user.action("Tag All").trigger()
        for dialog in self.user.dialogs():
            dialog.findChild(type(self.user.view.inspector.entry)).setText(tag)
            dialog.go.click()
            self.tags |= {(photo, tag) for photo in matches}

    def undo(self):
        self.travel("Undo", self.past, self.future)

    def redo(self):
        self.travel("Redo", self.future, self.past)

    def travel(self, verb, source, target):
        self.user.action(verb).trigger()
        with suppress(IndexError):
            self.tags, _ = source.pop(), target.append(self.tags)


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
    assert monkey.tags
    assert {(photo, tag) for photo, tags in stored.items() for tag in tags} == monkey.tags
