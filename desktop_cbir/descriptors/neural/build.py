"""From the publisher's files to the fastest graphs that agree with float32 on this computer."""

import json
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime

from desktop_cbir.base.arrays import Floats, Ints
from desktop_cbir.base.files import write_whole
from desktop_cbir.descriptors.neural import inputs, lexicon, runtime, towers
from desktop_cbir.descriptors.neural.graph import Graph, Ranges
from desktop_cbir.descriptors.neural.models import CPU, MANIFEST, Model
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


def build(model: Model, source: Path, target: Path) -> None:
    """Write the graphs and their manifest into the empty folder `target`."""
    weights = towers.Weights(source / "model.safetensors")
    if model.has_text:
        _build_text(model, weights, source, target)
    pictures = [inputs.patches(model.name, photo) for photo in shipped_photos().values()]
    offered = [name for name in _ACCELERATORS if name in onnxruntime.get_available_providers()]
    image = fastest(towers.IMAGE_TOWERS[model.name], weights, pictures, offered)
    write_whole(target / "image.onnx", image.graph)
    sizes = {path.name: path.stat().st_size for path in target.iterdir()}
    manifest = {"precision": image.precision, "provider": image.provider, "sizes": sizes}
    write_whole(target / MANIFEST, json.dumps(manifest).encode())


def _build_text(model: Model, weights: towers.Weights, source: Path, target: Path) -> None:
    for name in model.files.keys() - {"model.safetensors"}:
        shutil.copyfile(source / name, target / name)
    if (tower := towers.TEXT_TOWERS[model.name]) is towers.siglip2_text:
        inputs.save_token_table(target, weights[towers.TOKEN_TABLE])
    read = inputs.PHRASE_READERS[model.name](target)
    write_whole(target / "text.onnx", fastest(tower, weights, list(map(read, _PHRASES)), []).graph)
    session, words = runtime.open_session(target / "text.onnx", threads=1), lexicon.everyday_words()
    phrases = [lexicon.as_phrase(word, model.has_parts) for word in words]
    if model.has_parts:
        lexicon.save(target, words, runtime.run(session, list(map(read, words))))
        phrases = [phrase for phrase in phrases if phrase not in words]
    lexicon.save_phrases(target, phrases, runtime.run(session, list(map(read, phrases))))


def serialised(tower: towers.Tower, weights: towers.Weights, ranges: Ranges | None = None) -> bytes:
    """Return a tower's graph: int8 with `ranges`, else float32."""
    graph = Graph(ranges)
    return graph.serialise(tower(graph, weights), integers=tower is towers.siglip_text)


def fastest(
    tower: towers.Tower, weights: towers.Weights, samples: Samples, accelerators: Sequence[str]
) -> Built:
    """Return int8 if it passes the check, else float32, unless an accelerator is clearly faster.

    Half of the samples set the int8 scales, and the other half check the result.
    """
    ranges, exact = _calibrate(tower, weights, samples[::2], checks := samples[1::2])
    best = Built(serialised(tower, weights, ranges), "int8", CPU)
    if not _agrees(best.graph, CPU, checks, exact):
        best = Built(serialised(tower, weights), "float32", CPU)
    graph = serialised(tower, weights) if accelerators else b""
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
    tower: towers.Tower, weights: towers.Weights, samples: Samples, checks: Samples
) -> tuple[Ranges, Floats]:
    graph = Graph()
    is_text = tower is towers.siglip_text
    session = runtime.open_session(graph.serialise(tower(graph, weights), is_text, probed=True))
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
