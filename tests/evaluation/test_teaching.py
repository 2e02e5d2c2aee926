"""The teaching protocol scores only photos that the simulated user may never mark."""

import json

import pytest

from desktop_cbir import InputError, Search
from desktop_cbir.cli import run
from desktop_cbir.evaluation.teaching import measure, plan
from desktop_cbir.evaluation.truth import read_truth


def test_every_second_path_is_marked_and_a_closer_look_comes_last(library, monkeypatch):
    calls, mark = [], Search.mark
    monkeypatch.setattr(Search, "mark", lambda s, *sets: calls.append(sets) or mark(s, *sets))
    monkeypatch.setattr(Search, "look_closer", lambda _: calls.append("look"))
    planned, paths = plan(library, read_truth(library)), sorted(p.path for p in library.photos())
    assert (planned.markable, planned.scored) == (set(paths[::2]), set(paths[1::2]))
    assert [target.example for target in planned.targets[:2]] == paths[:4:2]
    assert [row[-1] for row in measure(library, planned)] == [1] * 6
    assert calls[2::3] == ["look"] * 6
    assert all(len({*yes, *no} & planned.markable) == 10 for yes, no in calls[::3])


def test_labels_with_too_few_photos_are_refused(library):
    with pytest.raises(InputError, match="no label has 7 photos in each half"):
        plan(library, read_truth(library), smallest=7)


def test_the_command_prints_each_round_and_stores_nothing(library, folder, capsys):
    assert not run(["evaluate", "teaching", str(folder), "--method", "svm", "--json"])
    rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [(row["marks"], row["map"] > 0.9) for row in rows] == [(n, True) for n in (0, 10, 20)]
    assert library.history() == []
