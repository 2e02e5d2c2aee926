"""A decoder that crashes or hangs costs one file."""

import os
import subprocess
import sys
import time

import psutil
import pytest

from desktop_cbir.base import processes
from desktop_cbir.base.processes import Pool
from desktop_cbir.indexing import indexer, reading
from tests import pictures

pytestmark = pytest.mark.usefixtures("fresh_workers")


def faulty_read(job):
    if job.path.endswith("crash.jpg"):
        os.abort()
    if job.path.endswith("raise.jpg"):
        raise MemoryError
    return reading.read(job)


def hanging_read(job):
    if job.path.endswith("hang.jpg"):
        time.sleep(600)
    return reading.read(job)


def test_a_crash_costs_one_file_which_is_tried_again(library, folder, home, monkeypatch):
    for seed, name in enumerate(["a", "crash", "d", "e", "raise", "z"], 80):
        pictures.save(folder / f"{name}.jpg", seed=seed)
    with monkeypatch.context() as patch:
        patch.setattr(indexer, "read", faulty_read)
        problems = library.index().problems
    assert problems.keys() == {"crash.jpg", "raise.jpg"}
    assert "crashed" in problems["crash.jpg"]
    logged = (home / "desktop-cbir.log").read_text()
    assert "Aborted" in logged and "crash.jpg" in logged
    assert "MemoryError" in logged and logged.count("in faulty_read") == 4
    assert sum(photo.width == 96 for photo in library.photos()) == 40
    report = library.index()
    assert (report.read, report.problems) == (2, {})


def test_a_hang_costs_one_file_once(library, folder, monkeypatch):
    pictures.save(folder / "hang.jpg", seed=80)
    monkeypatch.setattr(indexer, "read", hanging_read)
    monkeypatch.setattr(processes, "SECONDS_PER_JOB", 1)
    assert library.index().problems == {"hang.jpg": "Reading it took more than 1 seconds."}
    assert library.index().read == 0


def slow_but_alive(steps):
    for _ in range(steps):
        time.sleep(0.2)
        processes.still_working()
    return steps


def test_a_long_video_is_no_hang_while_it_yields_frames():
    with Pool(1) as pool:
        pool.call(slow_but_alive, 0)
        pool._patience = 1.5
        assert pool.call(slow_but_alive, 12) == 12


def test_a_pause_between_results_is_not_taken_for_a_hang(monkeypatch):
    paused, clock = [0], time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: clock() + paused[0])
    with Pool(2) as pool:
        results = []
        for _, result in pool.map(abs, range(-12, 0)):
            paused[0] += 1000
            results.append(result)
    assert set(results) == set(range(1, 13))


def test_a_script_needs_no_main_guard_and_its_workers_die_with_it(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import time\nfrom desktop_cbir.base.processes import Pool\n"
        "for _ in Pool(1).map(time.sleep, [0, 600]): print('working', flush=True)\n"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, env=environment) as run:
        assert run.stdout.readline().strip() == b"working"
        [worker] = psutil.Process(run.pid).children()
        run.kill()
    for _ in range(600):
        try:
            if worker.status() == psutil.STATUS_ZOMBIE:
                return
        except psutil.NoSuchProcess:
            return
        time.sleep(0.05)
    worker.kill()
    raise AssertionError("The worker outlived its parent.")
