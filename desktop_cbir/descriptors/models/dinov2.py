"""DINOv2, small (Oquab and others, 2023). It sees subjects and their details, but no words."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from desktop_cbir.base.arrays import Floats
from desktop_cbir.base.parts import Bag
from desktop_cbir.descriptors.neural.towers import Block, Weights, encode, patches
from desktop_cbir.descriptors.profile import ChannelProfile, Download, Profile, Runtime

if TYPE_CHECKING:
    from PIL.Image import Image

    from desktop_cbir.descriptors.neural.graph import Affine, Graph

_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


def prepare(image: "Image") -> Floats:
    """Return a picture as the network takes it."""
    return patches(image, 14, "BICUBIC", lambda p: (p / 255 - _IMAGENET_MEAN) / _IMAGENET_DEVIATION)


def image_tower(graph: "Graph", weights: Weights) -> str:
    """Map (1, 256, 588) patches to 384 values: the class token plus the mean of the others."""
    positions = weights["embeddings.position_embeddings"]
    grid = positions[:, 1:].reshape(1, 37, 37, -1).transpose(0, 3, 1, 2)
    # ONNX's cubic resize is PyTorch's bicubic, which the model was published with; Pillow's is not.
    grid_name = graph.op("Resize", grid, "", "", [1, 384, 16, 16], mode="cubic")
    flat = graph.op("Transpose", graph.op("Reshape", grid_name, [1, 384, -1]), perm=[0, 2, 1])
    x = graph.exact_linear("input", weights.affine("embeddings.patch_embeddings.projection"))
    first = weights["embeddings.cls_token"] + positions[:, :1]
    x = graph.op("Concat", first, graph.op("Add", x, flat), axis=1)
    x = encode(graph, x, lambda depth: _block(weights, depth), tanh=False)
    x = graph.norm(x, weights.affine("layernorm"))
    around = graph.op("ReduceMean", graph.tokens(x, 1, 257), axes=[1])
    return graph.op("Add", graph.tokens(x, 0, 1), around)


def _block(weights: Weights, depth: int) -> Block:
    at = f"encoder.layer.{depth}"

    def scaled(name: str, scale: str) -> "Affine":
        (weight, bias), factor = weights.affine(f"{at}.{name}"), weights[f"{at}.{scale}.lambda1"]
        return weight * factor, bias * factor

    return Block(
        weights.affine(f"{at}.norm1"),
        weights.affine(*(f"{at}.attention.attention.{part}" for part in ("query", "key", "value"))),
        scaled("attention.output.dense", "layer_scale1"),
        weights.affine(f"{at}.norm2"),
        weights.affine(f"{at}.mlp.fc1"),
        scaled("mlp.fc2", "layer_scale2"),
    )


def _build(source: Path, target: Path) -> tuple[str, str]:
    from desktop_cbir.descriptors.neural.build import build_image_tower

    return build_image_tower(image_tower, prepare, source, target)


def _describe(runtime: Runtime, image: "Image") -> list[Bag]:
    from desktop_cbir.descriptors.neural.runtime import run_image_tower

    return [Bag(run_image_tower(runtime, prepare(image))[0])]


PROFILE = Profile(
    name="dinov2",
    title="DINOv2: subjects and look-alikes, no words",
    channels=(ChannelProfile("whole", 384),),
    describe=_describe,
    download=Download(
        repository="facebook/dinov2-small",
        revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
        files={
            "model.safetensors": "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
        },
        megabytes=88,
        build=_build,
    ),
    version=2,
)
