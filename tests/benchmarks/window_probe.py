"""One scenario in the real window, in a process of its own. It prints what it measured, as JSON."""

import json
import re
import sys
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import psutil
from PySide6.QtCore import QEventLoop, Qt, QTimer

from desktop_cbir import IndexReport
from desktop_cbir.gui.app import start
from desktop_cbir.library.indexing import Indexing
from tests.benchmarks.measuring import seconds


def spin(done, limit=600):
    """Run the event loop until `done()`, and return its longest stall."""
    loop, timer, longest = QEventLoop(), QTimer(interval=1), 0.0
    started = last = time.perf_counter()

    def tick():
        nonlocal last, longest
        longest, last = max(longest, time.perf_counter() - last), time.perf_counter()
        if done() or last - started > limit:
            loop.quit()

    timer.setTimerType(Qt.TimerType.PreciseTimer)
    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    timer.stop()
    return longest


def pause(duration):
    return spin(lambda: False, duration)


def is_full(grid):
    tiles = [grid.tile(place) for place in grid.visible()]
    return tiles and all(tile and tile.pixmap for tile in tiles)


def opening(window, folder):
    started = time.perf_counter()
    window.open_folder(folder)
    spin(lambda: is_full(window.view.results.grid))
    return time.perf_counter() - started


def search(view):
    view.session.finder.mark(view.results.grid.ids[:5].tolist(), True)
    view.session.finder.mark(view.results.grid.ids[-5:].tolist(), False)
    view.session.finder.next_round()
    spin(lambda: view.results.grid.cells.cut is not None and is_full(view.results.grid))


def browsing(window, folder, most_screens=300):
    """Scroll from top to bottom, search, tag the matches and look at suggestions."""
    window.open_folder(folder)
    view, grid = window.view, window.view.results.grid
    spin(lambda: view.session.indexing.report and not view.session.is_busy())
    view.session.finder.start()
    spin(lambda: not view.session.is_busy())
    bar = grid.verticalScrollBar()
    for position in range(0, bar.maximum(), max(bar.pageStep(), bar.maximum() // most_screens)):
        bar.setValue(position)
        spin(lambda: is_full(grid))
    search(view)
    view.session.tagging.add(grid.ids[:20], "Benchmark")
    grid.go_to(30)
    spin(lambda: not view.session.is_busy())
    view.session.history.undo()
    view.session.finder.start()
    return len(grid.ids)


def after_a_search(window, folder):
    """Return the MB that are held, and those of files that can be dropped. No file is scanned."""
    with patch.object(Indexing, "index", return_value=IndexReport(0, 0, {})):
        window.preferences["writing"] = window.preferences["look_closer"] = False
        window.open_folder(folder)
        session, grid = window.view.session, window.view.results.grid
        spin(lambda: len(grid.ids) and not session.is_busy())
        session.finder.start(text="a horse in a field")
        for _ in range(3):
            spin(lambda: session.finder.round and not session.is_busy())
            session.finder.mark(window.view.results.questions.ids.tolist(), True)
            session.finder.next_round()
        spin(lambda: not session.is_busy())
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        lines = "".join(Path(f"/proc/{each.pid}/smaps_rollup").read_text() for each in family)
        session.finder.start()
    kinds = ("Pss_(?:Anon|Shmem)", "Pss_File")
    return [sum(map(int, re.findall(rf"{kind}: +(\d+)", lines))) * 1024 / 1e6 for kind in kinds]


def shares(window, folder):
    """Return the share of the window's pixels that change when every photo turns black or white."""

    window.preferences["look_closer"] = False
    window.open_folder(folder)
    view, found = window.view, {}
    spin(lambda: view.session.indexing.report and not view.session.is_busy())

    def share():
        pause(1)
        spin(lambda: is_full(view.results.grid) and not view.session.is_busy())
        shots = []
        for colour in "black", "white":
            for tile in view.session.pictures._tiles.values():
                tile.pixmap.fill(colour)
            image = window.grab().toImage()
            shots.append(np.frombuffer(image.constBits(), np.uint32).copy())
        return float(np.mean(shots[0] != shots[1]))

    for size in (1280, 720), (1920, 1080):
        window.resize(*size)
        view.session.finder.start()
        found[f"browsing, {size[0]}"], searches = share(), []
        for text in "cup", "dog", "chair", "car", "bird":
            view.session.finder.start(text=text)
            searches.append(share())
            assert view.plots.isVisible(), window.banner.text.text()
        found[f"searching, {size[0]}"] = float(np.mean(searches))
    return found


def stalls(window, folder):
    """Use a new folder hard while it is being indexed."""
    window.open_folder(folder)
    view, grid, found = window.view, window.view.results.grid, {}
    spin(lambda: len(grid.ids))
    found["scanning"] = spin(lambda: len(grid.ids) == 100_000 and is_full(grid))
    bar = grid.verticalScrollBar()

    def during(act, done):
        QTimer.singleShot(5, act)
        return max(pause(0.5), spin(done))

    def scroll(step):
        return lambda: bar.setValue(bar.value() + step) or bar.value() == bar.maximum()

    found["scrolling"] = spin(scroll(4), 5)
    found["dragging to the end"] = spin(scroll(bar.maximum() // 200))
    idle = lambda: not view.session.editor.is_busy()  # noqa: E731
    found["selecting all"] = during(grid.select_all, idle)
    found["tagging"] = during(lambda: view.session.tagging.add(grid.ids[:50_000], "Many"), idle)
    found["afterwards"] = pause(3)
    assert view.session.indexing.report is None, "Indexing ended too soon."
    grid.go_to(0)
    view.session.indexing.pause()
    spin(lambda: is_full(grid) and not view.session.is_busy())
    return {"repaint": seconds(grid.viewport().repaint, 51), "stalls": found}


if __name__ == "__main__":
    application, main_window = start()
    main_window.preferences["writing"] = False
    main_window.resize(1920, 1080)
    pause(0.3)
    scenario = globals()[sys.argv[1]]
    print(json.dumps(scenario(main_window, sys.argv[2])))
    main_window.close()
