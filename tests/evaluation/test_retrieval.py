import json
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from PIL import Image
from pytest import approx

from desktop_cbir import cli
from desktop_cbir.errors import InputError
from desktop_cbir.evaluation import measures
from desktop_cbir.evaluation.curves import precision_recall
from desktop_cbir.evaluation.retrieval import User, choose_targets, run_trial
from desktop_cbir.evaluation.truth import read_truth
from desktop_cbir.search import Query, run_round
from desktop_cbir.workspace import Workspace


@pytest.fixture
def workspace(library, folder):
    with closing(Workspace(folder)) as workspace:
        yield workspace


def test_the_measures_match_a_ranking_worked_by_hand():
    hits = np.array([True, False, True, False])
    assert measures.average_precision(hits) == approx((1 + 2 / 3) / 2)
    assert measures.retrieval_accuracy(hits, 3) == approx(2 / 3)
    assert measures.precision_at_recall(hits, np.array([0.5, 0.6])) == approx([1, 2 / 3])
    assert measures.f1(right=2, chosen=4, wanted=2) == approx(2 / 3)
    interval = measures.paired_interval(np.array([2.0, 4]), np.array([1.0, 1]))
    assert interval == approx((2, 2 - 12.706, 2 + 12.706), abs=1e-3)


def test_a_table_of_several_words_makes_a_target_of_each(workspace, folder):
    rows = "red/0.jpg,warm;sky,Test\nred/1.jpg,warm,\nblue/0.jpg,sky,\ngone.jpg,sky,\n"
    (folder / "truth.csv").write_text("path,labels,split\n" + rows)
    (folder / "queries.txt").write_text("red/0.jpg\n")
    truth = read_truth(workspace)
    assert truth.unknown == ("gone.jpg",) and truth.splits[workspace.find("red/0.jpg")] == "test"
    wanted = {target.label: target.wanted for target in choose_targets(workspace, truth)}
    assert wanted == {"warm": {"red/1.jpg"}, "sky": {"blue/0.jpg"}}


def test_a_folder_without_a_truth_says_what_it_needs(library, folder):
    with closing(Workspace(folder / "red")) as flat, pytest.raises(InputError, match="subfolder"):
        read_truth(flat)


def test_the_harder_users_mark_less_or_wrongly(workspace):
    targets = choose_targets(workspace, read_truth(workspace))
    users = User(2), User(2, only_relevant=True), User(2, errors=0.5)
    careful, lazy, erring = (run_trial(workspace, targets, "plfsvm", user) for user in users)
    assert careful.values("marks", 2).tolist() == [20] * 3 and careful.summary(2).map > 0.95
    assert lazy.values("marks", 2).max() <= 11
    assert erring.summary(2).map <= erring.values("ceiling", 2).mean() < 0.9
    assert careful.marks_to_find_most().max() <= 20


def test_a_curve_is_measured_against_a_truth_and_else_estimated(workspace):
    reds = workspace.require([f"red/{number}.jpg" for number in range(12)])
    blues = workspace.require(["blue/0.jpg", "blue/1.jpg"])
    query = Query(examples=(reds[0],))
    assert precision_recall(workspace, run_round(workspace, query)) is None
    round = run_round(workspace, query.marked(reds[1:4], blues))
    measured = precision_recall(workspace, round, np.array(reds))
    assert not measured.estimated and len(measured.recall) == 11 and measured.precision.min() == 1
    # A model that had seen the wrong marks would score them as the user did.
    wrong = run_round(workspace, query.marked([*reds[1:4], blues[0]], [reds[5], blues[1]]))
    estimated = precision_recall(workspace, wrong)
    assert estimated.estimated and estimated.marks == 6 and estimated.precision[-1] < 1


def test_the_command_prints_a_table_or_objects(library, folder, capsys):
    assert cli.run(["evaluate", "retrieval", str(folder), "--rounds", "1"]) == 0
    assert "over rocchio" in capsys.readouterr().out
    assert cli.run(["evaluate", "retrieval", str(folder), "--method", "svm", "--json"]) == 0
    rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [(row["method"], row["round"]) for row in rows] == [("svm", n) for n in range(6)]


def test_the_command_draws_the_papers_figures(library, folder, tmp_path):
    program = [sys.executable, "-c", "from desktop_cbir.cli import main; main()"]
    options = ["--rounds", "2", "--plot", tmp_path / "figures.png"]
    subprocess.run([*program, "evaluate", "retrieval", folder, *options], check=True)
    pixels = np.asarray(Image.open(tmp_path / "figures.png").convert("RGB"))
    for panel in np.array_split(pixels, 3, axis=1):
        assert (panel == (0x00, 0x72, 0xB2)).all(-1).any()
