"""The time of a round from 10,000 photos to a million, and what the shortlist loses."""

import shutil
import statistics
from contextlib import closing, contextmanager
from dataclasses import replace

import numpy as np
from sklearn.svm import SVC

from desktop_cbir.base.arrays import best
from desktop_cbir.learning.feedback import plfsvm
from desktop_cbir.search import Query, run_round, start_search
from desktop_cbir.workspace import Workspace
from tests.benchmarks.measuring import SCRATCH, Figure, seconds, use_home
from tests.benchmarks.retrieval import opened, targets_of

_ADD_PHOTO = """INSERT INTO photos (path, folder_length, name, stack, is_raw, size, modified,
                sidecars, unread, picture) VALUES (?, ?, ?, ?, 0, 1, 0, x'', 0, ?)"""


def corel():
    """Return Corel-10k's SigLIP vectors and their categories."""
    with opened("corel10k", "siglip") as workspace:
        snapshot = workspace.snapshot()
        paths = workspace.paths(snapshot.ids)
        vectors = snapshot.space.raw(np.arange(len(snapshot.ids)))
        return vectors, [paths[photo].partition("/")[0] for photo in snapshot.ids]


@contextmanager
def perturbed(vectors, categories, count):
    """Yield a workspace of noisy copies of the vectors. Its photos exist only in the catalogue."""
    home, folder = use_home(f"rounds-{count}"), SCRATCH / "rounds-photos"
    shutil.rmtree(home, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(0)
    spread = 0.5 * np.sqrt(12) * vectors.std(0)
    try:
        with closing(Workspace(folder, "siglip")) as workspace:
            catalogue, root = workspace.catalogue, workspace.root
            keys = random.permutation(count).reshape(-1, len(vectors)).tolist()
            for copy, pictures in enumerate(keys):
                noisy = vectors + spread * (random.random(vectors.shape, np.float32) - 0.5)
                rows = dict(zip(pictures, noisy, strict=True))
                catalogue.cache.vectors.add(workspace.descriptor.key, rows)
                names = (f"{kind}-{copy}-{row}.jpg" for row, kind in enumerate(categories))
                photos = (
                    (root + name.encode(), len(root), name, picture, picture)
                    for name, picture in zip(names, pictures, strict=True)
                )
                with catalogue.database.transaction():
                    catalogue.database.many(_ADD_PHOTO, photos)
            yield workspace
    finally:
        shutil.rmtree(home, ignore_errors=True)


def round_seconds(workspace, examples, method="plfsvm"):
    """Return the median time of rounds 1 to 5. A path starts with its category."""
    times = []
    for example in examples:
        search = start_search(workspace, like=example, method=method)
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


def shortlist_recall(workspace, examples):
    """Return the share of the top 200 under the exact kernel that the shortlist's top 200 has."""
    shares = []
    for example in examples:
        query = Query(examples=tuple(workspace.require(example)))
        for _ in range(3):
            asked = workspace.paths(run_round(workspace, query).questions(10))
            liked = {photo for photo, path in asked.items() if path[:3] == example[:3]}
            query = query.marked(liked, asked.keys() - liked)
        round = run_round(workspace, query)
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
    with opened("corel10k", "classic") as workspace:
        real = [target.example for target in targets_of(workspace)[::20]]
        same = svc_seconds(workspace.snapshot().space.dense)
        took = round_seconds(workspace, real, "plfsvm-paper")
        yield ratio("SVC on the same vectors / a plfsvm-paper round", same, took, at_least=1)
        took = round_seconds(workspace, real)
        yield ratio("SVC baseline / a round at 10,000", baseline, took, at_least=20)
        recall = shortlist_recall(workspace, real)
        yield Figure("Exact top 200 that the shortlist keeps, at 10,000", recall, 0.99)
    with perturbed(vectors, categories, 100_000) as workspace:
        took = round_seconds(workspace, examples)
        yield ratio("SVC baseline / a round at 100,000", baseline, took, at_least=20)
        recall = shortlist_recall(workspace, examples)
        yield Figure("Exact top 200 that the shortlist keeps, at 100,000", recall, 0.99)
    if million:
        with perturbed(vectors, categories, 1_000_000) as workspace:
            took = round_seconds(workspace, examples)
        matrix = np.tile(vectors, (100, 1))
        one_pass = seconds(lambda: matrix @ vectors[0], 9)
        yield ratio("A round at a million / one float32 pass", took, one_pass, at_most=2)
