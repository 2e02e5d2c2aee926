"""From the publisher's files to the fastest graphs that agree with float32 on this computer."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime
from PIL.Image import Image

from desktop_cbir.base.arrays import Floats, Ints
from desktop_cbir.base.files import write_whole
from desktop_cbir.descriptors.neural import runtime
from desktop_cbir.descriptors.neural.graph import Graph, Ranges
from desktop_cbir.descriptors.neural.towers import Tower, Weights
from desktop_cbir.descriptors.profile import CPU
from desktop_cbir.media.samples import shipped_photos

Samples = Sequence[Floats | Ints]

MIN_MEAN_COSINE, MIN_COSINE = 0.99, 0.97
# A single patch is noisier than a whole picture, and a part averages several.
_MIN_PATCH_COSINE = 0.96
# A timing is short and a card is shared with the screen, so it must win by this much.
_LEAST_GAIN, _TIMED_PICTURES = 1.2, 5
_ACCELERATORS = (
    *("CUDAExecutionProvider", "MIGraphXExecutionProvider"),
    *("DmlExecutionProvider", "CoreMLExecutionProvider"),
)
_PHRASES = (
    *("a photo of a dog", "a photo of snow", "sunset", "two children playing on a beach"),
    *("a red bicycle leaning against an old brick wall in the rain", "portrait", "bridge"),
    *("a photo of a cathedral", "bird in flight", "black and white street scene at night"),
    *("un chat sur le toit", "a photo of wedding cake", "mountains reflected in a lake", "food"),
    *("a photo of a tulip", "people at a market"),
)


@dataclass(frozen=True)
class Built:
    """A serialised graph, and how it is to be run."""

    graph: bytes
    precision: str
    provider: str


def build_image_tower(
    tower: Tower, prepare: Callable[[Image], Floats], source: Path, target: Path
) -> tuple[str, str]:
    """Write the graph for pictures into `target`, and return its precision and its provider."""
    pictures = [prepare(photo) for photo in shipped_photos().values()]
    offered = [name for name in _ACCELERATORS if name in onnxruntime.get_available_providers()]
    built = fastest(tower, Weights(source), pictures, offered)
    write_whole(target / "image.onnx", built.graph)
    return built.precision, built.provider


def build_text_tower(
    tower: Tower, prepare: Callable[[Path, str], Floats | Ints], source: Path, target: Path
) -> Callable[[Sequence[str]], Floats]:
    """Write the graph for phrases into `target`, and return a function that runs it."""
    samples = [prepare(target, phrase) for phrase in _PHRASES]
    write_whole(target / "text.onnx", fastest(tower, Weights(source), samples, []).graph)
    session = runtime.open_session(target / "text.onnx", threads=1)
    return lambda phrases: runtime.run(session, [prepare(target, phrase) for phrase in phrases])


def serialised(
    tower: Tower, weights: Weights, samples: Samples, ranges: Ranges | None = None
) -> bytes:
    """Return the graph of a tower for inputs like `samples`: int8 with `ranges`, else float32."""
    graph = Graph(ranges)
    return graph.serialise(tower(graph, weights), samples[0].dtype)


def fastest(tower: Tower, weights: Weights, samples: Samples, accelerators: Sequence[str]) -> Built:
    """Return int8 if it passes the check, else float32, unless an accelerator is clearly faster.

    Half of the samples set the int8 scales, and the other half check the result.
    """
    ranges, exact = _calibrate(tower, weights, samples[::2], checks := samples[1::2])
    best = Built(serialised(tower, weights, samples, ranges), "int8", CPU)
    if not _agrees(best.graph, CPU, checks, exact):
        best = Built(serialised(tower, weights, samples), "float32", CPU)
    graph = serialised(tower, weights, samples) if accelerators else b""
    cards = [Built(graph, "float32", p) for p in accelerators if _agrees(graph, p, checks, exact)]
    if cards:
        times = [seconds_per_picture(built, checks) for built in cards]
        if _LEAST_GAIN * min(times) < seconds_per_picture(best, checks):
            return cards[times.index(min(times))]
    return best


def seconds_per_picture(built: Built, samples: Samples) -> float:
    """Return the median of a few runs, with all cores, after one in which a driver warms up."""
    session, times = runtime.open_session(built.graph, built.provider), []
    for sample in samples[: 1 + _TIMED_PICTURES]:
        start = time.perf_counter()
        runtime.outputs(session, sample)
        times.append(time.perf_counter() - start)
    return float(np.median(times[1:]))


def _calibrate(
    tower: Tower, weights: Weights, samples: Samples, checks: Samples
) -> tuple[Ranges, Floats]:
    graph = Graph()
    session = runtime.open_session(
        graph.serialise(tower(graph, weights), samples[0].dtype, probed=True)
    )
    ranges: dict[str, tuple[Floats, Floats]] = {}
    for sample in samples:
        for name, seen in zip(graph.probes, session.run(None, {"input": sample})[1:], strict=True):
            low, high = ranges.get(name, (np.inf, -np.inf))
            ranges[name] = np.minimum(low, seen.min((0, 1))), np.maximum(high, seen.max((0, 1)))
    return ranges, np.stack([runtime.outputs(session, sample) for sample in checks])


def _agrees(graph: bytes, provider: str, checks: Samples, exact: Floats) -> bool:
    with suppress(Exception):  # A provider without its driver fails in ways of its own.
        session = runtime.open_session(graph, provider)
        cosines = (np.stack([runtime.outputs(session, sample) for sample in checks]) * exact).sum(2)
        wholes, with_patches = cosines[:, 0], cosines.mean(1)
        close = wholes.mean() >= MIN_MEAN_COSINE and wholes.min() >= MIN_COSINE
        close = close and with_patches.mean() >= _MIN_PATCH_COSINE
        return bool(close) and provider in session.get_providers()
    return False
