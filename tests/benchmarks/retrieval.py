"""Feedback quality on Corel-10k and on Corel5k's words."""

from contextlib import contextmanager, nullcontext
from functools import partial
from unittest.mock import patch

import numpy as np

from desktop_cbir import Library, tuning
from desktop_cbir.base.arrays import best_where
from desktop_cbir.evaluation.measures import average_precision, paired_interval
from desktop_cbir.evaluation.retrieval import User, choose_targets, run_trial
from desktop_cbir.evaluation.truth import read_truth
from desktop_cbir.learning.feedback import membership, questions
from desktop_cbir.learning.feedback.methods import LEARNERS
from desktop_cbir.learning.feedback.rocchio import rocchio
from desktop_cbir.query import Answer, Query
from desktop_cbir.search import rounds
from tests.benchmarks.measuring import DATA, Figure, use_home

# mAP after rounds 0, 1 and 5, and F1 of matches.
TARGETS = {
    "classic": (None, 0.38, 0.63, 0.60),
    "siglip": (0.81, 0.95, 0.985, 0.96),
    "siglip2": (0.819, 0.953, 0.992, 0.987),
    "dinov2": (0.73, None, None, None),
}
HARDER_USERS = {"one wrong in ten": User(errors=0.1), "only relevant": User(only_relevant=True)}
STAGES = {
    "nothing": nullcontext(),
    "pseudo-labels": patch.object(tuning, "PSEUDO_WEIGHT", 1e-3),
    "equations 7 to 9": patch.multiple(
        membership,
        cluster_agreement=lambda same, *_: np.ones_like(same),
        svm_agreement=lambda distance, *_: np.full_like(distance, 0.5),
    ),
    "the whitened Rocchio term": patch.object(tuning, "ROCCHIO_WEIGHT", 0),
    "smoothing": patch.object(tuning, "SMOOTHING", 0),
}


@contextmanager
def opened(name, descriptor):
    use_home("corel")
    with Library.open(DATA / name, descriptor) as library:
        library.index()
        yield library


def targets_of(library, seed=0, **options):
    return choose_targets(library, read_truth(library), smallest=10, seed=seed, **options)


def steadiness(name, trial):
    maps = [trial.summary(round).map for round in range(trial.user.rounds + 1)]
    detail = " ".join(f"{value:.3f}" for value in maps)
    if trial.user.errors:
        ceilings = (trial.values("ceiling", round).mean() for round in range(1, len(maps)))
        detail += "; a perfect learner " + " ".join(f"{value:.3f}" for value in ceilings)
    return Figure(f"{name}: least gain in mAP of a round", min(np.diff(maps)), 0, detail=detail)


def protocol(descriptor):
    with opened("corel10k", descriptor) as library:
        trial = run_trial(library, targets_of(library), "plfsvm", User())
    *maps, f1 = TARGETS[descriptor]
    for round, target in zip((0, 1, 5), maps, strict=True):
        yield Figure(f"{descriptor}: mAP, round {round}", trial.summary(round).map, target)
    yield Figure(f"{descriptor}: F1 of matches", trial.summary(5).f1_of_matches, f1)
    yield Figure(f"{descriptor}: fresh mAP, round 1", trial.summary(1).fresh_map)
    yield steadiness(descriptor, trial)
    third = trial.summary(3)
    yield Figure(f"{descriptor}: range holds the truth, round 3", third.range_holds, 0.8)
    yield Figure(f"{descriptor}: its width over the target's size", third.range_width, at_most=1)
    marks = trial.marks_to_find_most()
    detail = f"{np.isfinite(marks).mean():.0%} got there"
    yield Figure(f"{descriptor}: median marks to find 90%", np.median(marks), detail=detail)


def harder_user(descriptor, name):
    with opened("corel10k", descriptor) as library:
        trial = run_trial(library, targets_of(library), "plfsvm", HARDER_USERS[name])
    yield steadiness(f"{descriptor}, {name}", trial)


def published():
    with opened("corel10k", "classic") as library:
        trial = run_trial(library, targets_of(library), "plfsvm-paper", User())
    yield Figure("classic, plfsvm-paper: mAP, round 1", trial.summary(1).map, 0.29)
    yield Figure("classic, plfsvm-paper: mAP, round 5", trial.summary(5).map, 0.55)


def words():
    with opened("corel5k", "siglip2") as library:
        trial = run_trial(library, targets_of(library, by_words=True), "plfsvm", User(rounds=1))
    yield steadiness("siglip2, typed Corel5k words", trial)


class Replay:
    """The same protocol by photo id, which is quicker where only the rankings are measured."""

    def __init__(self, library, targets):
        ids = library.names.require
        self._rank = library.searching.rank
        self._cases = [(ids(t.example)[0], ids(t.wanted)) for t in targets]

    def hits(self, method="plfsvm", rounds=1):
        """Yield, for each search, which places hold a match: with the marks, and without."""
        for example, wanted in self._cases:
            query = Query(examples=(example,), method=method)
            asked = self._rank(query).results(11)[0][1:]
            for number in range(rounds):
                query = query.marked({photo: Answer(photo in wanted) for photo in asked.tolist()})
                found = self._rank(query)
                asked = found.questions(10) if number + 1 < rounds else asked
            ranked = found.results()[0][1:]
            hits = np.isin(ranked, wanted)
            yield hits, hits[~np.isin(ranked, list(query.marks))]

    def fresh_ap(self, change, method="plfsvm"):
        """Return each search's fresh AP after one round, while a patch is in force."""
        with change:
            return np.array([average_precision(fresh) for _, fresh in self.hits(method)])


def gain(name, ours, theirs, at_least=None):
    mean, low, high = paired_interval(ours, theirs)
    detail = f"{ours.mean():.3f} against {theirs.mean():.3f}; 95%: {low:+.3f} to {high:+.3f}"
    return Figure(name, mean, at_least, detail=detail)


def against_baselines(descriptor):
    """Each baseline gets whichever of its settings does best on these very searches."""
    grids = {
        "svm": [patch.object(tuning, "PLAIN_GAMMA", gamma) for gamma in (2, 4, 8)],
        "rocchio": [
            patch.dict(LEARNERS, rocchio=partial(rocchio, repulsion=share))
            for share in (0.2, 0.35, 0.5, 0.65)
        ],
    }
    for name in "corel10k", "corel5k":
        with opened(name, descriptor) as library:
            replay = Replay(library, targets_of(library))
            ours = replay.fresh_ap(nullcontext())
            for method, grid in grids.items():
                theirs = max((replay.fresh_ap(each, method) for each in grid), key=np.mean)
                yield gain(f"{descriptor}, {name}: fresh mAP over {method}", ours, theirs, 0)


def papers_claim():
    with opened("corel10k", "classic") as library:
        replay = Replay(library, targets_of(library))
        hits = {name: list(replay.hits(name)) for name in ("plfsvm-paper", "plfsvm")}
        svm = list(replay.hits("svm"))
    for name, ours in hits.items():
        for kind, measure in enumerate(["P@10", "fresh P@10"]):
            both = (np.array([pair[kind][:10].mean() for pair in run]) for run in (ours, svm))
            yield gain(f"classic: {measure} of {name} over svm, round 1", *both)


def stages(name, descriptor):
    with opened(name, descriptor) as library:
        replay = Replay(library, targets_of(library))
        for stage, change in STAGES.items():
            value = replay.fresh_ap(change).mean()
            yield Figure(f"{descriptor}, {name}: fresh mAP without {stage}", value)


def question_rules():
    def nearest(worth, askable, count, *_):
        return best_where(worth, askable, count)

    with opened("corel5k", "siglip2") as library:
        replay = Replay(library, targets_of(library))
        for name, ask in {"varied": questions.varied, "nearest": nearest}.items():
            with patch.object(rounds, "varied", ask):
                values = [average_precision(hits) for hits, _ in replay.hits(rounds=5)]
            yield Figure(f"siglip2, corel5k: mAP, round 5, {name} questions", np.mean(values))


def run():
    yield from published()
    yield from papers_claim()
    for descriptor in TARGETS:
        yield from protocol(descriptor)
        if descriptor != "siglip2":  # `small_things` compares the methods on parts.
            yield from against_baselines(descriptor)
        for name in HARDER_USERS:
            yield from harder_user(descriptor, name)
    yield from words()
    yield from stages("corel10k", "classic")
    yield from stages("corel5k", "siglip2")
    yield from question_rules()
