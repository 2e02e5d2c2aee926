"""The commands, as a person types them."""

import json
import os
import shlex
import subprocess
import sys
import types

import pytest

from desktop_cbir import cli
from tests import clips, judge, pictures
from tests.systems import WINDOWS, any_bytes_in_names


@pytest.fixture
def run(library, folder, capsys, monkeypatch):
    """Run a command from the folder above `photos`, and return its status and both outputs."""
    monkeypatch.chdir(folder.parent)

    def run(line):
        status = cli.run(shlex.split(line))
        return (status, *capsys.readouterr())

    return run


def objects(outcome):
    assert outcome[0] == 0, outcome
    return [json.loads(line) for line in outcome[1].splitlines()]


def test_a_search_by_facts_says_how_many_of_its_results_fail_them(run, library):
    library.set_ratings({"red/0.jpg": 5})
    status, printed, noted = run("search photos --text rating:5 --top 3")
    assert (status, printed.split()[0]) == (0, "red/0.jpg") and "2 of these do not match" in noted
    assert "do not match" not in run("search photos --text rating:5 --top 1")[2]


def test_asking_for_a_video_includes_videos_or_says_how_to(run, folder):
    clips.save(folder / "clip.mp4", [(pictures.picture(), 1)])
    assert "--videos" in run("tag photos --add Clip clip.mp4")[2]
    assert run("list photos --kind video")[1].split() == ["clip.mp4", "128x96"]


def test_the_main_job(run, folder):
    found = objects(run("search photos --like red/0.jpg --irrelevant blue/0.jpg --top 12 --json"))
    assert found[0].keys() == {"path", "score", "chance", "box", "seconds"}
    assert {match["path"] for match in found} == {f"red/{number}.jpg" for number in range(12)}
    assert run("tag photos --add red red/0.jpg photos/red/1.jpg") == (0, "Tagged 2 photos.\n", "")
    run("tag photos --add blue --add wrong blue/0.jpg blue/1.jpg")
    run("tag photos --remove wrong blue/0.jpg blue/1.jpg")
    [best] = objects(run("suggest photos red/5.jpg --top 1 --json"))
    assert (best["path"], best["tag"], 0 < best["confidence"] <= 1) == ("red/5.jpg", "red", True)
    rows = [line.split(",")[:2] for line in run("export photos --format csv")[1].splitlines()]
    assert rows[:2] == [["path", "tags"], ["blue/0.jpg", "blue"]]
    assert run("export photos --format csv --to tags.csv")[0] == 0
    run("tag photos --delete red")
    assert run("tag photos --import tags.csv")[:2] == (0, "Tagged 4 photos.\n")
    assert run("list photos --tags")[1] == "blue\t2\nred\t2\n"
    assert run("export photos --format xmp --dry-run")[2] == "Would write 4 files.\n"
    assert not list(folder.rglob("*.xmp"))
    run("export photos --format xmp")
    assert judge.keywords(folder / "red/0.jpg.xmp")[0] == {"red"}


def test_filters_sorting_and_saved_searches(run):
    run("tag photos --add a red/1.jpg")
    [photo] = objects(run("list photos --tagged a --since 2000-01-01 --json"))
    assert list(photo.values())[:6] == ["red/1.jpg", 96, 72, None, ["a"], None]
    found = objects(
        run("search photos --like red/0.jpg --in red --name 1 --untagged --sort name --json")
    )
    assert [m["path"] for m in found if m["path"] != "red/0.jpg"] == ["red/10.jpg", "red/11.jpg"]
    first = run("search photos --like red/0.jpg --irrelevant blue/0.jpg --save reds --matches")
    assert run("search photos --saved reds --matches") == first
    exported = json.loads(run("export photos --format json --saved reds")[1])
    assert [each["path"] for each in exported] == [
        row.split("\t")[0] for row in first[1].splitlines()
    ]


def test_skipped_files_are_listed_and_are_no_failure(run, folder):
    (folder / "empty.jpg").touch()
    status, out, err = run("index photos")
    assert (status, "37 photos" in out, "empty.jpg: The file is empty." in err) == (0, True, True)
    (folder.parent / "a.csv").write_text("path,tags\nno.jpg,a\nred/0.jpg,a")
    status, _, err = run("tag photos --import a.csv")
    assert (status, "no.jpg" in err) == (0, True)


@any_bytes_in_names
def test_any_name_can_be_given_and_printed(run, folder):
    names = ["-h.jpg", "--a=b.jpg", os.fsdecode(b"\xff.jpg"), "a\n\x1b[2Jb.jpg"]
    for number, name in enumerate(names):
        (folder / f"red/{number}.jpg").rename(folder / name)
    assert run(f"tag photos --add=-tag {shlex.join(names)}")[:2] == (0, "Tagged 4 photos.\n")
    rows = run("list photos --tagged=-tag")[1].splitlines()
    assert [row.split("\t")[0] for row in rows] == [
        "--a=b.jpg",
        "-h.jpg",
        r"a\n\x1b[2Jb.jpg",
        r"\xff.jpg",
    ]
    assert objects(run(r"search photos --like '\xff.jpg' --json"))[0]["path"] == r"\xff.jpg"


def test_an_example_may_lie_outside_the_folder(run, folder):
    pictures.save(folder.parent / "example.png", "green", 99)
    assert objects(run("search photos --like example.png --json"))[0]["path"].startswith("green")


def test_each_mistake_gets_one_line_that_names_it(run, folder):
    (folder.parent / "bare").mkdir()
    for line, cause in {
        "index missing": "missing does not exist",
        "index ''": "name is empty",
        "index bare": "no photos",
        "index photos/red/0.jpg": "not a folder",
        "index photos --descriptor clip": "'clip'",
        "index": "FOLDER",
        "missing": "missing is neither",
        "serch photos": "serch",
        "list photos --since yesterday": "yesterday",
        "search photos": "--like",
        "search photos --like no.jpg": "no.jpg",
        f"search photos --like {'x' * 300}": "xxx",
        "search photos --like red/0.jpg --method magic": "'magic'",
        "search photos --like red/0.jpg --top -1": "--top",
        "search photos --relevant red/0.jpg --irrelevant red/0.jpg": "both",
        "search photos --text heron": "siglip",
        "tag photos red/0.jpg": "--add",
        "tag photos --add a": "PHOTO",
        "tag photos --add '' red/0.jpg": "empty",
        "tag photos --add a red/0.jpg no.jpg": "no.jpg",
        "tag photos --import no.csv": "no.csv",
        "suggest photos no.jpg": "no.jpg",
        "export photos": "--format",
        "export photos --format copies": "--to",
        "export photos --format xmp --to out": "no destination",
        "export photos --format csv --to missing/a.csv": "missing/a.csv",
        "evaluate everything photos": "everything",
    }.items():
        status, out, err = run(line)
        is_named = cause in err.replace(os.sep, "/")
        assert (bool(status), out, err.count("\n"), is_named) == (True, "", 1, True), (
            line,
            err,
        )
    assert run("list photos --tags")[1] == ""


def test_an_offline_folder_still_gives_its_tags(run, folder):
    run("tag photos --add a red/0.jpg")
    folder.rename(folder.with_name("unplugged"))
    folder.mkdir()
    assert run("index photos")[0] == 1
    status, out, err = run("export photos --format csv")
    assert (status, "red/0.jpg,a" in out, "offline" in err) == (0, True, True)


def test_the_cache_can_be_measured_and_cleared(run):
    def index_bytes(line):
        return {each["what"]: each["bytes"] for each in objects(run(line))}["Search index"]

    assert index_bytes("cache photos --json") > 0
    assert index_bytes("cache photos --clear --json") == 0


@pytest.mark.parametrize(("line", "opened"), [("", None), ("photos", "photos")])
def test_with_no_command_the_window_opens(run, monkeypatch, line, opened):
    calls = []
    window = types.SimpleNamespace(run=lambda folder: calls.append(folder) or 7)
    monkeypatch.setitem(sys.modules, "desktop_cbir.gui.app", window)
    assert (run(line)[0], calls) == (7, [opened])


def test_help_loads_no_qt_and_no_numerics():
    script = """if True:
        import sys
        from desktop_cbir import cli
        for command in "", "index", "list", "search", "tag", "suggest", "export", "cache":
            assert cli.run([*command.split(), "--help"]) == 0
        assert not {"PySide6", "numpy", "scipy", "sklearn", "PIL"} & sys.modules.keys()
        from desktop_cbir import Library, Search
        assert "PySide6" not in sys.modules"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_closed_pipe_ends_the_command_quietly(library, folder):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "desktop_cbir", "list", folder]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(WINDOWS, reason="A shell script stands in for the bundle.")
def test_a_frozen_program_is_its_own_worker(tmp_path, monkeypatch):
    from desktop_cbir.base.processes import Pool

    bundle = tmp_path / "bundle"
    bundle.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m desktop_cbir "$@"\n')
    bundle.chmod(0o755)
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(sys, "executable", str(bundle))
    with Pool(1) as pool:
        assert pool.call(abs, -3) == 3


def test_accented_names_import_where_the_locale_knows_only_ascii(library, folder, tmp_path):
    (folder / "red/0.jpg").rename(folder / "café.jpg")
    (tmp_path / "a.csv").write_text("path,tags\ncafé.jpg,Été", encoding="utf-8")
    command = [sys.executable, "-m", "desktop_cbir", "tag", folder, "--import", tmp_path / "a.csv"]
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    subprocess.run(command, env=os.environ | ascii_only, check=True)
    assert judge.tags(library) == {"café.jpg": {"Été"}}


def test_all_of_a_search_can_be_done_by_command(run):
    [found] = objects(run("search photos --crop blue/3.jpg 0,0,1,1 --top 1 --json"))
    assert found["path"] == "blue/3.jpg"
    for box in "1,2", "a,b,c,d", "0.5,0,0.5,1":
        status, out, err = run(f"search photos --crop blue/3.jpg {box}")
        assert status and (out, err.count("\n")) == ("", 1)
    marks = "--relevant red/1.jpg --relevant red/2.jpg --irrelevant blue/0.jpg"
    run(f"search photos --like red/0.jpg {marks} --irrelevant red/3.jpg --save reds")
    run("search photos --saved reds --unmark red/3.jpg --cut 4 --save reds")
    assert objects(run("search photos --saved reds --curve --json"))[-1]["recall"] == 1
    guesses = objects(run("search photos --saved reds --pseudo-labels --json"))
    assert {guess["path"][:3] for guess in guesses if guess["relevant"]} == {"red"}
    assert run("search photos --saved reds --tag-matches Red")[2] == "Tagged 4 matches.\n"
    assert run("list photos --searches")[1] == "reds\n"
    run("search photos --saved reds --forget")
    assert run("list photos --searches")[1] == ""
    assert run("undo photos")[1] == "Undid Delete Search.\n"
    assert objects(run("list photos --searches --json")) == [{"name": "reds"}]


def test_a_tag_is_reviewed_and_copies_are_listed_by_command(run, library, folder):
    library.add_tags({f"{c}/{n}.jpg": [c] for c in pictures.COLOURS for n in range(10)})
    library.add_tags({"blue/3.jpg": ["red"]})
    best = objects(run("review photos red --top 2 --json"))
    assert {each["path"] for each in best} == {"red/10.jpg", "red/11.jpg"}
    assert best[0].keys() == {"path", "confidence", "box"}
    assert run("review photos red --doubtful")[1].startswith("blue/3.jpg\t")
    assert run("review photos red --doubtful --wrong blue/3.jpg --right red/10.jpg")[1] == ""
    assert "red\t11\t1\t0\n" in run("review photos")[1]
    (folder / "copy.jpg").write_bytes((folder / "red/0.jpg").read_bytes())
    assert objects(run("list photos --duplicates --json")) == [{"paths": ["copy.jpg", "red/0.jpg"]}]
    assert run("list photos --stacks") == (0, "", "")
