"""The window on large folders: time to the first thumbnails, stalls and memory."""

import json
import os
import shutil
import statistics
import subprocess
import sys

from tests.benchmarks.libraries import crops, index, indexed_crops
from tests.benchmarks.measuring import DATA, SCRATCH, Figure, peak_memory, use_home
from tests.benchmarks.perturbed import FOLDER, perturbed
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
    with perturbed(1_000_000):
        (held, mapped), _ = probe("after_a_search", FOLDER, {})
    detail = f"and {mapped:.0f} MB of files that the system can drop"
    yield Figure("Memory at a million with three models, MB", held, at_most=2000, detail=detail)


def run():
    for part in shares, opening, stalls, memory, a_million:
        yield from part()
