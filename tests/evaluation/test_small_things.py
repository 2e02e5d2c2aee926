"""The protocol for small things, and its table of boxes."""

import json
from dataclasses import astuple

import pytest

from desktop_cbir import Box, InputError
from desktop_cbir.cli import run
from desktop_cbir.evaluation.small_things import Kind, read_kinds
from tests.scenes import BOXES

SMALL, LARGE = Box(0.1, 0.1, 0.3, 0.3), Box(0, 0, 0.5, 0.5)


def test_photos_that_show_a_thing_larger_are_left_out():
    kind = Kind("kite", {"a": [SMALL], "b": [LARGE, SMALL], "c": [SMALL]})
    assert kind.precision(["b", "a", "x", "c"]) == pytest.approx((1 + 2 / 3) / 2)
    assert kind.precision(["b", "a", "x", "c"], left_out=["a"]) == 1 / 2


def test_the_command_measures_each_kind_and_stores_nothing(scenes, capsys):
    rows = [f"{path},{path[:3]},{','.join(map(str, astuple(b)))}" for path, b in BOXES.items()]
    table = "\n".join(["path,label,left,top,right,bottom", *rows[:4]])
    (scenes.names.folder / "boxes.csv").write_text(table)
    assert not run(
        ["evaluate", "small-things", str(scenes.names.folder), "--smallest", "4", "--json"]
    )
    cat, every = map(json.loads, capsys.readouterr().out.splitlines())
    assert (cat["kind"], every["kind"]) == ("cat", None)
    assert [cat[name] for name in ("words", "crop", "marks", "boxed_marks")] == [1, 1, 1, 1]
    assert (every["right"], every["on_the_thing"], every["after_10_marks"]) == (4, 4, None)
    assert scenes.history() == []


@pytest.mark.parametrize(
    "text",
    [
        "path,label,left,top,right,bottom\nred/0.jpg,kite,0.1,0.1,0.3,0.3\nno.jpg,kite,0,0,1,1",
        "My boxes\n\nLabel;File;Top;Left;Bottom;Right\r\nkite;red\\0.jpg;0,1;0,1;0,3;0,3\r\n"
        ";;;;;\r\nkite;no.jpg;0;0;1;1",
    ],
)
def test_a_table_of_boxes_is_read_as_people_save_it(library, tmp_path, text):
    (table := tmp_path / "boxes.csv").write_bytes(text.encode())
    assert read_kinds(library, table, 1) == ([Kind("kite", {"red/0.jpg": [SMALL]})], ["no.jpg"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("path,label\nred/0.jpg,kite", "'left', 'top', 'right', 'bottom'"),
        ("path,label,left,top,right,bottom\nred/0.jpg,kite,10,10,30,30", "red/0.jpg.*fractions"),
        ("path,label,left,top,right,bottom\nred/0.jpg,kite,0,0,1", "is no box"),
        ("path,label,left,top,right,bottom\nred/0.jpg,kite,0,0,1,1", "no kind is small"),
    ],
)
def test_a_table_that_cannot_be_used_names_the_cause(library, tmp_path, text, cause):
    (table := tmp_path / "boxes.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_kinds(library, table, 1)
