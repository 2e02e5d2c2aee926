"""Small things in busy scenes: the protocol, what each stage adds, languages, and the cost."""

import csv
from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

import numpy as np

from desktop_cbir import Library, tuning
from desktop_cbir.descriptors.install import install
from desktop_cbir.evaluation.measures import average_precision, paired_interval
from desktop_cbir.evaluation.retrieval import by_words_alone
from desktop_cbir.evaluation.small_things import (
    FIRST_MARKS,
    measure,
    overall,
    points_at,
    read_kinds,
)
from desktop_cbir.search import words
from tests.benchmarks.libraries import crops, seconds_to_index
from tests.benchmarks.measuring import DATA, Figure, use_home


@contextmanager
def opened():
    use_home("objects")
    with Library.open(DATA / "objects", "siglip2") as library:
        library.index()
        yield library


def protocol(library, kinds):
    each = measure(library, kinds)
    every, others = overall(each), overall(each[1::2])
    for name, target in {"words": 0.62, "crop": 0.43, "marks": 0.78}.items():
        detail = f"{getattr(others, name):.3f} on the {len(each[1::2])} kinds that chose no setting"
        yield Figure(f"mAP: {name}", getattr(every, name), target, detail=detail)
    for count, (before, after) in zip(FIRST_MARKS, every.first_marks, strict=True):
        detail = f"{after:.3f} against {before:.3f}"
        yield Figure(f"fresh mAP over the words, {count} marks", after - before, 0, detail=detail)
    gain, low, high = paired_interval(*np.array([(f.boxed_marks, f.marks) for f in each]).T)
    detail = f"{every.boxed_marks:.3f}; 95%: {low:+.3f} to {high:+.3f}"
    yield Figure("mAP: what boxes add to 20 marks", gain, 0.02, detail=detail)
    detail = f"{every.on_the_thing} of {every.right}"
    yield Figure("box on the small thing", every.on_the_thing / every.right, detail=detail)
    hits = [
        points_at(match.box, kind.boxes[match.path])
        for kind in kinds
        for match in library.search(text=kind.label).results(20)
        if match.path in kind.boxes
    ]
    yield Figure("box on the thing, of any size", np.mean(hits), detail=f"of {len(hits)}")


def after_a_closer_look(library, kinds):
    precisions, hits = [], []
    for kind in kinds:
        (search := by_words_alone(library, kind.label, "plfsvm")).look_closer()
        results, larger = search.results(None), kind.larger
        precisions.append(kind.precision(match.path for match in results))
        shown = [match for match in results if match.path not in larger][:20]
        hits += [points_at(m.box, kind.boxes[m.path]) for m in shown if m.path in kind.boxes]
    yield Figure("mAP: words, after a closer look", np.mean(precisions), 0.69)
    detail = f"{sum(hits)} of {len(hits)}"
    yield Figure("box on the small thing, after a closer look", np.mean(hits), 0.72, detail=detail)


def stages(library, kinds):
    snapshot = library.snapshots.current()
    wholes = replace(snapshot, channels=snapshot.channels[:1])
    without = {
        "parts": patch.object(library.snapshots, "serving", lambda *_: wholes),
        "prominence": patch.object(tuning, "PROMINENCE_WEIGHT", 0),
        "a crop's implied words": patch.object(
            words, "implied_phrase", lambda parts, *_: 0 * parts.mean
        ),
        "witnesses in the SVM": patch.object(tuning, "PART_SHARE_OF_THINGS", 1e-6),
        "pseudo-labels": patch.object(tuning, "PSEUDO_WEIGHT", 1e-3),
    }
    for name, change in without.items():
        with change:
            yield summary(f"without {name}", overall(measure(library, kinds)))
    for method in "svm", "rocchio":
        yield summary(f"by {method}", overall(measure(library, kinds, method)))


def summary(name, found):
    detail = f"words {found.words:.3f}, crop {found.crop:.3f}"
    return Figure(f"mAP after 20 marks, {name}", found.marks, detail=detail)


def languages(library):
    kinds = {kind.label: kind for kind in read_kinds(library, fewest=0)[0]}
    with (DATA / "objects" / "words.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))

    def precision(row, language):
        found = library.search(text=row[language]).results(None)
        return average_precision(np.array([m.path in kinds[row["en"]].boxes for m in found]))

    maps = {language: np.mean([precision(row, language) for row in rows]) for language in rows[0]}
    for language in list(maps)[1:]:
        detail = f"{maps[language]:.3f} against {maps['en']:.3f}"
        yield Figure(
            f"mAP in {language}, of the English", maps[language] / maps["en"], 0.8, detail=detail
        )


def disk(library):
    cache, (_, key) = library._catalogue.cache, library.descriptors.chosen.channels
    file = cache.vectors.file.path.with_name(cache.vectors.state(key).name)
    photos = len(cache.vectors.described(key))
    yield Figure("parts and their places, kB a photo", file.stat().st_size / photos / 1e3, None, 13)


def indexing(count=200):
    times = {"siglip": [], "siglip2": []}
    for name in [*times] * 3:
        install(name)
        times[name].append(seconds_to_index(crops(count), descriptor=name))
    old, new = map(np.median, times.values())
    detail = f"{count / new:.1f} against {count / old:.1f} photos/s"
    yield Figure("indexing with siglip2, times siglip", new / old, None, 1.2, detail)


def run():
    with opened() as library:
        kinds, _ = read_kinds(library)
        yield from protocol(library, kinds)
        yield from languages(library)
        yield from disk(library)
        yield from stages(library, kinds)
    yield from indexing()
