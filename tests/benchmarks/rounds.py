"""The time of a round from 10,000 photos to a million, and what skipping most of them loses."""

import statistics
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
from sklearn.svm import SVC

from desktop_cbir import Filter, tuning
from desktop_cbir.base.arrays import best
from desktop_cbir.learning.feedback.candidates import Candidates, best_among
from tests.benchmarks.measuring import Figure, seconds
from tests.benchmarks.perturbed import perturbed
from tests.benchmarks.retrieval import opened, targets_of

SMALL_ROUNDS = ("classic", "plfsvm-paper"), ("classic", "plfsvm"), ("siglip2", "plfsvm")
# Things in `objects`, which are a few photos among the copies of Corel-10k.
SMALL_THINGS = ["frisbee", "toothbrush", "remote", "traffic light", "cup"]


def starts(library, count=5):
    """Return searches as (category, arguments): by an example, and by the word that fits it."""
    snapshot, lexicon = library.snapshots.current(), library.descriptors.chosen.lexicon
    found = []
    for kind in (f"c{10 + 19 * number}" for number in range(count)):
        photos = library.browser.files(Filter(name=f"{kind}-0-"))
        mean = snapshot.channels[0].vectors.raw(snapshot.rows(photos)).mean(0)
        word = lexicon.words[(lexicon.vectors @ mean).argmax()]
        found += [(kind, {"like": library.names.in_order(photos[:1])}), (kind, {"text": word})]
    return found


def one_round(search, asked, kind):
    liked = [match.path for match in asked if match.path.startswith(kind)]
    search.mark(liked, [match.path for match in asked if match.path not in liked])
    search.results(200)
    asked[:] = search.questions(10)


def round_seconds(library, searches, method="plfsvm"):
    """Return the median time of rounds 1 to 5."""
    times = []
    for kind, start in searches:
        search = library.search(**start, method=method)
        asked = search.questions(10)
        times += [seconds(lambda: one_round(search, asked, kind), 1) for _ in range(5)]  # noqa: B023
    return statistics.median(times)


def svc_seconds(vectors):
    return seconds(lambda: SVC().fit(vectors[:50], np.arange(50) % 2).decision_function(vectors))


def reading_everything():
    """Have rounds read every vector and every part, and give 40,000 photos the exact kernel."""

    def shortlist(candidates, scores, _):
        return best_among(
            [candidates.unmarked, candidates.listed], scores + candidates.added_by_words, 40_000
        )

    stack = ExitStack()
    stack.enter_context(patch.object(tuning, "LARGE_LIBRARY", 2**31))
    stack.enter_context(patch.object(Candidates, "shortlist", shortlist))
    return stack


def summary(round):
    """Return the 200 best unmarked photos, the matches, and how many more are expected."""
    count, listed = round.match_count(None), np.flatnonzero(round.constraints.undecided)
    top = listed[best(round.learned.ranking.scores[listed], 200)]
    return set(top), set(round.results(count)[0]), round.remaining(count).expected


def agreement(library, search):
    """Return the share of the exact top 200, the F1 of the matches, and both numbers left."""
    query = search._current().query
    top, matches, left = summary(library.searching.rank(query))
    with reading_everything():
        exact_top, exact, exact_left = summary(library.searching.rank(query))
    alike = 2 * len(matches & exact) / (len(matches) + len(exact)) if matches or exact else 1
    return len(top & exact_top) / len(exact_top), alike, left, exact_left


def losses(library, searches, size, at_least):
    found, filtered = [], []
    for kind, start in searches:
        search = library.search(**start)
        asked = search.questions(10)
        for _ in range(3):
            one_round(search, asked, kind)
        found.append(agreement(library, search))
    for _, start in searches[:2]:
        filtered.append(agreement(library, library.search(**start, where=Filter(name="-7-"))))
    small = [agreement(library, library.search(text=word))[0] for word in SMALL_THINGS]
    tops, alike, left, exact_left = np.array(found).T
    yield Figure(f"Exact top 200 kept at {size}", tops.mean(), at_least)
    yield Figure("  in the worst search", tops.min(), 0.9)
    yield Figure("  within a filter", np.mean(filtered, 0)[0], at_least)
    yield Figure("  for the word of a small thing", np.mean(small), at_least)
    yield Figure("  F1 of the matches against the exact ones", alike.mean())
    detail = f"{left.sum():.0f} / {exact_left.sum():.0f}"
    yield Figure("  expected number left / the exact", left.sum() / exact_left.sum(), detail=detail)


def in_another_order(library, searches, size):
    """Compare three rounds of marks with the same marks in one round, and after an undo."""
    kept = []
    for kind, start in searches:
        search = library.search(**start)
        asked = search.questions(10)
        for _ in range(3):
            one_round(search, asked, kind)
        top, marks = {match.path for match in search.results(200)}, search.marks()
        (other := library.search(**start)).mark(
            *([m.path for m in marks if m.relevant == way] for way in (True, False))
        )
        one_round(search, asked, kind)
        search.undo()
        kept += [len(top & {m.path for m in each.results(200)}) / 200 for each in (other, search)]
    name, detail = (
        f"Top 200 kept in another order or after an undo, at {size}",
        f"lowest {min(kept):.3f}",
    )
    yield Figure(name, np.mean(kept), 0.99, detail=detail)


def ratio(name, top, bottom, **target):
    return Figure(name, top / bottom, **target, detail=f"{top * 1e3:.0f} / {bottom * 1e3:.0f} ms")


def at_ten_thousand():
    for descriptor, method in SMALL_ROUNDS:
        with opened("corel10k", descriptor) as library:
            real = [(t.example[:3], {"like": t.example}) for t in targets_of(library)[::20]]
            same = svc_seconds(
                library.snapshots.current().channels[0].vectors.centred(np.arange(10_000))
            )
            name = f"SVC on the same 10,000 / a {method} round, {descriptor}"
            yield ratio(name, same, round_seconds(library, real, method), at_least=1)


def without_copies():
    """Force the index on Corel's own vectors, since a library of copies might flatter it."""
    with patch.object(tuning, "LARGE_LIBRARY", 1000), opened("corel10k", "siglip2") as library:
        kept = []
        for target in targets_of(library)[::5]:
            search = library.search(like=target.example)
            one_round(search, search.questions(10), target.example[:3])
            kept.append(agreement(library, search)[0])
    detail = f"lowest {min(kept):.3f}"
    yield Figure("Exact top 200 kept on Corel-10k itself", np.mean(kept), detail=detail)


def against_svc(took, vectors):
    baseline = svc_seconds(np.tile(vectors, (10, 1)))
    return ratio("SVC on 100,000 / a round at 100,000", baseline, took, at_least=25)


def against_a_pass(took, vectors):
    matrix = np.tile(vectors, (100, 1))
    one_pass = seconds(lambda: matrix @ vectors[0], 9)
    return ratio("A round at a million / one float32 pass", took, one_pass, at_most=1.2)


def large(count, size, compare):
    """The baseline is timed straight after the rounds, since a computer's pace drifts."""
    with perturbed(count) as library:
        searches = starts(library)
        vectors = library.snapshots.current().channels[0].vectors.raw(np.arange(10_000))
        yield compare(round_seconds(library, searches), vectors)
        yield from losses(library, searches, size, 0.95)
        yield from in_another_order(library, searches, size)


def run():
    yield from at_ten_thousand()
    yield from without_copies()
    yield from large(100_000, "100,000", against_svc)
    yield from large(1_000_000, "a million", against_a_pass)
