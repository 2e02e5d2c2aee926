"""Nothing leaves the computer, and nothing is stored outside the program's own folders."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests import clips, pictures, signs

JOB = """
import sys
from desktop_cbir import Box, Crop, Filter, Library
from desktop_cbir.descriptors.neural import runtime

runtime.cards()
with Library.open(sys.argv[1], descriptor="siglip", videos=True) as library:
    library.index(writing=True)
    assert library.photos(Filter(text="garage")) and library.photos(Filter(place="Lisbon"))
    search = library.search(like=Crop("0.jpg", Box(0, 0, 0.5, 0.5)), text="red circles")
    search.mark("1.jpg", "2.jpg")
    search.tag_matches("Red")
    library.suggest(vocabulary=["Red", "heron"])
    library.export(sys.argv[1] + "/tags.csv")
    library.write_sidecars()
    library.embed_keywords()
"""
OWN = ".local/share/desktop-cbir", ".cache/desktop-cbir"
_WRITES = re.compile(r'^\d+ +(?:mkdir\w*|rename\w*|open\w*(?=.*O_CREAT))\([^"]*"(/[^"]*)"', re.M)

pytestmark = pytest.mark.skipif(not shutil.which("strace"), reason="It needs strace.")


def traced(script, home, *arguments):
    """Run a script in a bare environment. Return its network sockets, and the files it made."""
    environment = {"HOME": str(home), "PATH": os.environ["PATH"], "PYTHONDONTWRITEBYTECODE": "1"}
    calls = "trace=socket,mkdir,mkdirat,open,openat,rename,renameat,renameat2"
    strace = ["strace", "-f", "--seccomp-bpf", "-e", calls, "-o", home.parent / "trace"]
    command = [*strace, sys.executable, "-c", script, *arguments]
    subprocess.run(command, env=environment, check=True, cwd=Path(__file__).parents[1])
    trace = (home.parent / "trace").read_text()
    return re.findall(r"socket\(AF_INET.*", trace), set(map(Path, _WRITES.findall(trace)))


def test_the_main_job_makes_no_connection_and_no_stray_file(siglip, folder, tmp_path):
    (models := tmp_path / "empty" / OWN[1] / "models").mkdir(parents=True)
    (models / siglip.build.folder.name).symlink_to(siglip.build.folder.resolve())
    pictures.save_with(folder / "red/placed.jpg", 20, position=(38.71, -9.14))
    signs.with_word(pictures.picture(size=(320, 240)), "GARAGE", 0.15).save(folder / "red/sign.jpg")
    clips.save(folder / "red/clip.mp4", [(pictures.picture(), 1)])
    (folder / "red/list.mp4").write_text("#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nclip.mp4\n")
    sockets, made = traced(JOB, home := tmp_path / "empty", folder / "red")
    own = [folder / "red", *(home / each for each in OWN)]
    stray = {
        path
        for path in {*made, *home.rglob("*")}
        if not any(path.is_relative_to(each) or each.is_relative_to(path) for each in own)
    }
    # Libraries try out shared memory, which is no file on a disk.
    assert (sockets, {path for path in stray if not path.is_relative_to("/dev")}) == ([], set())
    assert (folder / "red/tags.csv").exists() and home / OWN[0] / "catalogue.sqlite" in made


def test_the_trace_sees_what_a_child_process_does(tmp_path):
    child = f"import socket; socket.socket(); open({str(tmp_path / 'stray')!r}, 'w')"
    parent = "import subprocess, sys; subprocess.run([sys.executable, '-c', sys.argv[1]])"
    sockets, made = traced(parent, tmp_path / "empty", child)
    assert len(sockets) == 1 and made == {tmp_path / "stray"}
