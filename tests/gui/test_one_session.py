"""The window and Python share one search session, so the same actions give the same answers."""

import random
import threading

import pytest

from desktop_cbir import Box, Crop, Filter, Library
from desktop_cbir.library.searching import Searching
from tests import clips, pictures

BOXES = Box(0, 0, 0.5, 0.5), Box(0.25, 0.25, 1, 1)


class Twins:
    """Does each action in the window, and to a script's own search of the same library."""

    def __init__(self, user, library, seed):
        self.user, self.random, self.finder = user, random.Random(seed), user.session.finder
        self.ids = dict(zip(user.shown(), user.grid.ids.tolist(), strict=True))
        self.finder.start(examples=(self.ids["red/0.jpg"],))
        self.library, self.search = library, library.search(like="red/0.jpg")
        user.settle()

    def some(self):
        return self.random.sample(
            sorted(self.ids.keys() - {"red/0.jpg"}), self.random.randint(1, 4)
        )

    def answer(self):
        asked = [match.path for match in self.search.questions(4)]
        liked = [path for path in asked if path.startswith("red")]
        self.mark(liked, [path for path in asked if path not in liked])

    def mark_any(self):
        paths = [*self.some(), *[mark.path for mark in self.search.marks()][:1]]
        paths = list(dict.fromkeys(paths))
        self.mark(paths[1:], paths[:1])

    def mark(self, liked, disliked):
        self.search.mark(liked, disliked)
        for paths, relevant in (liked, True), (disliked, False):
            self.finder.mark([self.ids[path] for path in paths], relevant)
        self.finder.next_round()

    def draw_box(self):
        path, box = self.some()[0], self.random.choice(BOXES)
        self.search.mark(Crop(path, box))
        self.finder.point_at(self.ids[path], box)
        self.user.settle()
        self.finder.next_round()

    def unmark(self):
        paths = [mark.path for mark in self.search.marks()][-2:]
        self.search.unmark(paths)
        self.finder.mark([self.ids[path] for path in paths], None)
        self.finder.next_round()

    def move_line(self):
        self.search.cut(cut := self.random.choice([None, 3, 9, 20]))
        self.finder.search.move_line(cut)

    def move_line_and_undo(self):
        self.search.cut(17)
        self.finder.search.move_line(17)
        self.user.settle()
        assert self.search.undo()
        self.user.session.history.undo()

    def change_method(self):
        self.search.refine(method=(method := self.random.choice(["plfsvm", "plfsvm", "svm"])))
        self.finder.use_method(method)
        self.finder.refine("")

    def save_and_reopen(self):
        self.search.save("script's")
        self.search = self.library.open_search("script's")
        self.finder.save("window's")
        self.finder.start()
        self.finder.reopen("window's")

    def compare(self):
        user, search, listing = self.user, self.search, self.user.session.browser.listing
        assert user.session.library.current_search().marks() == search.marks()
        assert user.shown() == [match.path for match in search.results(None)]
        assert user.names(user.session.browser.matches()) == [m.path for m in search.matches()]
        assert listing.remaining == search.remaining()
        strip = [photo for photo in listing.questions.tolist() if photo not in listing.doubted]
        asked = set(user.names([*strip, *listing.asked_in_place.tolist()]))
        assert (listing.mistaken, listing.is_done) == (search.mistaken(), search.done())
        assert not asked if search.done() else {m.path for m in search.questions(4)} <= asked
        assert asked <= {match.path for match in search.questions(None)}


@pytest.mark.parametrize("seed", range(3))
def test_random_actions_give_the_same_marks_questions_and_matches(launch, folder, seed):
    for name in "pair.jpg", "pair-edited.jpg":
        pictures.save_with(folder / name, 40, "2020:05:01 10:00:00")
    clips.save(folder / "film.mp4", [(pictures.picture(c, 41), 4) for c in ("blue", "red")])
    user = launch()
    user.open(folder)
    with Library.open(folder, stacked=True, videos=True) as library:
        assert len(library.stacks()) == 1
        twins = Twins(user, library, seed)
        actions = [twins.answer, twins.mark_any, twins.draw_box, twins.unmark, twins.move_line]
        actions += [twins.move_line_and_undo, twins.change_method, twins.save_and_reopen]
        for action in twins.random.choices(actions, [3, 3, 2, 1, 2, 1, 1, 1], k=20):
            action()
            user.settle()
            twins.compare()


def test_a_tag_filter_ranks_again_on_the_learners_thread(launch, folder, monkeypatch):
    user = launch()
    user.open(folder)
    session, threads, rank = user.session, set(), Searching.rank
    session.learner.submit(lambda _: threading.get_ident(), (learner := set()).add)
    monkeypatch.setattr(
        Searching, "rank", lambda *given: threads.add(threading.get_ident()) or rank(*given)
    )
    session.tagging.add(user.grid.ids[:2], "Done")
    session.browser.narrow(untagged=True)
    session.finder.start(examples=(int(user.grid.ids[-1]),))
    user.settle()
    session.tagging.delete("Done")
    user.settle()
    assert threads == learner
    monkeypatch.setattr(Searching, "rank", rank)
    expected = session.library.search(like=user.shown()[0], where=Filter(untagged=True))
    assert user.shown() == [match.path for match in expected.results(None)]
    assert len(user.shown()) == 36


def test_a_new_filter_does_not_learn_the_marks_that_wait_for_the_next_round(user):
    finder = user.session.finder
    finder.start(examples=(int(user.grid.ids[0]),))
    user.settle()
    user.toggle("red/3.jpg", True)
    user.session.browser.narrow(name="1")
    user.settle()
    assert (finder.round_number, len(finder.query.marks), len(user.shown())) == (0, 1, 9)
