"""Whether the set of matches, its range, its curve and the first suggestions can be believed."""

from itertools import pairwise

import numpy as np

from desktop_cbir.evaluation.annotation import evidence_of
from desktop_cbir.evaluation.measures import average_precision, f1
from desktop_cbir.evaluation.retrieval import User, run_trial
from desktop_cbir.evaluation.small_things import read_kinds
from desktop_cbir.evaluation.truth import read_truth
from desktop_cbir.records import SHOWN_CONFIDENCE
from tests.benchmarks import retrieval, small_things
from tests.benchmarks.measuring import Figure

# None of these was among the absent words on which the settings were chosen.
ABSENT = ["volcano", "penguin", "igloo", "kangaroo", "lighthouse", "violin", "tiger", "dolphin"]
ABSENT += ["hot air balloon", "chess board", "octopus", "rhinoceros", "panda", "astronaut"]
ABSENT += ["pagoda", "flamingo", "glacier", "accordion", "snake", "steam locomotive"]


def answer(search, wanted, only_relevant=False):
    asked = [match.path for match in search.questions(10)]
    disliked = [] if only_relevant else [path for path in asked if path not in wanted]
    search.mark([path for path in asked if path in wanted], disliked)


def f1_of(search, wanted):
    found = {match.path for match in search.matches()}
    return f1(len(found & wanted), len(found), len(wanted))


def from_words(library, label, wanted):
    """Return F1 before and after 20 marks, whether the range holds, and the curve's error."""
    search = library.search(text=label)
    first = f1_of(search, wanted)
    answer(search, wanted), answer(search, wanted)
    told, left = search.remaining(), len(wanted - {match.path for match in search.matches()})
    expected, measured = search.curve(), search.curve(wanted)
    guessed = np.interp(measured.recall, expected.recall, expected.precision) if expected else 0
    error = np.abs(guessed - np.array(measured.precision)).mean()
    return first, f1_of(search, wanted), told.low <= left <= told.high, error


def only_yeses(library, label, wanted):
    search, values = library.search(text=label), []
    for _ in range(6):
        values.append(f1_of(search, wanted))
        answer(search, wanted, only_relevant=True)
    return values


def objects():
    with small_things.opened() as library:
        kinds = read_kinds(library, fewest=0)[0]
        kinds = [(kind.label, set(kind.boxes)) for kind in kinds if len(kind.boxes) >= 6]
        table = np.array([from_words(library, *kind) for kind in kinds])
        yeses = np.mean([only_yeses(library, *kind) for kind in kinds], 0)
        absent = [len(library.search(text=word).matches()) for word in ABSENT]
    names = "F1 from words", "F1 after 20 marks", "range holds", "error of the expected curve"
    limits = (0.70, None), (0.82, None), (0.85, None), (None, 0.1)
    for name, values, limit in zip(names, table.T, limits, strict=True):
        detail = f"{values[1::2].mean():.3f} on every second of the {len(kinds)} kinds"
        yield Figure(f"objects: {name}", values.mean(), *limit, detail)
    yield Figure(
        "objects: median matches of an absent word", np.median(absent), None, 1, f"{absent}"
    )
    detail = " ".join(f"{value:.3f}" for value in yeses)
    yield Figure("objects, only yeses: least gain in F1", np.diff(yeses).min(), 0, detail=detail)


def ranges():
    for name, by_words in ("corel5k", True), ("corel5k", False), ("corel10k", False):
        with retrieval.opened(name, "siglip2") as library:
            targets = retrieval.targets_of(library, by_words=by_words)
            second = run_trial(library, targets, "plfsvm", User(rounds=2)).summary(2)
        start = "words" if by_words else "an example"
        detail = f"median width {second.range_width:.2f} of the target"
        yield Figure(f"{name}, from {start}: range holds", second.range_holds, 0.85, detail=detail)


def with_slips(library, target, seed):
    """Return each round's gain in average precision, and the slips, the doubted and both."""
    search, random, said = library.search(like=target.example), np.random.default_rng(seed), {}
    rankings = [[match.path for match in search.results(None)]]
    gains = []
    for round in range(5):
        asked = [match.path for match in search.questions(10)] if round else rankings[0][1:11]
        new = {path: (path in target.wanted) != (random.random() < 0.1) for path in asked}
        search.mark([p for p in new if new[p]], [p for p in new if not new[p]])
        said |= new
        rankings.append([match.path for match in search.results(None)])
        hits = [
            np.array([p in target.wanted for p in ranking if p not in said and p != target.example])
            for ranking in rankings[-2:]
        ]
        gains.append(
            average_precision(hits[1]) - average_precision(hits[0]) if hits[0].any() else 0
        )
    slips = {path for path, yes in said.items() if yes != (path in target.wanted)}
    doubted = set(search.doubted_marks())
    return *gains, len(slips), len(doubted), len(slips & doubted)


def slips():
    with retrieval.opened("corel10k", "siglip2") as library:
        targets = enumerate(retrieval.targets_of(library))
        *gains, wrong, doubted, both = np.mean([with_slips(library, t, n) for n, t in targets], 0)
    detail = " ".join(f"{gain:+.4f}" for gain in gains)
    yield Figure("one mark in ten wrong: least gain in fresh mAP", min(gains), 0, detail=detail)
    yield Figure(
        "doubted marks that were slips", both / doubted, detail=f"{both / wrong:.0%} found"
    )


def first_tags(descriptor="classic"):
    """Tag ten photos in each of three categories, and take every other photo's best suggestion."""
    with retrieval.opened("corel10k", descriptor) as library:
        categories, rows = read_truth(library).photos_by_label(), []
        names = {photo: name for name, photos in categories.items() for photo in photos}
        for start, end in pairwise(range(0, len(categories), 3)):
            three = list(categories)[start:end]
            taught = {photo: [name] for name in three for photo in categories[name][::10]}
            suggester = library.suggestions.taught_with(evidence_of(taught))
            found = suggester.suggest(
                [photo for photo in names if photo not in taught], 1, "auto", three
            )
            shown = [
                (best.tag == names[photo], best.confidence)
                for photo, [best] in found.items()
                if best.confidence >= SHOWN_CONFIDENCE
            ]
            rows.append((len(shown), *np.sum(shown or [(0, 0)], 0)))
    shown, right, sure = np.transpose(rows)
    gaps = (sure - right) / shown.clip(1)
    detail = f"{sure.sum() / shown.sum():.2f} against {right.sum() / shown.sum():.2f}; "
    detail += f"{(np.abs(gaps) <= 0.1).sum()} of {len(rows)} threes within 0.1"
    gap = abs(sure.sum() - right.sum()) / shown.sum()
    yield Figure(f"{descriptor}, 30 tagged: confidence less share right", gap, None, 0.1, detail)
    detail = f"the fewest {right.min():.0f}"
    yield Figure(f"{descriptor}, 30 tagged: right suggestions", right.mean(), 35, detail=detail)


def run():
    for benchmark in objects, ranges, slips, first_tags:
        yield from benchmark()
