"""darktable and digiKam, each driven on a virtual screen with a database of its own."""

import json
import os
import re
import sqlite3
import subprocess
import time
from collections import defaultdict
from contextlib import closing, contextmanager, suppress

import psutil

PATIENCE = 180


def wait_for(look, what):
    deadline = time.monotonic() + PATIENCE
    while True:
        with suppress(sqlite3.OperationalError):
            if found := look():
                return found
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.5)


def query(path, sql, *values):
    with closing(sqlite3.connect(path, 30)) as database, database:
        return database.execute(sql, values).fetchall()


@contextmanager
def started(*command, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, **quiet | options) as process:
        try:
            yield process
        finally:
            with suppress(psutil.Error):
                for child in psutil.Process(process.pid).children(recursive=True):
                    with suppress(psutil.Error):
                        child.kill()
            process.terminate()


@contextmanager
def screen(home):
    """Yield an environment with a display and a window manager, and `home` as the user's."""
    home.mkdir(parents=True, exist_ok=True)
    command = "Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "1400x900x24"
    with started(*command, stdout=subprocess.PIPE) as server:
        own = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "QT_"))}
        own |= {"DISPLAY": f":{int(server.stdout.readline())}", "HOME": str(home)}
        with started("openbox", env=own):
            yield own | {"LC_ALL": "C.UTF-8"}


class Darktable:
    title = "darktable"
    SCRIPT = """
    local dt = require "darktable"
    dt.control.dispatch(function()
      dt.control.sleep(3000)
      dt.database.import(%s)
      dt.control.sleep(4000)
      for _, image in ipairs(dt.database) do
        %s
        dt.tags.attach(dt.tags.create("darktable|mode|visited"), image)
        image.rating = image.rating
      end
      dt.control.sleep(2000)
      io.open(%s, "w"):close()
    end)"""

    def __init__(self, environment, home, folder):
        self._environment, self._home, self._folder = environment, home, folder

    def visit(self, add=None, remove=None, rating=None):
        """Read the sidecars, change every photo, and write them."""
        changes = [f"image.rating = {rating}"] if rating else []
        for verb, tag in ("attach", add), ("detach", remove):
            changes += [f"dt.tags.{verb}(dt.tags.create({_lua(tag)}), image)"] if tag else []
        script, done = self._home / "visit.lua", self._home / "done"
        done.unlink(missing_ok=True)
        script.write_text(self.SCRIPT % (_lua(self._folder), "\n".join(changes), _lua(done)))
        options = "--configdir", self._home, "--disable-opencl", "--conf", "ui/performance=true"
        command = "dbus-run-session", "darktable", *options, "--luacmd", f"dofile({_lua(script)})"
        with started(*command, env=self._environment):
            wait_for(done.exists, "darktable")
        for lock in self._home.glob("*.lock"):
            lock.unlink()

    def tags(self):
        names = dict(query(self._home / "data.db", "SELECT id, name FROM tags"))
        sql = "SELECT filename, tagid FROM images JOIN tagged_images ON imgid = id"
        found = defaultdict(set)
        for photo, tag in query(self._home / "library.db", sql):
            found[photo] |= set() if names[tag].startswith("darktable|") else {names[tag]}
        return dict(found)

    def stars(self):
        return dict(query(self._home / "library.db", "SELECT filename, flags & 7 FROM images"))


def _lua(text):
    return json.dumps(str(text), ensure_ascii=False)


class Digikam:
    title = "digiKam"
    SETTINGS = """[General Settings]
Version=7.9.0
Show Splash=false
[Database Settings]
Database Type=QSQLITE
Database Name={0}/
Database Name Thumbnails={0}/
Database Name Face={0}/
Database Name Similarity={0}/
[Album Settings]
Scan At Start=true
[Metadata Settings]
Save Tags=true
Save Rating=true
Save FaceTags=true
Metadata Writing Mode=1
Use XMP Sidecar For Reading=true
Clear Metadata If Rescan=true
"""

    def __init__(self, environment, home, folder):
        self._environment, self._home, self._folder = environment, home, folder
        self._database = home / "digikam4.db"
        (home / ".config").mkdir(exist_ok=True)
        (home / ".config" / "digikamrc").write_text(self.SETTINGS.format(home))
        self._database.touch()
        with self._running():
            pass
        sql = """INSERT INTO AlbumRoots (label, status, type, identifier, specificPath)
                 VALUES ('photos', 0, 1, ?, '/')"""
        query(self._database, sql, f"volumeid:?path={folder}")

    def visit(self, add=None, remove=None, rating=None):
        """Read the sidecars, change every photo, and write them. Tags change in its database."""
        with self._album():
            self._xdotool("key", "alt+a", "sleep", 1, "key", "m", "sleep", 5)
            if rating:
                self._xdotool("key", "ctrl+a", "sleep", 1, "key", f"ctrl+{rating}", "sleep", 3)
            if not (add or remove):
                return self._write()
        if add:
            query(self._database, "INSERT INTO Tags (pid, name) VALUES (0, ?)", add)
            sql = "INSERT INTO ImageTags SELECT Images.id, ? FROM Images"
            query(self._database, sql, self._ids()[add])
        if remove:
            query(self._database, "DELETE FROM ImageTags WHERE tagid = ?", self._ids()[remove])
        with self._album():
            return self._write()

    def tags(self):
        names, found = {id_: name for name, id_ in self._ids().items()}, defaultdict(set)
        sql = "SELECT name, tagid FROM Images JOIN ImageTags ON imageid = id"
        for photo, tag in query(self._database, sql):
            found[photo] |= set() if names[tag].startswith("_Digikam") else {names[tag]}
        return dict(found)

    def stars(self):
        sql = "SELECT name, max(rating, 0) FROM Images JOIN ImageInformation ON imageid = id"
        return dict(query(self._database, sql))

    def faces(self):
        """Return each photo's named faces as left, top, width and height, in pixels as shown."""
        sql = """SELECT Images.name, Tags.name, value FROM ImageTagProperties
                 JOIN Images ON imageid = Images.id JOIN Tags ON tagid = Tags.id
                 WHERE property = 'tagRegion'"""
        found = defaultdict(dict)
        for photo, name, rectangle in query(self._database, sql):
            sides = dict(re.findall(r'(\w+)="(-?\d+)"', rectangle))
            found[photo][name] = [int(sides[key]) for key in ("x", "y", "width", "height")]
        return dict(found)

    def name_face(self, name, rectangle):
        """Name the same place in every photo, in its database, and have it write the sidecars."""
        query(
            self._database,
            "INSERT INTO Tags (pid, name) VALUES (?, ?)",
            self._ids()["People"],
            name,
        )
        tag, text = self._ids()[f"People|{name}"], '<rect x="{}" y="{}" width="{}" height="{}"/>'
        query(self._database, "INSERT INTO TagProperties VALUES (?, 'person', ?)", tag, name)
        query(self._database, "INSERT INTO ImageTags SELECT id, ? FROM Images", tag)
        sql = "INSERT INTO ImageTagProperties SELECT id, ?, 'tagRegion', ? FROM Images"
        query(self._database, sql, tag, text.format(*rectangle))
        with self._album():
            self._write()

    def _ids(self):
        sql = """WITH RECURSIVE paths (path, id) AS (
                 SELECT name, id FROM Tags WHERE pid = 0 UNION ALL
                 SELECT path || '|' || name, Tags.id FROM Tags JOIN paths ON pid = paths.id)
                 SELECT * FROM paths"""
        return dict(query(self._database, sql))

    def _write(self):
        self._xdotool("key", "alt+a", "sleep", 1, "key", "w", "sleep", 5)

    @contextmanager
    def _album(self):
        """Turn down its offer to download face models, and click the one album."""
        with self._running():
            wait_for(lambda: "Download" in self._xdotool("getactivewindow", "getwindowname"), "it")
            wait_for(lambda: query(self._database, "SELECT * FROM Images"), "its scan")
            self._xdotool("sleep", 2, "key", "Escape", "sleep", 2)
            self._xdotool("getactivewindow", "windowmove", 0, 0, "windowsize", 1400, 860)
            self._xdotool("sleep", 2, "mousemove", 106, 120, "click", 1, "sleep", 2)
            yield

    def _xdotool(self, *words):
        command = "xdotool", *map(str, words)
        return subprocess.run(command, env=self._environment, capture_output=True, text=True).stdout

    @contextmanager
    def _running(self):
        # Its welcome page is Chromium's, which has no sandbox for root and would not start.
        as_root = {"QTWEBENGINE_DISABLE_SANDBOX": "1"} if os.geteuid() == 0 else {}
        with started("dbus-run-session", "digikam", env=self._environment | as_root):
            wait_for(
                lambda: self._xdotool("search", "--onlyvisible", "--class", "digikam"), "digiKam"
            )
            yield
