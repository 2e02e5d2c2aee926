"""The networks, from the publishers' safetensors to ONNX graphs.

Each takes one picture or phrase at a time. Int8 takes its step size from the whole input, so in a
batch a photo's vector would depend on its neighbours.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import safe_open

from desktop_cbir.base.arrays import Floats
from desktop_cbir.descriptors.neural.graph import Affine, Graph

TOKEN_TABLE = "text_model.embeddings.token_embedding.weight"
_LAYERS = 12
# In these layers a patch attends to the thing that it shows. Later ones attend to the scene.
_LOCATING_LAYERS = 3, 5


class Weights:
    """A safetensors file, read tensor by tensor."""

    def __init__(self, path: Path) -> None:
        self._file = safe_open(path, "np")

    def __getitem__(self, name: str) -> Floats:
        return np.asarray(self._file.get_tensor(name))

    def affine(self, *names: str) -> Affine:
        """Return the (in, out) weights and the bias of a layer, or of several side by side."""
        weights = [self[f"{name}.weight"] for name in names]
        weights = [w.reshape(len(w), -1).T if w.ndim > 1 else w for w in weights]
        return np.hstack(weights), np.hstack([self[f"{name}.bias"] for name in names])


@dataclass(frozen=True)
class _Block:
    """One transformer layer."""

    first_norm: Affine
    attend: Affine
    mix: Affine
    second_norm: Affine
    widen: Affine
    narrow: Affine


def _encode(
    graph: Graph,
    x: str,
    block: Callable[[int], _Block],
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


def _siglip_block(weights: Weights, tower: str, depth: int) -> _Block:
    at = f"{tower}.encoder.layers.{depth}"
    return _Block(
        weights.affine(f"{at}.layer_norm1"),
        weights.affine(*(f"{at}.self_attn.{part}_proj" for part in "qkv")),
        weights.affine(f"{at}.self_attn.out_proj"),
        weights.affine(f"{at}.layer_norm2"),
        weights.affine(f"{at}.mlp.fc1"),
        weights.affine(f"{at}.mlp.fc2"),
    )


def siglip_image(graph: Graph, weights: Weights) -> str:
    """Map (1, 196, 768) patches to 768 values."""
    return _pooled(graph, weights, _siglip_tokens(graph, weights))


def siglip2_image(graph: Graph, weights: Weights) -> str:
    """Map (1, 196, 768) patches to (1, 197, 768): the whole picture's vector, then each patch's."""
    x = _siglip_tokens(graph, weights, _LOCATING_LAYERS)
    return graph.op("Concat", _pooled(graph, weights, x), _each_alone(graph, weights, x), axis=1)


def _siglip_tokens(graph: Graph, weights: Weights, watched: Sequence[int] = ()) -> str:
    x = graph.exact_linear("input", weights.affine("vision_model.embeddings.patch_embedding"))
    x = graph.op("Add", x, weights["vision_model.embeddings.position_embedding.weight"])
    return _encode(
        graph, x, lambda depth: _siglip_block(weights, "vision_model", depth), True, watched=watched
    )


def _each_alone(graph: Graph, weights: Weights, x: str) -> str:
    """Send each token through the pooling head as if it were the whole picture.

    Attention over one token returns that token's value, so the first two layers fold into one.
    """
    head = "vision_model.head"
    to_value = np.split(weights[f"{head}.attention.in_proj_weight"], 3)[2]
    value_bias = np.split(weights[f"{head}.attention.in_proj_bias"], 3)[2]
    mix, mix_bias = weights.affine(f"{head}.attention.out_proj")
    folded = to_value.T @ mix, value_bias @ mix + mix_bias
    x = graph.linear("head.mix", x, folded, weights.affine("vision_model.post_layernorm"))
    widen, norm = weights.affine(f"{head}.mlp.fc1"), weights.affine(f"{head}.layernorm")
    wide = graph.gelu(graph.linear("head.widen", x, widen, norm), True)
    return graph.op("Add", x, graph.linear("head.narrow", wide, weights.affine(f"{head}.mlp.fc2")))


def _pooled(graph: Graph, weights: Weights, x: str) -> str:
    x = graph.norm(x, weights.affine("vision_model.post_layernorm"))

    # The pooling head has one fixed query, so its keys fold into a (width, heads) matrix, and its
    # values need computing only for the 12 pooled tokens instead of all 196.
    head = "vision_model.head"
    to_query, to_key, to_value = weights[f"{head}.attention.in_proj_weight"].reshape(3, 12, 64, -1)
    query_bias, _, value_bias = weights[f"{head}.attention.in_proj_bias"].reshape(3, 12, 64)
    query = to_query @ weights[f"{head}.probe"].ravel() + query_bias
    logits = graph.op("MatMul", x, np.einsum("hc,hcw->wh", query, to_key) / 8)
    shares = graph.op("Softmax", graph.op("Transpose", logits, perm=[0, 2, 1]), axis=-1)
    pooled = graph.op("Reshape", graph.op("MatMul", shares, x), [12, 1, -1])
    values = graph.exact_linear(pooled, (to_value.transpose(0, 2, 1), value_bias[:, None]))
    x = graph.op("Reshape", values, [1, 1, -1])
    x = graph.exact_linear(x, weights.affine(f"{head}.attention.out_proj"))
    normal = graph.norm(x, weights.affine(f"{head}.layernorm"))
    wide = graph.gelu(graph.exact_linear(normal, weights.affine(f"{head}.mlp.fc1")), True)
    return graph.op("Add", x, graph.exact_linear(wide, weights.affine(f"{head}.mlp.fc2")))


def siglip_text(graph: Graph, weights: Weights) -> str:
    """Map (1, 64) tokens to 768 values."""
    return siglip2_text(graph, weights, graph.op("Gather", weights[TOKEN_TABLE], "input"))


def siglip2_text(graph: Graph, weights: Weights, x: str = "input") -> str:
    """Map the (1, 64, 768) rows of 64 tokens to 768 values.

    Its table of tokens is twice the size of the rest, so it stays on disk, outside the graph.
    """
    x = graph.op("Add", x, weights["text_model.embeddings.position_embedding.weight"])
    x = _encode(graph, x, lambda depth: _siglip_block(weights, "text_model", depth), True, only=63)
    x = graph.norm(x, weights.affine("text_model.final_layer_norm"))
    return graph.exact_linear(x, weights.affine("text_model.head"))


def _dinov2_block(weights: Weights, depth: int) -> _Block:
    at = f"encoder.layer.{depth}"

    def scaled(name: str, scale: str) -> Affine:
        (weight, bias), factor = weights.affine(f"{at}.{name}"), weights[f"{at}.{scale}.lambda1"]
        return weight * factor, bias * factor

    return _Block(
        weights.affine(f"{at}.norm1"),
        weights.affine(*(f"{at}.attention.attention.{part}" for part in ("query", "key", "value"))),
        scaled("attention.output.dense", "layer_scale1"),
        weights.affine(f"{at}.norm2"),
        weights.affine(f"{at}.mlp.fc1"),
        scaled("mlp.fc2", "layer_scale2"),
    )


def dinov2_image(graph: Graph, weights: Weights) -> str:
    """Map (1, 256, 588) patches to 384 values: the class token plus the mean of the others."""
    positions = weights["embeddings.position_embeddings"]
    grid = positions[:, 1:].reshape(1, 37, 37, -1).transpose(0, 3, 1, 2)
    # ONNX's cubic resize is PyTorch's bicubic, which the model was published with; Pillow's is not.
    grid_name = graph.op("Resize", grid, "", "", [1, 384, 16, 16], mode="cubic")
    flat = graph.op("Transpose", graph.op("Reshape", grid_name, [1, 384, -1]), perm=[0, 2, 1])
    x = graph.exact_linear("input", weights.affine("embeddings.patch_embeddings.projection"))
    first = weights["embeddings.cls_token"] + positions[:, :1]
    x = graph.op("Concat", first, graph.op("Add", x, flat), axis=1)
    x = _encode(graph, x, lambda depth: _dinov2_block(weights, depth), tanh=False)
    x = graph.norm(x, weights.affine("layernorm"))
    around = graph.op("ReduceMean", graph.tokens(x, 1, 257), axes=[1])
    return graph.op("Add", graph.tokens(x, 0, 1), around)


Tower = Callable[[Graph, Weights], str]
IMAGE_TOWERS: dict[str, Tower] = {
    "siglip": siglip_image,
    "siglip2": siglip2_image,
    "dinov2": dinov2_image,
}
TEXT_TOWERS: dict[str, Tower] = {"siglip": siglip_text, "siglip2": siglip2_text}
