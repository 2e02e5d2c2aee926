"""A graphics card must agree and be faster to be used. Here a stand-in gives its timings."""

import os

import numpy as np
import pytest

from desktop_cbir.descriptors.neural import build, cards, runtime

RANDOM = np.random.default_rng(0)
LAYER = RANDOM.standard_normal((16, 8), np.float32), np.zeros(8, np.float32)
SAMPLES = list(RANDOM.standard_normal((12, 1, 20, 16), np.float32))
GRAPH = build.serialised(lambda graph, layer: graph.linear("only", "input", layer), LAYER, SAMPLES)


def stand_in(job):
    if job[1] == "crashing":
        os.abort()
    seconds = {runtime.CPU: 1, "fast": 0.5, "level": 0.9, "wrong": 0.1}[job[1]]
    return cards.Trial(np.array([[1.0, job[1] == "wrong"]]), seconds)


@pytest.mark.parametrize(
    ("offered", "chosen"),
    [(["level"], runtime.CPU), (["crashing", "wrong", "fast"], "fast"), ([], runtime.CPU)],
)
def test_a_card_is_chosen_only_if_it_agrees_and_is_clearly_faster(monkeypatch, offered, chosen):
    monkeypatch.setattr(runtime, "cards", lambda: offered)
    monkeypatch.setattr(cards, "trial", stand_in)
    assert cards.best_provider(GRAPH, SAMPLES) == chosen


def test_a_card_without_its_driver_is_passed_over(monkeypatch):
    monkeypatch.setattr(runtime, "cards", lambda: ["MIGraphXExecutionProvider", "Absent"])
    assert cards.best_provider(GRAPH, SAMPLES) == runtime.CPU


def test_a_model_that_was_built_for_a_card_still_runs_without_it(monkeypatch):
    monkeypatch.setattr(runtime, "_web_gpu_devices", list)
    without, exact = (cards.trial((GRAPH, on, SAMPLES)) for on in (runtime.WEB_GPU, runtime.CPU))
    assert cards.agrees(without, exact)
