"""From the publisher's files to the fastest graphs that agree with float32 on this computer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL.Image import Image

from desktop_cbir.base.arrays import Floats, Ints
from desktop_cbir.base.files import write_whole
from desktop_cbir.descriptors.neural import runtime
from desktop_cbir.descriptors.neural.cards import Samples, best_provider
from desktop_cbir.descriptors.neural.graph import Graph, Ranges
from desktop_cbir.descriptors.neural.towers import Tower, Weights
from desktop_cbir.descriptors.profile import CPU
from desktop_cbir.media.samples import shipped_photos

# The variants of a build. Rename one whenever its vectors change.
INT8, FLOAT32 = "int8b", "float32"
MIN_MEAN_COSINE, MIN_COSINE = 0.99, 0.97
# A single patch is noisier than a whole picture, and a part averages several.
_MIN_PATCH_COSINE = 0.96
_PHRASES = (
    *("a photo of a dog", "a photo of snow", "sunset", "two children playing on a beach"),
    *("a red bicycle leaning against an old brick wall in the rain", "portrait", "bridge"),
    *("a photo of a cathedral", "bird in flight", "black and white street scene at night"),
    *("un chat sur le toit", "a photo of wedding cake", "mountains reflected in a lake", "food"),
    *("a photo of a tulip", "people at a market"),
)


@dataclass(frozen=True)
class Built:
    """A serialised graph, and its variant."""

    graph: bytes
    precision: str


def build_image_tower(
    tower: Tower, prepare: Callable[[Image], Floats], source: Path, target: Path
) -> tuple[str, str]:
    """Write the graph for pictures into `target`, and return its precision and its provider."""
    pictures = [prepare(photo) for photo in shipped_photos().values()]
    built, provider = fastest(tower, weights := Weights(source), pictures), CPU
    if runtime.cards():
        exact = Built(serialised(tower, weights, pictures), FLOAT32)
        provider = best_provider(exact.graph, pictures, on_processor=built.graph)
        built = built if provider == CPU else exact
    write_whole(target / "image.onnx", built.graph)
    return built.precision, provider


def build_text_tower(
    tower: Tower, prepare: Callable[[Path, str], Floats | Ints], source: Path, target: Path
) -> Callable[[Sequence[str]], Floats]:
    """Write the graph for phrases into `target`, and return a function that runs it."""
    samples = [prepare(target, phrase) for phrase in _PHRASES]
    write_whole(target / "text.onnx", fastest(tower, Weights(source), samples).graph)
    session = runtime.open_session(target / "text.onnx", threads=1)
    return lambda phrases: runtime.run(session, [prepare(target, phrase) for phrase in phrases])


def serialised(
    tower: Tower, weights: Weights, samples: Samples, ranges: Ranges | None = None
) -> bytes:
    """Return the graph of a tower for inputs like `samples`: int8 with `ranges`, else float32."""
    graph = Graph(ranges)
    return graph.serialise(tower(graph, weights), samples[0].dtype)


def fastest(tower: Tower, weights: Weights, samples: Samples) -> Built:
    """Return the graph for the processor: int8 if it passes the check, and else float32.

    Half of the samples set the int8 scales, and the other half check the result.
    """
    ranges, exact = _calibrate(tower, weights, samples[::2], checks := samples[1::2])
    if _agrees(graph := serialised(tower, weights, samples, ranges), checks, exact):
        return Built(graph, INT8)
    return Built(serialised(tower, weights, samples), FLOAT32)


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


def _agrees(graph: bytes, checks: Samples, exact: Floats) -> bool:
    session = runtime.open_session(graph)
    cosines = (np.stack([runtime.outputs(session, sample) for sample in checks]) * exact).sum(2)
    wholes, with_patches = cosines[:, 0], cosines.mean(1)
    close = wholes.mean() >= MIN_MEAN_COSINE and wholes.min() >= MIN_COSINE
    return bool(close and with_patches.mean() >= _MIN_PATCH_COSINE)
