"""Kills at random moments, and the memory that a 200-megapixel JPEG takes."""

import itertools
import json
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

from lxml import etree
from PIL import Image

from desktop_cbir import Library
from desktop_cbir.base import locations
from tests import pictures
from tests.benchmarks.measuring import Figure, peak_memory

PHASES = {"indexing": 3.0, "tagging": 0.3, "sidecars": 0.5, "embedding": 2.0, "exporting": 0.3}
PHASES |= {"moving": 1.0, "backing up": 0.3}
KILLS = 500
_PROJECT = Path(__file__).parents[2]


def work_until_killed(folder, phase, run):
    """Repeat one kind of work, and print each tag once the library has confirmed it."""
    folder = Path(folder)
    with Library.open(folder, "classic") as library:
        names, numbers = [photo.path for photo in library.photos()], random.Random(run)
        print("ready", flush=True)
        for step in itertools.count():
            tags = {name: [f"{run}|{step}"] for name in numbers.sample(names, 3)}
            library.add_tags(tags)
            print(json.dumps(tags), flush=True)
            if phase == "indexing":
                for name in names:
                    os.utime(folder / name)
                library.clear_cache(everything=True)
                library.index()
            elif phase == "moving":
                for old, new in ("green", "moved"), ("moved", "green"):
                    (folder / old).rename(folder / new)
                    library.index()
            elif phase == "backing up":
                library.backup()
            elif phase == "sidecars":
                library.write_sidecars(tags)
            elif phase == "embedding":
                library.embed_keywords(names)
            elif phase == "exporting":
                library.export(folder.parent / "tags.json", "json")


def faults(folder, confirmed):
    """Return all that is wrong with the catalogue and the files."""
    with suppress(FileNotFoundError):
        (folder / "moved").rename(folder / "green")
    with Library.open(folder, "classic") as library:
        if {photo.path.split("/")[0] for photo in library.photos()} != {*pictures.COLOURS}:
            library.index()
        tags = {(photo.path, tag) for photo in library.photos() for tag in photo.tags}
    found = [f"lost {pair}" for pair in confirmed - tags]
    for file in locations.data_folder().rglob("*.sqlite"):
        with closing(sqlite3.connect(file)) as database:
            found += [v for (v,) in database.execute("PRAGMA integrity_check") if v != "ok"]
    for path in filter(Path.is_file, [*folder.rglob("*"), *folder.parent.iterdir()]):
        if sys.platform != "linux" and path.match(".desktop-cbir-*.tmp"):
            continue  # Only Linux can write a file before it has a name.
        content = path.read_bytes()
        try:
            if content.startswith(b"\xff\xd8"):
                Image.open(path).load()
            elif content.startswith(b"["):
                json.loads(content)
            else:
                etree.fromstring(content)
        except (OSError, ValueError, SyntaxError):
            found.append(f"half-written {path.name}")
    return found


def _ranking(folder):
    with Library.open(folder, "classic") as library:
        assert library.index().problems == {}
        return library.search(like=["red/0.jpg"], method="rocchio").results(None)


def kill_repeatedly(folder, kills):
    """Return the number of kills that did no harm, the number of confirmed tags, and the faults."""
    ranking = _ranking(folder)
    moments, confirmed, found, harmless = random.Random(0), set(), [], 0
    for run, phase in zip(range(kills), itertools.cycle(PHASES)):
        command = [sys.executable, "-m", "tests.benchmarks.safety", folder, phase, str(run)]
        with (
            tempfile.TemporaryFile("w+") as errors,
            subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=errors, text=True, cwd=_PROJECT
            ) as child,
        ):
            child.stdout.readline()
            time.sleep(moments.uniform(0, PHASES[phase]))
            stopped_by_itself = child.poll() is not None
            child.kill()
            for line in filter(lambda line: line.endswith("\n"), child.stdout):
                confirmed |= {(name, tag) for name, [tag] in json.loads(line).items()}
            errors.seek(0)
            new = faults(folder, confirmed) + [errors.read()] * stopped_by_itself
        found, harmless = found + new, harmless + (not new)
    found += ["the search ranks differently"] * (_ranking(folder) != ranking)
    found += faults(folder, confirmed)
    return harmless, len(confirmed), found


def megabytes_to_index_200_megapixels(folder, **options):
    """Return the peak memory of the `index` command and its workers together."""
    folder.mkdir(exist_ok=True)
    size = 16_320, 12_240
    pictures.picture(size=(408, 306)).resize(size, Image.Resampling.NEAREST).save(
        folder / "large.jpg", **options
    )
    command = [sys.executable, "-m", "desktop_cbir", "index", folder, "--descriptor", "classic"]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=_PROJECT)
    with peak_memory(child.pid) as peak:
        child.wait()
    with Library.open(folder) as library:
        [photo] = library.photos()
    assert (photo.width, photo.height, photo.problem) == (*size, None)
    return peak[0]


def run():
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["DESKTOP_CBIR_HOME"] = f"{scratch}/home"
        harmless, tags, found = kill_repeatedly(pictures.fill(Path(scratch, "work/photos")), KILLS)
        detail = f"{tags:,} confirmed tags"
        yield Figure(
            f"Kills of {KILLS} that left every tag and file whole", harmless, KILLS, detail=detail
        )
        yield Figure(
            "Faults after the kills", len(found), at_most=0, detail=str(dict(Counter(found)) or "")
        )
        for kind, options in ("baseline", {}), ("progressive", {"progressive": True}):
            megabytes = megabytes_to_index_200_megapixels(Path(scratch, kind), **options)
            yield Figure(f"MB to index a 200-megapixel {kind} JPEG", megabytes, at_most=1000)


if __name__ == "__main__":
    work_until_killed(*sys.argv[1:])
