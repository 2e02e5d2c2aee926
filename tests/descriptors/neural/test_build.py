"""The choice between int8 and float32, on a network of one layer."""

import numpy as np
from numpy.testing import assert_allclose

from desktop_cbir.base.arrays import unit
from desktop_cbir.descriptors.neural import build, runtime
from desktop_cbir.descriptors.neural.graph import smoothing, weight_steps

RANDOM = np.random.default_rng(0)
WEIGHT = np.eye(16) + RANDOM.normal(0, 0.05, (16, 16))
SAMPLES = list(RANDOM.normal(size=(40, 1, 1, 16)).astype(np.float32))


def tower(graph, layer):
    return graph.linear("layer", "input", layer)


def cosines(built, layer, samples):
    vectors = runtime.run(runtime.open_session(built.graph), samples)
    return (vectors * unit(np.reshape(samples, (-1, 16)) @ layer[0] + layer[1])).sum(1)


def test_smoothing_meets_halfway_between_input_and_weight():
    low, high = np.array([-20.0, -1, 0]), np.array([2.0, 9, 9])
    assert_allclose(smoothing(low, high, np.array([[3.0, -4], [1, 0], [0, 9]])), [2, 3, 1])


def test_a_channel_that_was_quiet_on_the_samples_does_not_spoil_the_others():
    quiet = [sample * (np.arange(16) > 0).astype(np.float32) for sample in SAMPLES]
    built = build.fastest(tower, layer := (WEIGHT, np.zeros(16)), quiet)
    assert built.precision == build.INT8
    assert cosines(built, layer, SAMPLES).min() > 0.999


def test_no_two_neighbouring_products_can_overflow_16_bits():
    weight = np.random.default_rng(1).normal(0.5, 1, (64, 200))
    rounded = np.rint(weight / weight_steps(weight))
    assert np.abs(rounded).max() == 127
    assert 255 * np.abs(rounded[::2] + rounded[1::2]).max() < 2**15


def test_int8_is_chosen_where_it_agrees():
    layer = WEIGHT, np.zeros(16)
    built = build.fastest(tower, layer, SAMPLES)
    assert built.precision == build.INT8
    assert cosines(built, layer, SAMPLES).min() > 0.99


def test_a_failed_int8_check_keeps_float32():
    # The bias cancels a large common input, and what is left is finer than one int8 step.
    layer, samples = (WEIGHT, -1000 * WEIGHT.sum(0)), [sample + 1000 for sample in SAMPLES]
    built = build.fastest(tower, layer, samples)
    assert built.precision == "float32"
    assert cosines(built, layer, samples).min() > 0.9999
