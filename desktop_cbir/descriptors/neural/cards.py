"""Choosing a graphics card for a model. It must agree with the processor, and be faster."""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from desktop_cbir.base.arrays import Floats, Ints, unit
from desktop_cbir.base.processes import Pool
from desktop_cbir.descriptors.neural import runtime
from desktop_cbir.descriptors.profile import CPU

Samples = Sequence[Floats | Ints]

# A timing is short and a card is shared with the screen, so it must win by this much.
_LEAST_GAIN, _TIMED, _LEAST_COSINE = 1.2, 5, 0.99


class Trial(NamedTuple):
    """A graph's outputs for each sample, end to end, and the median seconds that one took."""

    outputs: Floats
    seconds: float


def best_provider(graph: bytes, samples: Samples, on_processor: bytes | None = None) -> str:
    """Return where to run a float32 graph. The processor may run another graph in its place."""
    if not (cards := runtime.cards()):
        return CPU
    samples = samples[: 1 + _TIMED]
    exact = trial((graph, CPU, samples))
    rival = trial((on_processor, CPU, samples)) if on_processor else exact
    times = {CPU: rival.seconds / _LEAST_GAIN}
    for card in cards:
        with Pool(1) as pool:  # A faulty driver can crash or hang its process.
            [(_, tried)] = pool.map(trial, [(graph, card, samples)])
        if isinstance(tried, Trial) and agrees(tried, exact):
            times[card] = tried.seconds
    return min(times, key=times.__getitem__)


def agrees(tried: Trial, exact: Trial) -> bool:
    """Return whether a trial gave the outputs of an exact one."""
    return bool((unit(tried.outputs) * unit(exact.outputs)).sum(1).min() >= _LEAST_COSINE)


def trial(job: tuple[bytes, str, Samples]) -> Trial:
    """Run a graph with a provider and all cores. Its first run, a driver's warm-up, is untimed."""
    graph, provider, samples = job
    session, outputs, times = runtime.open_session(graph, provider), [], []
    for sample in samples:
        start = time.perf_counter()
        found = session.run(None, {session.get_inputs()[0].name: sample})
        times.append(time.perf_counter() - start)
        outputs.append(np.concatenate([each.ravel() for each in found]))
    has_started = provider in session.get_providers()
    return Trial(np.stack(outputs), float(np.median(times[1:])) if has_started else math.inf)
