"""SigLIP 2, base (Tschannen and others, 2025): SigLIP's network, whose patches also give parts."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from desktop_cbir.base.arrays import Floats
from desktop_cbir.base.parts import Bag
from desktop_cbir.descriptors import locating, parts
from desktop_cbir.descriptors.models import siglip
from desktop_cbir.descriptors.neural import lexicon
from desktop_cbir.descriptors.neural.towers import Weights
from desktop_cbir.descriptors.profile import (
    ChannelProfile,
    Download,
    Profile,
    Runtime,
    Sigmoid,
    TextProfile,
)
from desktop_cbir.records import Box

if TYPE_CHECKING:
    from PIL.Image import Image

    from desktop_cbir.descriptors.neural.graph import Graph

# The table of tokens is twice the size of the rest of the text tower, so it stays on disk.
_PIECES, _TABLE, _STEPS = "tokenizer.model", "tokens.npy", "token-steps.npy"
_PADDING = 0
# Parts answer best to a bare word.
_PROMPT = "{}"
# In these layers a patch attends to the thing that it shows. Later ones attend to the scene.
_LOCATING_LAYERS = 3, 5


def prepare(image: "Image") -> Floats:
    """Return a picture as the network takes it."""
    return siglip.prepare(image, "BILINEAR")


def tokens_of(folder: Path, phrase: str) -> list[int]:
    """Return 64 tokens. A longer phrase is cut off."""
    tokens = siglip.tokeniser(folder / _PIECES)(" ".join(phrase.lower().split()))
    return [*tokens[: siglip.TOKENS - 1], siglip.END, *[_PADDING] * siglip.TOKENS][: siglip.TOKENS]


def prepare_phrase(folder: Path, phrase: str) -> Floats:
    """Return the (1, 64, d) embeddings of a phrase's tokens."""
    table, steps = (np.load(folder / name, "r") for name in (_TABLE, _STEPS))
    tokens = tokens_of(folder, phrase)
    return np.asarray(table[tokens] * steps[tokens])[None]


def image_tower(graph: "Graph", weights: Weights) -> str:
    """Map (1, 196, 768) patches to (1, 197, 768): the whole picture's vector, then each patch's."""
    x = siglip.patch_tokens(graph, weights, _LOCATING_LAYERS)
    whole = siglip.pooled_head(graph, weights, x)
    return graph.op("Concat", whole, _each_alone(graph, weights, x), axis=1)


text_tower = siglip.text_layers


def _each_alone(graph: "Graph", weights: Weights, x: str) -> str:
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


def _build(source: Path, target: Path) -> tuple[str, str]:
    from desktop_cbir.descriptors.neural.build import build_image_tower, build_text_tower

    (target / _PIECES).write_bytes((source / _PIECES).read_bytes())
    _save_token_table(target, Weights(source)[siglip.TOKEN_TABLE])
    describe = build_text_tower(text_tower, prepare_phrase, source, target)
    lexicon.save(target, words := lexicon.everyday_words(), describe(words))
    phrases = [phrase for w in words if (phrase := lexicon.as_phrase(w, _PROMPT)) not in words]
    lexicon.save_phrases(target, phrases, describe(phrases))
    return build_image_tower(image_tower, prepare, source, target)


def _save_token_table(folder: Path, table: Floats) -> None:
    """Write a (tokens, d) table at a byte a value. The array is used up."""
    steps = np.maximum(table.max(1), -table.min(1)).clip(1e-12)[:, None] / 127
    table /= steps
    np.save(folder / _TABLE, np.rint(table, out=table).astype(np.int8))
    np.save(folder / _STEPS, steps)


def _describe(runtime: Runtime, image: "Image") -> list[Bag]:
    from desktop_cbir.descriptors.neural.runtime import run_image_tower

    vectors, *attention = run_image_tower(runtime, prepare(image))
    things, members = parts.grouped(vectors[1:], lexicon.load(runtime.folder).metric)
    return [Bag(vectors[:1]), Bag(things, locating.locate(members, np.mean(attention, 0), image))]


def _describe_box(runtime: Runtime, scene: "Image", box: Box) -> list[Bag]:
    from desktop_cbir.descriptors.neural.runtime import run_image_tower

    scene, box = parts.squared(scene, box)
    vectors = run_image_tower(runtime, prepare(scene))[0]
    return [Bag(vectors[:1]), Bag(parts.within(vectors[1:], box)[None])]


def _describe_phrases(folder: Path, phrases: Sequence[str]) -> Floats:
    from desktop_cbir.descriptors.neural.runtime import run_text_tower

    return run_text_tower(folder, [prepare_phrase(folder, phrase) for phrase in phrases])


PROFILE = Profile(
    name="siglip2",
    title="SigLIP 2: subjects, words and small things",
    channels=(
        ChannelProfile("whole", 768, text_weight=0.65),
        ChannelProfile("parts", 768, has_parts=True, text_weight=1),
    ),
    describe=_describe,
    describe_box=_describe_box,
    text=TextProfile(
        describe=_describe_phrases,
        prompt=_PROMPT,
        temperature=siglip.TEMPERATURE,
        search_chance=Sigmoid(slope=27.6, middle=0.224),
        tag_chance=Sigmoid(slope=0.7, middle=11.9),
    ),
    download=Download(
        repository="google/siglip2-base-patch16-224",
        revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
        files={
            _PIECES: "61a7b147390c64585d6c3543dd6fc636906c9af3865a5548f27f31aee1d4c8e2",
            "model.safetensors": "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
        },
        megabytes=1505,
        build=_build,
    ),
)
