"""Make fixture.tar.xz: a home folder as release 2 left it, its photos, and what it said of them.

Run this file with a checkout of release 2 (commit d82a1d4) as the working directory. The fixture
stands for catalogues that people already have, so it is never made again with later code.
"""

import json
import os
import shutil
import sys
import tarfile
from dataclasses import astuple
from pathlib import Path

ROOT = Path("/tmp/release-2")
PHOTOS = ROOT / "photos"
NOON = "2016:02:10 12:00:00"


def said_by(library):
    """Return all that a user stored, as JSON values."""

    def stored(search):
        marks = [[m.path, m.relevant, m.round, m.box and [*astuple(m.box)]] for m in search.marks()]
        return {"marks": marks, "round": search.round, "matches": len(search.matches())}

    return {
        "photos": [[p.path, p.width, p.height, p.tags, p.duration] for p in library.photos()],
        "stacks": library.stacks(),
        "excluded": list(library.excluded_folders()),
        "rejected": "red/5.jpg" not in [each.path for each in library.review("Colours|red")],
        "history": [step.label for step in library.history()],
        "searches": {name: stored(library.open_search(name)) for name in library.saved_searches()},
    }


def make_photos():
    from tests import clips, judge, pictures

    pictures.fill(PHOTOS)
    pictures.save(PHOTOS / "scan.tif", "green", 20, size=(400, 300))
    pictures.save(PHOTOS / "private/1.jpg", "blue", 21)
    pictures.save_with(PHOTOS / "live.jpg", 22, NOON)
    clips.save(PHOTOS / "live.mov", [(pictures.picture(seed=22), 2)])
    clips.save(PHOTOS / "film.mp4", [(pictures.picture(c, 23), 4) for c in ("green", "blue")])
    judge.sidecar(PHOTOS / "green/0.xmp", flat=["Lawn"])
    judge.sidecar(PHOTOS / "green/1.jpg.xmp", flat=["Left behind"])
    for number, path in enumerate(sorted(ROOT.rglob("*.*"))):
        os.utime(path, (1_600_000_000 + 60 * number,) * 2)  # An archive keeps whole seconds.


def work(library):
    from desktop_cbir import Box, Crop

    library.index()
    library.add_tags({f"red/{number}.jpg": ["Colours|red"] for number in range(4)})
    library.add_tags({"scan.tif": ["Scan"], "film.mp4": ["Film"], "live.jpg": ["Live"]})
    library.add_tags({"private/1.jpg": ["Secret"], "blue/0.jpg": ["Zero"], "blue/1.jpg": ["One"]})
    library.reject_tags({"red/5.jpg": ["Colours|red"]})
    library.exclude_folder("private")
    search = library.search(like=[Crop("red/0.jpg", Box(0.1, 0.1, 0.8, 0.9))])
    search.mark([Crop("red/1.jpg", Box(0, 0, 0.5, 0.5)), "red/2.jpg"], ["blue/0.jpg"])
    search.mark(["red/3.jpg"], ["film.mp4"])
    search.cut(6)
    search.save("With boxes")
    (PHOTOS / "green/1.jpg").rename(PHOTOS / "green/moved.jpg")
    (PHOTOS / "green/2.jpg").rename(PHOTOS / "green/1.jpg")
    library.index()
    library.write_sidecars(["blue/0.jpg", "blue/1.jpg"])  # No scan follows.


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=int(member.mtime), deep=False)


if __name__ == "__main__":
    sys.path.insert(0, os.getcwd())
    os.environ |= {"DESKTOP_CBIR_HOME": str(ROOT / "home"), "XDG_CACHE_HOME": str(ROOT / "none")}
    from desktop_cbir import Library

    shutil.rmtree(ROOT, ignore_errors=True)
    make_photos()
    with Library.open(PHOTOS, "classic", stacked=True, videos=True) as opened:
        work(opened)
        (ROOT / "expected.json").write_text(json.dumps(said_by(opened)))
    shutil.rmtree(ROOT / "home/backups", ignore_errors=True)
    with tarfile.open(Path(__file__).with_name("fixture.tar.xz"), "w:xz") as archive:
        for name in "home", "photos", "expected.json":
            archive.add(ROOT / name, name, filter=anonymous)
