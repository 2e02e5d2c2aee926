"""Feedback quality on Corel-10k and on Corel5k's words."""

from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np

from desktop_cbir import Library
from desktop_cbir.base.arrays import best
from desktop_cbir.evaluation.measures import average_precision, paired_interval
from desktop_cbir.evaluation.retrieval import User, choose_targets, run_trial
from desktop_cbir.evaluation.truth import read_truth
from desktop_cbir.learning.feedback import baselines, paper, plfsvm, questions
from desktop_cbir.learning.feedback.marks import Marks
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
    "nothing": {},
    "diffused pseudo-relevant photos": {"relevant_share": 1e-6},
    "pseudo-irrelevant photos": {"irrelevant_share": 1e-6},
    "near misses": {"near_misses": 0},
    "equations 7 to 9": {"fuzzy": False},
    "the whitened Rocchio term": {"rocchio_weight": 0},
    "smoothing": {"smoothing": 0},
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
    with opened("corel5k", "siglip") as library:
        trial = run_trial(library, targets_of(library, by_words=True), "plfsvm", User(rounds=1))
    yield steadiness("siglip, typed Corel5k words", trial)


class Replay:
    """The same protocol on arrays, for settings that the public interface does not offer."""

    def __init__(self, library, targets):
        snapshot = library.snapshots.current()
        rows = {
            path: snapshot.rows([i])[0] for i, path in library.names.paths(snapshot.ids).items()
        }
        self.space = snapshot.space
        self.cases = [
            (rows[t.example], np.isin(np.arange(len(self.space)), [rows[p] for p in t.wanted]))
            for t in targets
        ]

    def hits(self, learner, rounds=1, ask=None):
        """Yield, for each search, which places hold a match: with the marks, and without."""
        for example, wanted in self.cases:
            said, asked = {example: True}, best(self.space.project(self.space.dense[example]), 11)
            for _ in range(rounds):
                said |= {row: wanted[row] for row in asked if row != example}
                rows = np.array(sorted(said, key=lambda row: (not said[row], row)))
                unmarked = np.ones(len(self.space), bool)
                unmarked[rows] = False
                relevant = np.array([said[row] for row in rows])
                marks = Marks(self.space.take(rows), relevant, rows, unmarked)
                ranking = learner(self.space, marks)
                if ask:
                    asked = ask(self.space, marks, ranking, unmarked, 10)
            order = np.argsort(-ranking.scores)
            fresh = wanted[order[unmarked[order]]]
            yield np.concatenate([np.ones(relevant.sum() - 1, bool), fresh]), fresh

    def fresh_ap(self, learner):
        return np.array([average_precision(fresh) for _, fresh in self.hits(learner)])


def gain(name, ours, theirs, at_least=None):
    mean, low, high = paired_interval(ours, theirs)
    detail = f"{ours.mean():.3f} against {theirs.mean():.3f}; 95%: {low:+.3f} to {high:+.3f}"
    return Figure(name, mean, at_least, detail=detail)


def against_baselines(descriptor):
    """Each baseline gets whichever of its settings does best on these very searches."""
    grids = {
        "svm": [partial(baselines.active_svm, gamma=gamma) for gamma in (2, 4, 8)],
        "rocchio": [
            partial(baselines.rocchio, repulsion=share) for share in (0.2, 0.35, 0.5, 0.65)
        ],
    }
    for name in "corel10k", "corel5k":
        with opened(name, descriptor) as library:
            replay = Replay(library, targets_of(library))
            ours = replay.fresh_ap(plfsvm.plfsvm)
            for method, grid in grids.items():
                theirs = max(map(replay.fresh_ap, grid), key=np.mean)
                yield gain(f"{descriptor}, {name}: fresh mAP over {method}", ours, theirs, 0)


def papers_claim():
    with opened("corel10k", "classic") as library:
        replay = Replay(library, targets_of(library))
        learners = {"plfsvm-paper": paper.published_plfsvm, "plfsvm": plfsvm.plfsvm}
        hits = {name: list(replay.hits(learner)) for name, learner in learners.items()}
        svm = list(replay.hits(baselines.active_svm))
    for name, ours in hits.items():
        for kind, measure in enumerate(["P@10", "fresh P@10"]):
            both = (np.array([pair[kind][:10].mean() for pair in run]) for run in (ours, svm))
            yield gain(f"classic: {measure} of {name} over svm, round 1", *both)


def stages(name, descriptor):
    with opened(name, descriptor) as library:
        replay = Replay(library, targets_of(library))
        for stage, change in STAGES.items():
            learner = partial(plfsvm.plfsvm, recipe=replace(plfsvm.DEFAULT, **change))
            value = replay.fresh_ap(learner).mean()
            yield Figure(f"{descriptor}, {name}: fresh mAP without {stage}", value)


def question_rules():
    def nearest(space, marks, *rest):
        return questions.most_informative(*rest)

    with opened("corel5k", "siglip") as library:
        replay = Replay(library, targets_of(library))
        for name, ask in {"varied": questions.varied, "nearest": nearest}.items():
            values = [average_precision(hits) for hits, _ in replay.hits(plfsvm.plfsvm, 5, ask)]
            yield Figure(f"siglip, corel5k: mAP, round 5, {name} questions", np.mean(values))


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
    yield from stages("corel10k", "siglip")
    yield from stages("corel5k", "siglip")
    yield from question_rules()
