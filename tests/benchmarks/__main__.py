"""Run benchmarks, and print each figure beside its target: python -m tests.benchmarks [NAME]..."""

import importlib
import subprocess
import sys

import desktop_cbir  # noqa: F401  (before numpy, as in the window and the commands)
from tests.benchmarks.measuring import DATA

SPEED = ["indexing", "neural", "migration", "rounds", "waiting", "window", "search_box"]
SPEED += ["commands"]
QUALITY = ["retrieval", "small_things", "matches", "annotation", "regions", "models", "precision"]
QUALITY += ["teaching", "people", "phrases", "everyday_searches", "window_boxes", "facts"]
QUALITY += ["safety", "damage", "identity", "places", "writing", "videos", "duplicates", "spares"]
GROUPS = {"speed": SPEED, "quality": QUALITY}
NAMES = [*SPEED, *QUALITY, "round_trips"]


def main(arguments):
    names = [name for argument in arguments or GROUPS for name in GROUPS.get(argument, [argument])]
    if not set(names) <= {*NAMES}:
        sys.exit(f"Choose from: {', '.join([*GROUPS, *NAMES])}.")
    if not DATA.is_dir():
        sys.exit(f"The benchmark photos are not in {DATA}. Set DESKTOP_CBIR_DATA to their folder.")
    if len(names) > 1:  # A process for each, so that none inherits another's memory.
        return max(subprocess.call([sys.executable, "-m", __package__, name]) for name in names)
    missed = False
    print(f"== {names[0]}", flush=True)
    for figure in importlib.import_module(f"{__package__}.{names[0]}").run():
        print(figure, flush=True)
        missed |= not figure.met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
