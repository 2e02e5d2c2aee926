"""A small builder of ONNX transformers, in float32 or in smoothed int8."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from desktop_cbir.base.arrays import Floats

# For each linear layer, the lowest and highest value that each input channel took on samples.
Ranges = Mapping[str, tuple[Floats, Floats]]
Affine = tuple[Floats, Floats]

_FUSED = "com.microsoft"


def smoothing(low: Floats, high: Floats, weight: Floats) -> Floats:
    """Return the per-channel scale that moves from a layer's input to its (in, out) weights.

    This is SmoothQuant (Xiao and others, 2023): a few huge channels no longer set the step size
    for all the others. A channel that was quiet on the samples counts as the median one, because
    scaling it up would make it huge on the first picture that wakes it.
    """
    reach = np.maximum(np.abs(low), np.abs(high))
    reach = reach.clip(max(np.median(reach), 1e-3))
    scale: Floats = np.sqrt(reach / np.linalg.norm(weight, axis=1).clip(1e-5))
    return scale


def weight_steps(weight: Floats) -> Floats:
    """Return the int8 step for each column of (in, out) weights.

    Without VNNI, x86 adds each two neighbouring products in 16 bits, and the sum saturates. It
    cannot while the two weights add up to at most 128 steps.
    """
    peaks = np.maximum(np.abs(weight).max(0), np.abs(weight[::2] + weight[1::2]).max(0))
    steps: Floats = peaks.clip(1e-12) / 127
    return steps


class Graph:
    """Methods add nodes and return the name of the result. With `ranges`, layers are int8."""

    def __init__(self, ranges: Ranges | None = None) -> None:
        self._ranges = ranges
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self.probes: dict[str, str] = {}
        self.extra_outputs: list[str] = []

    def constant(self, value: Any) -> str:
        """Add an array. Floating-point values become float32."""
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        self._constants.append(numpy_helper.from_array(array, f"c{len(self._constants)}"))
        return str(self._constants[-1].name)

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add an operator. An input is an earlier result's name, or an array."""
        names = [item if isinstance(item, str) else self.constant(item) for item in inputs]
        result = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [result], **attributes))
        return result

    def norm(self, x: str, affine: Affine) -> str:
        """Add a layer normalisation."""
        return self.op("LayerNormalization", x, *affine, epsilon=1e-6)

    def exact_linear(self, x: str, layer: Affine) -> str:
        """Add a float32 layer with (in, out) weights."""
        return self.op("Add", self.op("MatMul", x, layer[0]), layer[1])

    def linear(self, name: str, x: str, layer: Affine, norm: Affine | None = None) -> str:
        """Add a layer that may be quantised, after the normalisation that feeds it, if any."""
        if self._ranges is None:
            self.probes[name] = self.norm(x, norm) if norm else x
            return self.exact_linear(self.probes[name], layer)
        (weight, bias), (low, high) = layer, self._ranges[name]
        # A normalisation can absorb both a shift and a scale at no cost.
        shift = (low + high) / 2 if norm else np.zeros_like(low)
        scale = smoothing(low - shift, high - shift, weight)
        if norm:
            x = self.norm(x, (norm[0] / scale, (norm[1] - shift) / scale))
        else:
            x = self.op("Mul", x, 1 / scale)
        scaled = weight * scale[:, None]
        step = weight_steps(scaled)
        rounded = np.rint(scaled / step).astype(np.int8)
        if not name.endswith("narrow"):
            bias = bias + shift @ weight
            return self.op("DynamicQuantizeMatMul", x, rounded, step, "", bias, domain=_FUSED)
        # After the activation a few tokens dwarf the rest, so each token gets a scale of its own.
        floor = np.abs(low / scale).max() + 1e-6
        peak = self.op("Max", self.op("ReduceMax", x, axes=[-1]), floor)
        x = self.op("Mul", x, self.op("Reciprocal", peak))
        product = self.op("DynamicQuantizeMatMul", x, rounded, step, domain=_FUSED)
        return self.op("Add", self.op("Mul", product, peak), bias)

    def attention(self, query: str, key: str, value: str, heads: int) -> str:
        """Add attention between (1, tokens, width) tensors."""
        return self.op("MultiHeadAttention", query, key, value, num_heads=heads, domain=_FUSED)

    def attention_shares(self, query: str, key: str, heads: int) -> str:
        """Add the (tokens, tokens) shares in which tokens attend, averaged over the heads."""
        query, key = (self.op("Reshape", x, [-1, heads, 64]) for x in (query, key))
        query = self.op("Transpose", self.op("Mul", query, 1 / 8), perm=[1, 0, 2])
        logits = self.op("MatMul", query, self.op("Transpose", key, perm=[1, 2, 0]))
        return self.op("ReduceMean", self.op("Softmax", logits, axis=-1), axes=[0], keepdims=0)

    def gelu(self, x: str, approximate: bool) -> str:
        """Add the activation, exact or by its tanh formula."""
        return self.op("FastGelu" if approximate else "Gelu", x, domain=_FUSED)

    def tokens(self, x: str, start: int, stop: int) -> str:
        """Keep a run of a (1, tokens, width) tensor's tokens."""
        return self.op("Slice", x, [start], [stop], [1])

    def split(self, x: str, count: int) -> list[str]:
        """Cut the last axis into equal parts."""
        names = [f"n{len(self._nodes)}.{part}" for part in range(count)]
        self._nodes.append(helper.make_node("Split", [x], names, axis=-1))
        return names

    def serialise(self, result: str, input_type: np.dtype[Any], probed: bool = False) -> bytes:
        """Return the model. Its input is "input". The extra outputs, or probes, follow its own."""
        kind = helper.np_dtype_to_tensor_dtype(input_type)
        outputs = [result, *(self.probes.values() if probed else self.extra_outputs)]
        graph = helper.make_graph(
            self._nodes,
            "descriptor",
            [helper.make_tensor_value_info("input", kind, None)],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
        while self._constants:  # One at a time, so that the weights are never held twice.
            model.graph.initializer.append(self._constants.pop())
        return bytes(model.SerializeToString())
