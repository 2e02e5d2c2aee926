"""Use an installed `desktop-cbir` as a person would, by its commands and through its window."""

import csv
import itertools
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

COLOURS = {"blue": (40, 70, 200), "green": (40, 170, 60), "red": (200, 40, 40)}
PATIENCE = 300
# Under Wine, Python cannot start with a file as one of its standard streams.
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}


class Failed(Exception):
    """The program did not do its job."""


def require(condition, complaint):
    """Fail the check unless the condition holds."""
    if not condition:
        raise Failed(complaint)


def wait_for(look, what):
    """Return what `look` finds, as soon as it finds anything."""
    deadline = time.monotonic() + PATIENCE
    while not (found := look()):
        require(time.monotonic() < deadline, f"Gave up waiting for {what}.")
        time.sleep(0.5)
    return found


def write_pictures(folder, side=64):
    """Write eight speckled bitmaps of each colour, without any library."""
    dice, dates = random.Random(0), itertools.count(1_700_000_000, -60)
    header = [54 + 3 * side**2, 0, 54, 40, side, side, 24 << 16 | 1, 0, 0, 0, 0, 0, 0]
    for name, colour in COLOURS.items():
        (folder / name).mkdir(parents=True)
        for number in range(8):
            pixels = bytes(value + dice.randint(-30, 30) for value in colour[::-1] * side**2)
            start = b"BM" + b"".join(field.to_bytes(4, "little") for field in header)
            (path := folder / name / f"{number}.bmp").write_bytes(start + pixels)
            os.utime(path, (next(dates),) * 2)  # The window shows the newest first.


class Program:
    """A command, with a home and a photo folder of its own inside `scratch`."""

    def __init__(self, start, scratch):
        self.start, self.scratch, self.photos = start, scratch, scratch / "photos"
        self.window = start
        unwanted = "PYTHONPATH", "VIRTUAL_ENV", "QT_QPA_PLATFORM", "WAYLAND_DISPLAY"
        self.environment = {k: v for k, v in os.environ.items() if k not in unwanted}
        self.environment["DESKTOP_CBIR_HOME"] = self.spelled(scratch / "home")
        self.environment.setdefault("DESKTOP_CBIR_MODELS", self.spelled(scratch / "models"))
        write_pictures(self.photos)

    def spelled(self, path):
        """Return a path as the program knows it."""
        return str(path)

    def run(self, *command):
        """Run any command in the program's environment."""
        options = {"cwd": self.scratch, "env": self.environment, "encoding": "utf-8"}
        return subprocess.run(command, capture_output=True, input="", **options)

    def __call__(self, command, *arguments):
        """Run one of its commands on the photos, and return the objects that --json prints."""
        done = self.run(*self.start, command, "photos", *arguments)
        require(done.returncode == 0, f"`{command}` failed: {done.stderr[-2000:]}")
        return list(map(json.loads, done.stdout.splitlines())) if "--json" in arguments else []


def by_commands(program, descriptor):
    """Index, search, tag, ask for suggestions and export."""
    program("index", "--descriptor", descriptor)
    marks = "--like", "red/0.bmp", "--relevant", "red/1.bmp", "--irrelevant", "blue/0.bmp"
    found = [match["path"] for match in program("search", *marks, "--top", "4", "--json")]
    require(len(found) == 4 and all("red/" in path for path in found), f"Found {found}.")
    program("tag", "--add", "Red", *found)
    program("tag", "--add", "日本", "blue/7.bmp")
    require("日本" in program.run(*program.start, "list", "photos").stdout, "The text is mangled.")
    program("tag", "--remove", "日本", "blue/7.bmp")
    program("tag", "--add", "Green", *(f"green/{number}.bmp" for number in range(4)))
    for tagger in "auto", "regions":
        first = program("suggest", "green/7.bmp", "--tagger", tagger, "--top", "1", "--json")
        require("Green" in json.dumps(first), f"`{tagger}` suggested {first}.")
    program("export", "--format", "csv", "--to", "tags.csv")
    with open(program.scratch / "tags.csv", encoding="utf-8-sig", newline="") as file:
        exported = {row["path"] for row in csv.DictReader(file) if row["tags"] == "Red"}
    require(exported == set(found), f"Exported {exported}.")
    program("export", "--format", "xmp")
    sidecars = [path for path in program.photos.glob("red/*.xmp") if b"Red" in path.read_bytes()]
    require(len(sidecars) == 4, f"Wrote the sidecars {sidecars}.")


@contextmanager
def started(*command, **options):
    """Run a process for the length of a block."""
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def by_window(program):
    """On a virtual screen: mark photos, run a round, tag the matches, and quit."""
    require(shutil.which("Xvfb") and shutil.which("xdotool"), "This needs Xvfb and xdotool.")
    screen = "Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "1400x900x24"
    with started(*screen, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        program.environment["DISPLAY"] = f":{int(server.stdout.readline())}"
        options = {"cwd": program.scratch, "env": program.environment}
        with started(*program.window, "photos", **PIPES, **options) as window:

            def press(title, *keys):
                require(window.poll() is None, "The window closed by itself.")
                found = program.run("xdotool", "search", "--onlyvisible", "--name", title).stdout
                if found:
                    program.run("xdotool", "windowfocus", "--sync", found.split()[0])
                    program.run("xdotool", "sleep", "0.5", "key", "--delay", "200", *keys)
                return found

            def tag_the_matches():
                """Until the round has ended, the three marked photos are the only matches."""
                tag = f"sea{next(attempts)}"  # A known tag's completion would take the Return.
                press(main, "ctrl+shift+k")
                wait_for(lambda: press("^Tag All", *tag, "Return"), "the dialog that tags")
                tagged = [p["path"] for p in program("list", "--json") if tag in p["tags"]]
                return tagged if len(tagged) > 3 else []

            main, attempts = "^photos.*Desktop CBIR", itertools.count(1)
            wait_for(lambda: press(main, "Escape"), "the window")
            time.sleep(5)  # Nothing outside the window tells when its grid is filled.
            press(main, "Home", "p", "p", "p", "End", "x", "Return")
            matches = wait_for(tag_the_matches, "a round to find more matches")
            require(all("blue/" in path for path in matches), f"Tagged {matches}.")
            press(main, "ctrl+q")
            wait_for(lambda: window.poll() is not None, "the window to close")
            require(window.returncode == 0, f"The window ended with {window.returncode}.")
    log = program.scratch / "home" / "desktop-cbir.log"
    require(not log.exists(), log.exists() and f"The window logged: {log.read_text()[-2000:]}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        by_commands(Program([Path(sys.argv[1]).resolve()], Path(scratch)), "classic")
