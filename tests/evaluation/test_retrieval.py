import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from pytest import approx

from desktop_cbir import InputError, Library, cli
from desktop_cbir.evaluation import measures
from desktop_cbir.evaluation.retrieval import User, choose_targets, run_trial
from desktop_cbir.evaluation.truth import read_truth
from desktop_cbir.learning.feedback.precision import precision_at_recall


def test_the_measures_match_a_ranking_worked_by_hand():
    hits = np.array([True, False, True, False])
    assert measures.average_precision(hits) == approx((1 + 2 / 3) / 2)
    assert measures.retrieval_accuracy(hits, 3) == approx(2 / 3)
    assert precision_at_recall(hits, np.array([0.5, 0.6])) == approx([1, 2 / 3])
    assert measures.f1(right=2, chosen=4, wanted=2) == approx(2 / 3)
    interval = measures.paired_interval(np.array([2.0, 4]), np.array([1.0, 1]))
    assert interval == approx((2, 2 - 12.706, 2 + 12.706), abs=1e-3)


def test_a_table_of_several_words_makes_a_target_of_each(library, folder):
    rows = "red/0.jpg,warm;sky,Test\nred/1.jpg,warm,\nblue/0.jpg,sky,\ngone.jpg,sky,\n"
    (folder / "truth.csv").write_text("path,labels,split\n" + rows)
    (folder / "queries.txt").write_text("red/0.jpg\n")
    truth = read_truth(library)
    assert (
        truth.unknown == ("gone.jpg",) and truth.splits[library.names.find("red/0.jpg")] == "test"
    )
    wanted = {target.label: target.wanted for target in choose_targets(library, truth)}
    assert wanted == {"warm": {"red/1.jpg"}, "sky": {"blue/0.jpg"}}


def test_a_folder_without_a_truth_says_what_it_needs(library, folder):
    with Library.open(folder / "red") as flat, pytest.raises(InputError, match="subfolder"):
        read_truth(flat)


def test_the_harder_users_mark_less_or_wrongly(library):
    targets = choose_targets(library, read_truth(library))
    users = User(2), User(2, only_relevant=True), User(2, errors=0.5)
    careful, lazy, erring = (run_trial(library, targets, "plfsvm", user) for user in users)
    assert careful.values("marks", 2).tolist() == [20] * 3 and careful.summary(2).map > 0.95
    assert lazy.values("marks", 2).max() <= 11
    assert erring.summary(2).map <= erring.values("ceiling", 2).mean() < 0.9
    assert careful.marks_to_find_most().max() <= 20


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
