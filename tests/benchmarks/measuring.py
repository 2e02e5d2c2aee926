"""What every benchmark needs: the data, a scratch folder, timing, memory, and a printed figure."""

import os
import statistics
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

DATA = Path(os.environ.get("DESKTOP_CBIR_DATA", Path(__file__).parents[3] / "shared" / "data"))
SCRATCH = Path(os.environ.get("DESKTOP_CBIR_SCRATCH", tempfile.gettempdir())) / "desktop-cbir-bench"


@dataclass
class Figure:
    name: str
    value: float
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""

    @property
    def met(self):
        low = self.at_least is None or self.value >= self.at_least
        return low and (self.at_most is None or self.value <= self.at_most)

    def __str__(self):
        target = "" if self.at_least is None else f">= {self.at_least:g}"
        target += "" if self.at_most is None else f"<= {self.at_most:g}"
        verdict = ("ok" if self.met else "MISSED") if target else ""
        return f"{self.name:66} {self.value:9.5g} {target:>10} {verdict:6} {self.detail}"


def use_home(name):
    """Point the program at a catalogue of the benchmarks' own, never the user's."""
    os.environ["DESKTOP_CBIR_HOME"] = str(SCRATCH / name)
    return SCRATCH / name


def seconds(work, repeats=3):
    """Return the median time of a call."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


@contextmanager
def peak_memory(pid=None):
    """Yield a list whose one item becomes a process tree's peak proportional set size, in MB."""
    peak, done, parent = [0.0], threading.Event(), psutil.Process(pid)

    def size(process):  # Only Linux shares out the pages that several processes map.
        return process.memory_full_info().pss if psutil.LINUX else process.memory_info().rss

    def watch():
        while not done.wait(0.05):
            with suppress(psutil.Error):
                family = [parent, *parent.children(recursive=True)]
                peak[0] = max(peak[0], sum(map(size, family)) / 1e6)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()
