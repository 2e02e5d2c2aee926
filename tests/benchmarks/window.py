"""The window on large folders: time to the first thumbnails, stalls and memory."""

import json
import os
import shutil
import statistics
import subprocess
import sys

from desktop_cbir import Library
from desktop_cbir.indexing.reading import THUMBNAIL
from tests.benchmarks.libraries import add_vectors, crops, index, indexed_crops, list_without_files
from tests.benchmarks.measuring import DATA, SCRATCH, Figure, peak_memory, use_home
from tests.benchmarks.teaching import opened

NO_MODELS = {"DESKTOP_CBIR_MODELS": str(SCRATCH / "no-models")}


def probe(scenario, folder, models=NO_MODELS):
    """Return what a scenario measured, and its peak memory."""
    environment = {"QT_QPA_PLATFORM": "offscreen"} | os.environ | models
    command = [sys.executable, "-m", "tests.benchmarks.window_probe", scenario, str(folder)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        if scenario != "browsing":  # Watching memory would disturb a timing.
            return json.loads(process.stdout.read()), None
        with peak_memory(process.pid) as megabytes:
            return json.loads(process.stdout.read()), megabytes[0]


def opening():
    times = []
    for count in 1000, 100_000:
        folder = indexed_crops(count)
        times.append(statistics.median(probe("opening", folder)[0] for _ in range(5)))
    detail = f"{times[1]:.3f} against {times[0]:.3f} s"
    yield Figure("First thumbnails, 100,000 over 1,000", times[1] / times[0], None, 1.5, detail)


def stalls():
    shutil.rmtree(use_home("fresh"), ignore_errors=True)
    found, _ = probe("stalls", crops(100_000))
    each = ", ".join(f"{name} {1000 * stall:.0f}" for name, stall in found["stalls"].items())
    ratio = max(found["stalls"].values()) / found["repaint"]
    detail = f"ms: repaint {1000 * found['repaint']:.1f}, {each}"
    yield Figure("Longest stall while indexing 100,000, in repaints", ratio, None, 5, detail)


def shares():
    with opened("objects"):
        found, _ = probe("shares", DATA / "objects", {})
    for (name, share), target in zip(found.items(), (0.6, 0.4, 0.6, 0.5), strict=True):
        yield Figure(f"Photos' share of the window: {name} wide", share, target)


def memory():
    use_home("window-corel")
    index(DATA / "corel10k")
    yield Figure("Memory on Corel-10k, MB", probe("browsing", DATA / "corel10k")[1], at_most=600)
    yield Figure("Memory at 100,000, MB", probe("browsing", indexed_crops(100_000))[1], None, 1000)


def a_million():
    """Ten times the 100,000, as links to its files, with its thumbnails and perturbed vectors."""
    source, folder = indexed_crops(100_000), SCRATCH / "million-links"
    home = use_home("home-million-links")
    if not (home / "complete").exists():
        shutil.rmtree(home, ignore_errors=True)
        shutil.copytree(SCRATCH / "home-100000", home)
        multiply(source, folder)
        (home / "complete").touch()
    count, megabytes = probe("browsing", folder)
    yield Figure(f"Memory at {count:,}, MB", megabytes, at_most=2000)


def multiply(source, folder):
    import numpy as np

    random, files = np.random.default_rng(0), {}
    with Library.open(source, "classic") as library:
        snapshot = library.snapshots.current()
        paths = library.names.in_order(snapshot.ids.tolist())
        vectors, cache = (
            snapshot.channels[0].vectors.raw(np.arange(len(paths))),
            library._catalogue.cache,
        )
        jpeg = cache.thumbnail(int(snapshot.pictures[0]))
        for copy in range(10):
            if not (folder / str(copy)).exists():
                shutil.copytree(source, folder / str(copy), copy_function=os.link)
            pictures = random.integers(2**62, size=len(paths)).tolist()
            noisy = vectors + 0.02 * random.standard_normal(vectors.shape, np.float32)
            add_vectors(library, snapshot.models[0], pictures, noisy)
            cache.add_thumbnails(dict.fromkeys(sorted(pictures), jpeg), THUMBNAIL.version)
            files |= {f"{copy}/{path}": key for path, key in zip(paths, pictures, strict=True)}
    with Library.open(folder, "classic") as library:
        list_without_files(library, dict(sorted(files.items())))


def run():
    for part in shares, opening, stalls, memory, a_million:
        yield from part()
