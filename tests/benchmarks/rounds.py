"""The time of a round from 10,000 photos to a million, and what the shortlist loses."""

import shutil
import statistics
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from sklearn.svm import SVC

from desktop_cbir import Library
from desktop_cbir.base.arrays import best
from desktop_cbir.catalogue.query import Query
from desktop_cbir.learning.feedback import plfsvm
from tests.benchmarks.libraries import add_vectors, list_without_files
from tests.benchmarks.measuring import SCRATCH, Figure, seconds, use_home
from tests.benchmarks.retrieval import opened, targets_of


def corel():
    """Return Corel-10k's SigLIP vectors and their categories."""
    with opened("corel10k", "siglip") as library:
        snapshot = library.descriptors.snapshot()
        paths = library.names.paths(snapshot.ids)
        vectors = snapshot.space.raw(np.arange(len(snapshot.ids)))
        return vectors, [paths[photo].partition("/")[0] for photo in snapshot.ids]


@contextmanager
def perturbed(vectors, categories, count):
    """Yield a library of noisy copies of the vectors. Its photos exist only in the catalogue."""
    home, folder = use_home(f"rounds-{count}"), SCRATCH / "rounds-photos"
    shutil.rmtree(home, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(0)
    spread = 0.5 * np.sqrt(12) * vectors.std(0)
    try:
        with Library.open(folder, "siglip") as library:
            keys = random.permutation(count).reshape(-1, len(vectors)).tolist()
            for copy, pictures in enumerate(keys):
                noisy = vectors + spread * (random.random(vectors.shape, np.float32) - 0.5)
                add_vectors(library, library.descriptors.chosen, pictures, noisy)
                names = (f"{kind}-{copy}-{row}.jpg" for row, kind in enumerate(categories))
                list_without_files(library, dict(zip(names, pictures, strict=True)))
            yield library
    finally:
        shutil.rmtree(home, ignore_errors=True)


def round_seconds(library, examples, method="plfsvm"):
    """Return the median time of rounds 1 to 5. A path starts with its category."""
    times = []
    for example in examples:
        search = library.search(like=example, method=method)
        asked = search.questions(10)

        def one_round(search=search, asked=asked, kind=example[:3]):
            liked = [match.path for match in asked if match.path.startswith(kind)]
            search.mark(liked, [match.path for match in asked if match.path not in liked])
            search.results(200)
            asked[:] = search.questions(10)

        times += [seconds(one_round, 1) for _ in range(5)]
    return statistics.median(times)


def svc_seconds(vectors):
    return seconds(lambda: SVC().fit(vectors[:50], np.arange(50) % 2).decision_function(vectors))


def shortlist_recall(library, examples):
    """Return the share of the top 200 under the exact kernel that the shortlist's top 200 has."""
    shares = []
    for example in examples:
        query = Query(examples=tuple(library.names.require(example)))
        for _ in range(3):
            asked = library.names.paths(library.ranker.rank(query).questions(10))
            liked = {photo for photo, path in asked.items() if path[:3] == example[:3]}
            query = query.marked(liked, asked.keys() - liked)
        round = library.ranker.rank(query)
        space, marks = round.snapshot.space, round.marks
        exact = plfsvm.plfsvm(space, marks, replace(plfsvm.DEFAULT, shortlist=len(space)))
        tops = (best(np.where(marks.unmarked, r.scores, -9), 200) for r in (exact, round.ranking))
        shares.append(len(np.intersect1d(*tops)) / 200)
    return np.mean(shares)


def ratio(name, top, bottom, **target):
    return Figure(name, top / bottom, **target, detail=f"{top * 1e3:.0f} / {bottom * 1e3:.0f} ms")


def run(million=True):
    vectors, categories = corel()
    examples = [f"{categories[row]}-0-{row}.jpg" for row in range(5)]
    baseline = svc_seconds(np.tile(vectors, (10, 1)))
    with opened("corel10k", "classic") as library:
        real = [target.example for target in targets_of(library)[::20]]
        same = svc_seconds(library.descriptors.snapshot().space.dense)
        took = round_seconds(library, real, "plfsvm-paper")
        yield ratio("SVC on the same vectors / a plfsvm-paper round", same, took, at_least=1)
        took = round_seconds(library, real)
        yield ratio("SVC baseline / a round at 10,000", baseline, took, at_least=20)
        recall = shortlist_recall(library, real)
        yield Figure("Exact top 200 that the shortlist keeps, at 10,000", recall, 0.99)
    with perturbed(vectors, categories, 100_000) as library:
        took = round_seconds(library, examples)
        yield ratio("SVC baseline / a round at 100,000", baseline, took, at_least=20)
        recall = shortlist_recall(library, examples)
        yield Figure("Exact top 200 that the shortlist keeps, at 100,000", recall, 0.99)
    if million:
        with perturbed(vectors, categories, 1_000_000) as library:
            took = round_seconds(library, examples)
        matrix = np.tile(vectors, (100, 1))
        one_pass = seconds(lambda: matrix @ vectors[0], 9)
        yield ratio("A round at a million / one float32 pass", took, one_pass, at_most=2)
