"""A graphics card must agree and be faster to be used. Here the processor stands in for one."""

import numpy as np
import pytest

from desktop_cbir.descriptors.neural import build, runtime

RANDOM = np.random.default_rng(0)
LAYER = RANDOM.standard_normal((16, 8), np.float32), np.zeros(8, np.float32)
SAMPLES = list(RANDOM.standard_normal((12, 1, 20, 16), np.float32))


def tower(graph, layer):
    return graph.linear("only", "input", layer)


@pytest.mark.parametrize(("card", "chosen"), [(0.5, "float32"), (0.9, "int8"), (3, "int8")])
def test_a_card_is_chosen_only_if_it_is_clearly_faster(monkeypatch, card, chosen):
    times = {"float32": card, "int8": 1}
    monkeypatch.setattr(build, "seconds_per_picture", lambda built, _: times[built.precision])
    assert build.fastest(tower, LAYER, SAMPLES, [runtime.CPU]).precision == chosen


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_card_without_its_driver_is_passed_over():
    built = build.fastest(tower, LAYER, SAMPLES, ["MIGraphXExecutionProvider", runtime.CPU])
    assert built.provider == runtime.CPU
