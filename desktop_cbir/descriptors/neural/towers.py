"""What the models' vision transformers have in common, from safetensors to ONNX graphs.

A tower takes one picture or phrase at a time. Int8 takes its step size from the whole input, so in
a batch a photo's vector would depend on its neighbours.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from desktop_cbir.base.arrays import Floats

if TYPE_CHECKING:
    from PIL.Image import Image

    from desktop_cbir.descriptors.neural.graph import Affine, Graph

# It adds a network to a graph, and returns the name of its result.
Tower = Callable[["Graph", "Weights"], str]

_LAYERS, _SIDE = 12, 224


def patches(
    image: "Image", side: int, resampling: str, normalise: Callable[[Floats], Floats]
) -> Floats:
    """Return the whole of an RGB picture, squashed to a square, as (1, patches, their values)."""
    from PIL.Image import Resampling

    pixels = normalise(np.asarray(image.resize((_SIDE, _SIDE), Resampling[resampling]), np.float32))
    count = _SIDE // side
    cut: Floats = pixels.reshape(count, side, count, side, 3).transpose(0, 2, 4, 1, 3)
    return cut.reshape(1, count * count, -1)


class Weights:
    """A folder's safetensors file, read tensor by tensor."""

    def __init__(self, folder: Path) -> None:
        from safetensors import safe_open

        self._file = safe_open(folder / "model.safetensors", "np")

    def __getitem__(self, name: str) -> Floats:
        return np.asarray(self._file.get_tensor(name))

    def affine(self, *names: str) -> "Affine":
        """Return the (in, out) weights and the bias of a layer, or of several side by side."""
        weights = [self[f"{name}.weight"] for name in names]
        weights = [w.reshape(len(w), -1).T if w.ndim > 1 else w for w in weights]
        return np.hstack(weights), np.hstack([self[f"{name}.bias"] for name in names])


@dataclass(frozen=True)
class Block:
    """One transformer layer."""

    first_norm: "Affine"
    attend: "Affine"
    mix: "Affine"
    second_norm: "Affine"
    widen: "Affine"
    narrow: "Affine"


def encode(
    graph: "Graph",
    x: str,
    block: Callable[[int], Block],
    tanh: bool,
    only: int | None = None,
    watched: Sequence[int] = (),
) -> str:
    """Add all the layers. If `only` one token is read at the end, the last layer skips the rest.

    The attention of each `watched` layer becomes an extra output.
    """
    for depth in range(_LAYERS):
        layer = block(depth)
        heads = len(layer.first_norm[0]) // 64
        attended = graph.linear(f"{depth}.attend", x, layer.attend, layer.first_norm)
        query, key, value = graph.split(attended, 3)
        if only is not None and depth == _LAYERS - 1:
            x, query = (graph.tokens(tensor, only, only + 1) for tensor in (x, query))
        if depth in watched:
            graph.extra_outputs.append(graph.attention_shares(query, key, heads))
        context = graph.attention(query, key, value, heads)
        x = graph.op("Add", x, graph.linear(f"{depth}.mix", context, layer.mix))
        wide = graph.gelu(graph.linear(f"{depth}.widen", x, layer.widen, layer.second_norm), tanh)
        x = graph.op("Add", x, graph.linear(f"{depth}.narrow", wide, layer.narrow))
    return x
