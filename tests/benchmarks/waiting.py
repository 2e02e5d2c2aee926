"""Where a user waits, with all three models: a first search, a first review and a first index."""

import os
import shutil
import statistics
import subprocess
import sys
import tarfile
from io import BytesIO
from pathlib import Path

from desktop_cbir import Filter
from tests.benchmarks import people, rounds
from tests.benchmarks.measuring import SCRATCH, Figure, seconds, use_home
from tests.benchmarks.perturbed import FOLDER, perturbed

RELEASE_2, PAGE, TAGGED = "d82a1d4", 60, 20
OPEN_AND_SEARCH = """
from desktop_cbir import Library
with Library.open({folder!r}, {descriptor!r}) as library:
    assert len(library.search({start}).results(200)) == 200
"""
# It prints the seconds until the second model starts, and until the end.
INDEX = """
import sys, time
from desktop_cbir import Library
with Library.open(sys.argv[1], "siglip2") as library:
    for name in sys.argv[2:]:
        library.add_model(name)
    start, began = time.perf_counter(), {}
    library.index(lambda progress: began.setdefault(progress.stage, time.perf_counter()))
    end = time.perf_counter()
print(began.get("Indexing with dinov2", end) - start, end - start)
"""


def first_search(count, descriptor):
    """Return the time of a new process that opens a library and searches it."""
    with perturbed(count) as library:
        [example] = library.names.in_order(library.browser.files(limit=1).tolist())
        start = f"like={example!r}" if descriptor == "classic" else "text='horse'"
        code = OPEN_AND_SEARCH.format(folder=str(FOLDER), descriptor=descriptor, start=start)
        scope, folders, added = (
            library.descriptors._scope,
            library._catalogue.folders,
            library.models(),
        )
        folders.set_models(scope, [] if descriptor == "classic" else added)
        try:
            subprocess.check_call(command := [sys.executable, "-c", code])
            return seconds(lambda: subprocess.check_call(command), 5)
        finally:
            folders.set_models(scope, added)


def opening(sizes=((100_000, 2), (1_000_000, 4))):
    for descriptor in "siglip2", "classic":
        small = first_search(1000, descriptor)
        for count, most in sizes:
            name = f"Open and search {count:,} / 1,000, {descriptor}"
            yield rounds.ratio(name, first_search(count, descriptor), small, at_most=most)


def review(count=1_000_000):
    """Tag some photos of five kinds, one kind at a time, and time each one's first page."""
    with perturbed(count) as library:
        searches, first, again, kept = rounds.starts(library), [], [], []
        one_round = rounds.round_seconds(library, searches)
        try:
            for kind in (kind for kind, _ in searches[::2]):
                photos = library.browser.files(Filter(name=f"{kind}-0-"), limit=TAGGED).tolist()
                library.add_tags(
                    {path: [f"kind {kind}"] for path in library.names.in_order(photos)}
                )
                for times in first, again:
                    times.append(seconds(lambda: library.review(f"kind {kind}", PAGE), 1))  # noqa: B023
                kept += [c.path.startswith(kind) for c in library.review(f"kind {kind}", PAGE)]
        finally:
            for tag in library.tags():
                library.delete_tag(tag)
    name = f"The first page of a review at {count:,} / a round"
    yield rounds.ratio(name, statistics.median(first), one_round, at_most=3)
    yield rounds.ratio("  the first of all, in a process", first[0], one_round)
    yield rounds.ratio("  with the tagger trained", statistics.median(again), one_round)
    yield Figure("  share of the page that is right", statistics.mean(kept))


def release_2():
    """Return a folder with release 2's source, from this project's history."""
    if not (folder := SCRATCH / "release-2").exists():
        archive = subprocess.check_output(
            ["git", "archive", RELEASE_2], cwd=Path(__file__).parent.parent.parent
        )
        with tarfile.open(fileobj=BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
    return folder


def indexing(repeats=3):
    people.use_own_models()
    folder, times = people.camera_sized(), {(): [], ("dinov2", "faces"): []}
    for added in [*times] * repeats:
        shutil.rmtree(use_home("fresh"), ignore_errors=True)
        source = os.getcwd() if added else release_2()
        printed = subprocess.check_output([sys.executable, "-c", INDEX, folder, *added], cwd=source)
        times[added].append(list(map(float, printed.split())))
    (_, old), (words, whole) = (
        [*map(statistics.median, zip(*each, strict=True))] for each in times.values()
    )
    yield rounds.ratio("A whole index with three models / release 2's", whole, old, at_most=1.7)
    yield rounds.ratio("  until words can search", words, old, at_most=1.1)


def run():
    for part in opening, review, indexing:
        yield from part()
