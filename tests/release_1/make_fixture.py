"""Make fixture.tar.xz: a home folder as release 1 left it, its photos, and what it said of them.

Run this file with a checkout of release 1 (commit 115fd29) as the working directory. The fixture
stands for catalogues that people already have, so it is never made again with later code.
"""

import json
import os
import shutil
import sys
import tarfile
from datetime import date
from pathlib import Path

ROOT = Path("/tmp/release-1")
PHOTOS, DRIVE = ROOT / "photos", ROOT / "drive"
NOT_UTF8 = os.fsdecode(b"caf\xe9.jpg")

sys.path.insert(0, os.getcwd())
os.environ |= {"DESKTOP_CBIR_HOME": str(ROOT / "home"), "XDG_CACHE_HOME": str(ROOT / "no-models")}
os.environ["QT_QPA_PLATFORM"] = "offscreen"

import numpy as np  # noqa: E402
from PySide6.QtWidgets import QApplication  # noqa: E402

from desktop_cbir import Filter, Library  # noqa: E402
from desktop_cbir.gui.window import MainWindow  # noqa: E402
from tests import judge, pictures  # noqa: E402
from tests.gui.user import User  # noqa: E402


def make_photos():
    pictures.fill(PHOTOS)
    pictures.save(PHOTOS / NOT_UTF8, "red", 40)
    pictures.save(PHOTOS / "deleted.jpg", "green", 41)
    (PHOTOS / "broken.jpg").write_bytes(b"no picture")
    judge.sidecar(PHOTOS / "green/0.xmp", flat=["Lawn", "Unwanted"], paths=["Places|Garden"])
    for seed in range(3):
        pictures.save(DRIVE / f"{seed}.jpg", "blue", 50 + seed)
    for number, path in enumerate(sorted(ROOT.rglob("*.*"))):
        os.utime(path, (1_600_000_000 + 60 * number,) * 2)  # An archive keeps whole seconds.


def work_by_script():
    with Library.open(DRIVE, descriptor="classic") as drive:
        drive.index()
        drive.add_tags({"0.jpg": ["Archive|1998"]})
        search = drive.search(like="0.jpg")
        search.mark("1.jpg", "2.jpg")
        search.save("On the drive")
        DRIVE.rename(ROOT / "unplugged")
        DRIVE.mkdir()
        assert drive.index().offline
    with Library.open(PHOTOS, descriptor="classic") as library:
        library.index()
        for colour in "red", "blue":
            library.add_tags({f"{colour}/{n}.jpg": [f"Colours|{colour}"] for n in range(4)})
        library.add_tags({NOT_UTF8: ["Café"], "deleted.jpg": ["Comes back"]})
        library.add_tags({"green/1.jpg": ["old name"], "green/2.jpg": ["old name"]})
        library.rename_tag("old name", "New name")
        library.remove_tags({"green/0.jpg": ["Unwanted"], "red/3.jpg": ["Colours|red"]})
        library.reject_tags({"red/9.jpg": ["Colours|red"]})
        (ROOT / "table.csv").write_text("path,tags\nblue/11.jpg,From a table\n")
        library.import_tags(ROOT / "table.csv")
        where = Filter(folder="red", since=date(2001, 2, 3), name="1")
        search = library.search(like=["red/1.jpg", "red/0.jpg"], method="svm", where=where)
        search.mark(["red/10.jpg", NOT_UTF8], ["red/11.jpg", "blue/0.jpg"])
        search.save("Filtered")
        search = library.search(tag="Colours|blue")
        search.mark("blue/5.jpg", ["red/5.jpg", "green/5.jpg"])
        search.tag_matches("Matched")
        search.save("By tag")
        (PHOTOS / "deleted.jpg").rename(ROOT / "deleted.jpg")
        pictures.save(PHOTOS / "later.jpg", "blue", 42)
        os.utime(PHOTOS / "later.jpg", (1_700_000_000,) * 2)
        library.index()


def work_in_the_window():
    application = QApplication([])
    user = User(MainWindow())
    user.window.resize(1280, 720)
    user.window.show()
    user.open(PHOTOS)
    suggested = np.array(user.session.workspace.require("red/8.jpg"))
    user.session.tagging.add(suggested, "Colours|red", "accepted")
    user.settle()
    (ROOT / "keywords.txt").write_text("Birds\n\tHeron\nBoats\n")
    user.session.tagging.use_keyword_list(ROOT / "keywords.txt")
    user.view.bar.search_file(str(PHOTOS / "green/3.jpg"), (0.1, 0.1, 0.8, 0.9))
    user.settle()
    user.toggle("green/4.jpg", True)
    user.toggle("blue/4.jpg", False)
    user.press("Next round")
    user.session.finder.move_line(5)
    user.session.finder.save("A crop")
    user.press("Start over")
    user.toggle("blue/7.jpg", True)
    user.toggle("red/7.jpg", False)
    user.press("Search")
    user.session.preferences["thumbnail_size"] = 170
    user.window.close()
    application.quit()


def what_it_says(folder):
    def listed(search):
        calls = search.results(None), search.matches(), search.new_matches()
        return [[match.path for match in matches] for matches in calls]

    with Library.open(folder) as library:
        return {
            "photos": [[p.path, p.width, p.height, p.tags, p.problem] for p in library.photos()],
            "tags": library.tags(),
            "searches": {n: listed(library.open_search(n)) for n in library.saved_searches()},
        }


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=int(member.mtime), deep=False)


if __name__ == "__main__":
    shutil.rmtree(ROOT, ignore_errors=True)
    make_photos()
    work_by_script()
    work_in_the_window()
    said = {folder.name: what_it_says(folder) for folder in (PHOTOS, DRIVE)}
    (ROOT / "expected.json").write_text(json.dumps(said))
    with tarfile.open(Path(__file__).with_name("fixture.tar.xz"), "w:xz") as archive:
        for name in "home", "photos", "drive", "unplugged", "deleted.jpg", "expected.json":
            archive.add(ROOT / name, name, filter=anonymous)
