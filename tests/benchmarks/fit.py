"""Fit the constants in `desktop_cbir.tuning`, and print them: python -m tests.benchmarks.fit

A simulated user searches for some of the labels of each set, from other examples than the scored
ones. Each constant in turn is then moved up and down. A move stays only if its mean gain over those
searches is more than twice its standard error, so noise alone changes nothing.
"""

import math
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple
from unittest.mock import patch

import desktop_cbir  # noqa: F401  (before numpy, as in the window and the commands)

# isort: split
import numpy as np
from scipy.optimize import minimize
from scipy.special import log_ndtr

from desktop_cbir import Library, tuning
from desktop_cbir.base.text import leaf
from desktop_cbir.evaluation.measures import average_precision, f1
from desktop_cbir.evaluation.small_things import largest_crops, read_kinds
from desktop_cbir.evaluation.truth import read_truth
from desktop_cbir.learning.feedback.calibration import calibrate
from desktop_cbir.query import Answer, Query
from desktop_cbir.search.parsing.tokens import quoted
from tests.benchmarks.measuring import DATA, use_home

RANKING = """GAMMA PENALTY NEIGHBOURS DIFFUSION ONE_WAY REPULSION PSEUDO_WEIGHT RADIUS A1 A2
    ROCCHIO_WEIGHT FEW_MARKS SMOOTHING WORD_WEIGHT PROMINENCE_WEIGHT EVIDENCE_GAIN
    PART_SHARE_OF_THINGS PART_SHARE_OF_SCENES"""
CALIBRATION = "MIDDLE MIDDLE_DEVIATIONS MIDDLE_SPREAD NARROW_TARGET SLOPE_SPREAD SLIPS WORD_CREDIT"
# These lie between 0 and 1, so their odds are moved.
SHARES = "DIFFUSION", "SMOOTHING", "PART_SHARE_OF_THINGS", "PART_SHARE_OF_SCENES"
LOOK_ALIKES = "birds", "pets"
ABSENT = ["windmill", "camel", "submarine", "waterfall", "telescope", "cactus", "harp", "gorilla"]


class Case(NamedTuple):
    """One round of one search, with the ids of the photos that are wanted."""

    library: Library
    query: Query
    wanted: list


@cache
def opened(name, descriptor):
    use_home("teaching" if name in LOOK_ALIKES else "objects" if name == "objects" else "corel")
    library = Library.open(DATA / name, descriptor)
    if name in LOOK_ALIKES:
        library.add_model("dinov2")
    library.index()
    return library


def played(library, query, wanted, counts):
    """Yield a search after each of some numbers of further answers."""
    for count in counts:
        asked = library.searching.rank(query).questions(count).tolist()
        query = query.marked({photo: Answer(photo in wanted) for photo in asked}).committed()
        yield Case(library, query, wanted)


def kinds(library):
    """Return every second kind of thing that several photos show, with those photos."""
    found = [kind for kind in read_kinds(library, fewest=0)[0] if len(kind.boxes) >= 6]
    return [(kind, library.names.require(kind.boxes)) for kind in found[::2]]


def cases():
    random = np.random.default_rng(1)
    for name, descriptor, every, counts in [
        ("corel10k", "classic", 2, (10, 20)),
        ("corel10k", "siglip2", 4, (10, 10)),
        ("corel5k", "siglip2", 8, (10,)),
        ("birds", "siglip2", 2, (10, 10)),
        ("pets", "siglip2", 4, (10,)),
    ]:
        library = opened(name, descriptor)
        fewest = 4 if name == "pets" else 10
        labels = [p for p in read_truth(library).photos_by_label().items() if len(p[1]) >= fewest]
        for label, photos in labels[::every]:
            example = int(random.choice(sorted(photos)))
            yield from played(library, Query(examples=(example,)), [*photos], counts)
            if name in ("corel5k", "birds"):
                yield from played(library, Query(text=quoted(leaf(label))), [*photos], counts)
    library = opened("objects", "siglip2")
    for kind, photos in kinds(library):
        yield from played(library, Query(text=quoted(kind.label)), photos, (0, 2, 3, 5, 10))
        for crop in list(largest_crops(library, kind).values())[:2]:
            yield Case(library, library.searching.query(crop, None, None, "plfsvm", None), photos)
    for word in ABSENT:
        yield Case(library, Query(text=quoted(word)), [])


def fresh_precision(case):
    """Return the average precision of a round's unmarked photos."""
    found = case.library.searching.rank(case.query)
    hits = np.isin(found.results()[0][len(found.leading) :], case.wanted)
    return average_precision(hits) if hits.any() else 0


def set_quality(found, wanted):
    """Return the F1 of a round's matches, less penalties for its chances and its range."""
    words, _, marks, ranking, *_ = found.learned
    unmarked, truth = found.constraints.unmarked, found.snapshot.mask(wanted)
    told = calibrate(ranking, marks, unmarked, words and words.chances)
    taken, known = unmarked & told.likely, told.found
    right, total = known + (taken & truth).sum(), known + (unmarked & truth).sum()
    quality = f1(right, known + taken.sum(), total) if total else 1 / (1 + taken.sum())
    chances = told.chances(np.flatnonzero(unmarked))
    brier = np.square(chances - truth[unmarked]).sum() / (total + chances.sum() + 1)
    left = told.matches_among(unmarked & ~taken)
    low, high, true = np.log(np.array([left.low, left.high, total - right]) + right + 3)
    # The interval score of Gneiting and Raftery, on the logarithm of the number of matches.
    missed = max(low - true, true - high, 0) * 2 / (1 - tuning.CONFIDENCE)
    return quality - 0.3 * brier - 0.03 * (high - low + missed)


def moved(name, factor):
    value = getattr(tuning, name)
    new = 1 / (1 + (1 / value - 1) / factor) if name in SHARES else value * factor
    return round(new) if isinstance(value, int) else float(f"{new:.2g}")


def climb(names, measures, factor):
    """Move each constant for as long as that gains more than the noise."""
    scores = np.array([measure() for measure in measures])
    for name in names.split():
        for step in factor, 1 / factor:
            start = getattr(tuning, name)
            while True:
                with patch.object(tuning, name, value := moved(name, step)):
                    gains = np.array([measure() for measure in measures]) - scores
                if gains.mean() <= 2 * gains.std() / math.sqrt(len(gains)):
                    break
                setattr(tuning, name, value)
                scores += gains
            if getattr(tuning, name) != start:
                break
        print(f"{name} = {getattr(tuning, name)}  # mean {scores.mean():.4f}", flush=True)


def word_curve(descriptor):
    """Print a profile's `search_chance`, by probit regression. Each word counts about alike."""
    library = opened("objects", descriptor)
    words = {kind.label: photos for kind, photos in kinds(library)} | dict.fromkeys(ABSENT, ())
    rounds = [library.searching.rank(Query(text=quoted(word))) for word in words]
    fits = np.array([each.learned.words.fits.values for each in rounds])
    truth = np.array([rounds[0].snapshot.mask(photos) for photos in words.values()])

    def loss(curve):
        logs = log_ndtr(np.where(truth, 1, -1) * curve[0] * (fits - curve[1]))
        return -(logs.sum(1) / (truth.sum(1) + 10)).mean()

    slope, middle = minimize(loss, [30, fits.max() / 2], method="Nelder-Mead").x
    print(
        f"{descriptor}: search_chance=Sigmoid(slope={slope:.1f}, middle={middle:.3f})", flush=True
    )


def main():
    for descriptor in "siglip2", "siglip":
        word_curve(descriptor)
    every = list(cases())
    rounds = [(case.library.searching.rank(case.query), case.wanted) for case in every]
    climb(CALIBRATION, [partial(set_quality, *each) for each in rounds], 1.2)
    climb(RANKING, [partial(fresh_precision, case) for case in every if case.wanted], 1.5)
    plain = [c._replace(query=replace(c.query, method="plfsvm-paper")) for c in every if c.wanted]
    climb("PLAIN_GAMMA", [partial(fresh_precision, case) for case in plain], 1.5)


if __name__ == "__main__":
    main()
