"""Small commands on a folder of 1,000, against the time that Python takes to import numpy."""

import shutil
import subprocess
import sys
from itertools import count

import numpy as np

from desktop_cbir.descriptors.install import install
from tests.benchmarks.libraries import crops, index
from tests.benchmarks.measuring import Figure, seconds, use_home


def timed(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return seconds(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL), 1)


def against_numpy(name, work, at_most):
    """Time the two by turns, so that a slow spell of the computer falls on both."""
    ours, plain = np.median([[work(), timed("-c", "import numpy")] for _ in range(11)], 0)
    detail = f"{ours * 1e3:.0f} against {plain * 1e3:.0f} ms"
    return Figure(f"{name}, times importing numpy", ours / plain, None, at_most, detail)


def run():
    install("siglip2")
    folder, numbers = crops(1000), count()

    def tag():
        return timed("-m", "desktop_cbir", "tag", folder, "--add", next(numbers), "000/0.jpg")

    def tag_anew():
        shutil.rmtree(use_home("commands"), ignore_errors=True)
        return tag()

    yield against_numpy("tag on a new folder", tag_anew, 10)
    index(folder)
    yield against_numpy("tag on a known folder", tag, 3)
    yield against_numpy(
        "list on a known folder", lambda: timed("-m", "desktop_cbir", "list", folder), 3
    )
