"""Teaching what words cannot say, with `siglip2` and `dinov2`: species, pets and small things."""

import shutil
import statistics
import time
from contextlib import contextmanager, nullcontext
from unittest.mock import patch

import numpy as np
from PIL import Image

from desktop_cbir import Library, Search, tuning
from desktop_cbir.catalogue.labels import Evidence
from desktop_cbir.evaluation import teaching
from desktop_cbir.evaluation.annotation import evaluate, plan_trial
from desktop_cbir.evaluation.measures import f1
from desktop_cbir.evaluation.retrieval import User, by_words_alone, run_trial
from desktop_cbir.evaluation.small_things import read_kinds
from desktop_cbir.evaluation.truth import Truth, read_truth
from tests.benchmarks import annotation, retrieval, small_things
from tests.benchmarks.matches import answer
from tests.benchmarks.measuring import DATA, SCRATCH, Figure, use_home

# The targets after 0 and 20 marks, by set and by whether the search starts from words.
TARGETS = {
    ("birds", False): (0.68, 0.92),
    ("birds", True): (None, 0.92),
    ("pets", False): (0.86, 0.93),
    ("objects", True): (None, 0.85),
}
STAGES = retrieval.STAGES | {"the marks' say in weights": patch.object(tuning, "EVIDENCE_GAIN", 0)}


@contextmanager
def opened(name):
    use_home("corel-with-dinov2" if name.startswith("corel") else "teaching")
    with Library.open(DATA / name, "siglip2") as library:
        library.add_model("dinov2")
        library.index()
        yield library


def truth_of(library):
    if not (library.names.folder / "boxes.csv").exists():
        return read_truth(library)
    labels = {}
    for kind in read_kinds(library, fewest=0)[0]:
        for photo in library.names.require(kind.boxes):
            labels[photo] = (*labels.get(photo, ()), kind.label)
    return Truth(labels, {})


def paths_by_label(library):
    labels = truth_of(library).photos_by_label().items()
    return {label: sorted(library.names.in_order(photos)) for label, photos in labels}


def taught(name, by_words, method="plfsvm", change=nullcontext(), look=True):  # noqa: B008
    """Return each search's average precision after 0, 10 and 20 marks."""
    no_look = nullcontext() if look else patch.object(Search, "look_closer")
    with opened(name) as library, change, no_look:
        plan = teaching.plan(library, truth_of(library), by_words, 3 if name == "objects" else 2)
        return np.array(teaching.measure(library, plan, method))


def protocol(name, by_words):
    title, ours = f"{name}, from {'the name' if by_words else 'an example'}", taught(name, by_words)
    first, last = TARGETS[name, by_words]
    for marks, value, target in zip(teaching.MARKS, ours.mean(0), (first, None, last), strict=True):
        yield Figure(f"{title}: mAP, {marks} marks", value, target, detail=f"{len(ours)} searches")
    unlooked = taught(name, by_words, look=False)
    yield retrieval.gain(f"{title}: what the closer look adds", ours[:, 2], unlooked[:, 2])
    for method in "svm", "rocchio":
        theirs = taught(name, by_words, method)
        yield retrieval.gain(f"{title}: 20 marks, over {method}", ours[:, 2], theirs[:, 2], 0)


def stages(name, by_words):
    """Leave out one stage at a time. No closer look is taken."""
    full = taught(name, by_words, look=False)[:, 2]
    for stage, change in STAGES.items():
        if stage != "nothing":
            less = taught(name, by_words, change=change, look=False)[:, 2]
            yield retrieval.gain(f"{name}{', by name' * by_words}: what {stage} add", full, less)


def claims(library, label, paths, by_words):
    """Return, round by round, whether the range holds, its width, the F1 and both precisions."""
    wanted, rows = set(paths), []
    search = by_words_alone(library, label, "plfsvm") if by_words else library.search(like=paths[0])
    for _ in teaching.MARKS:
        matches, told = search.matches(), search.mistaken()
        right = np.array([match.path in wanted for match in matches], bool)
        known = {mark.path for mark in search.marks()} | set(paths[: not by_words])
        fresh = [(m.chance, m.path in wanted) for m in matches if m.path not in known]
        rows.append(
            (
                told.low <= np.sum(~right) <= told.high,
                (told.high - told.low) / max(len(matches), 1),
                f1(*(count - (not by_words) for count in (right.sum(), len(right), len(wanted)))),
                *(np.mean(fresh, 0) if fresh else (np.nan, np.nan)),
            )
        )
        answer(search, wanted)
    return rows


def honesty(name, by_words=False):
    with opened(name) as library:
        labels = [pair for pair in paths_by_label(library).items() if len(pair[1]) > 1]
        table = np.array([claims(library, *pair, by_words) for pair in labels], float)
    title = f"{name}, from {'the name' if by_words else 'an example'}"
    for marks, rows in zip(teaching.MARKS, table.transpose(1, 0, 2), strict=True):
        holds, _, quality, claimed, true = np.nanmean(rows, 0)
        detail = f"F1 {quality:.3f}; claims {claimed:.2f} right, and {true:.2f} are"
        yield Figure(f"{title}: mistaken() holds, {marks} marks", holds, 0.85, detail=detail)
    yield Figure(f"{title}: its median width, 20 marks", np.median(table[:, 2, 1]), None, 0.35)
    if name == "birds":
        yield Figure(f"{title}: F1 of matches, 20 marks", table[:, 2, 2].mean(), 0.9)


def three_tags(name, target):
    """Tag the first three photos of each label that has five, with a made-up word."""
    with opened(name) as library:
        labels = [paths for paths in paths_by_label(library).values() if len(paths) >= 5]
        ids = {f"zq{n:03}": library.names.require(paths) for n, paths in enumerate(labels)}
        given = {
            word: Evidence(np.array(each[:3]), np.array([], int)) for word, each in ids.items()
        }
        others = {photo: word for word, each in ids.items() for photo in each[3:]}
        found = library.suggestions.taught_with(given).suggest([*others], top=1)
    right = statistics.fmean(best.tag == others[photo] for photo, [best] in found.items())
    yield Figure(f"{name}: three tags, best suggestion right", right, target)


def wrong_marks(name):
    """One mark in ten is wrong. Only the half that is never marked is scored."""
    random, mark = np.random.default_rng(0), Search.mark

    def slipping(search, liked, disliked):
        slips = {path for path in [*liked, *disliked] if random.random() < 0.1}
        wrong = [path for path in [*liked, *disliked] if (path in liked) == (path in slips)]
        mark(search, [path for path in [*liked, *disliked] if path not in wrong], wrong)

    maps = taught(name, False, change=patch.object(Search, "mark", slipping), look=False).mean(0)
    detail = " ".join(f"{value:.3f}" for value in maps)
    yield Figure(f"{name}, one wrong in ten: least gain", np.diff(maps).min(), 0, detail=detail)


def small():
    with opened("objects") as library:
        kinds = read_kinds(library)[0]
        yield from small_things.after_a_closer_look(library, kinds)
        yield from small_things.protocol(library, kinds)


def corel():
    """Check that the second model costs nothing on whole scenes, in searching or in tagging."""
    with opened("corel10k") as library:
        trial = run_trial(library, retrieval.targets_of(library), "plfsvm", User())
    for round, target in (0, 0.824), (1, 0.956), (5, 0.993):
        yield Figure(f"corel10k: mAP, round {round}", trial.summary(round).map, target)
    yield Figure("corel10k: F1 of matches", trial.summary(5).f1_of_matches, 0.988)
    with opened("corel5k") as library:
        measures = evaluate(library, plan_trial(library)).measures
    yield annotation.f1("corel5k, 4,500 tagged", measures, 0.62)


def speed():
    """Time a closer look at 40 camera-sized scenes, and a first index of 60. Both start cold."""
    (folder := SCRATCH / "camera-sized").mkdir(parents=True, exist_ok=True)
    for file in sorted((DATA / "objects").rglob("*.jpg"))[:60]:
        Image.open(file).convert("RGB").resize((4000, 3000)).save(folder / file.name, quality=92)
    times = []
    for _ in range(3):
        shutil.rmtree(use_home("closer"), ignore_errors=True)
        with Library.open(folder, "siglip2") as library:
            library.add_model("dinov2")
            start = time.perf_counter()
            library.index()
            indexed, search = time.perf_counter() - start, library.search(text="a cup")
            start = time.perf_counter()
            search.look_closer(40)
            times.append((time.perf_counter() - start, indexed))
    look, index = np.median(times, 0)
    detail = f"{look:.1f} s against {index:.1f} s"
    yield Figure("a closer look at 40, times indexing 60", look / index, None, 1, detail)


def run():
    for case in TARGETS:
        yield from protocol(*case)
        yield from stages(*case)
    for case in ("birds", False), ("pets", False), ("objects", False), ("objects", True):
        yield from honesty(*case)
    for name, target in ("birds", 0.79), ("pets", 0.96):
        yield from three_tags(name, target)
        yield from wrong_marks(name)
    yield from small()
    yield from corel()
    yield from speed()
