"""Each of the program's files cut, emptied, overwritten in the middle or deleted."""

import os
import random
import shutil
import tempfile
from pathlib import Path

from desktop_cbir import Box, Crop, DamageError, Library
from tests import pictures
from tests.benchmarks.measuring import Figure


def overwrite(path):
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(random.Random(0).randbytes(4096))


HARMS = {
    "cut": lambda path: os.truncate(path, path.stat().st_size // 2),
    "emptied": lambda path: os.truncate(path, 0),
    "overwritten": overwrite,
    "deleted": Path.unlink,
}


def outcome(folder):
    with Library.open(folder) as library:
        library.index()
        search = library.open_search("reds")
        return library.photos(), search.marks(), search.results(None), library.suggest()


def run():
    with tempfile.TemporaryDirectory() as scratch:
        home, folder = Path(scratch, "home"), pictures.fill(Path(scratch, "photos"))
        os.environ["DESKTOP_CBIR_HOME"] = str(home)
        with Library.open(folder, "classic") as library:
            library.index()
            library.add_tags({f"{c}/{n}.jpg": [c] for c in pictures.COLOURS for n in range(4)})
            search = library.search(Crop("red/0.jpg", Box(0, 0, 0.5, 0.5)))
            search.mark("red/1.jpg", "blue/0.jpg")
            search.save("reds")
        expected, sound = outcome(folder), shutil.copytree(home, Path(scratch, "sound"))
        files = [path.relative_to(sound) for path in sound.rglob("*") if path.is_file()]
        wrong, restored = [], 0
        for file in files:
            for name, harm in HARMS.items():
                shutil.rmtree(home)
                harm(shutil.copytree(sound, home) / file)
                try:
                    found = outcome(folder)
                except DamageError:
                    Library.restore()
                    found, restored = outcome(folder), restored + 1
                wrong += [f"{file} {name}"] * (found != expected)
    detail = f"{len(files)} files, {len(HARMS)} harms; {restored} needed the backup. {wrong or ''}"
    yield Figure("Harms after which a tag, mark or result differed", len(wrong), None, 0, detail)
