"""SigLIP, base (Zhai and others, 2023). It sees subjects and reads words, but has no parts."""

import string
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from desktop_cbir.base.arrays import Floats, Ints
from desktop_cbir.base.parts import Bag
from desktop_cbir.descriptors.neural import lexicon
from desktop_cbir.descriptors.neural.towers import Block, Weights, encode, patches
from desktop_cbir.descriptors.profile import (
    ChannelProfile,
    Download,
    Profile,
    Runtime,
    Sigmoid,
    TextProfile,
)

if TYPE_CHECKING:
    from PIL.Image import Image

    from desktop_cbir.descriptors.neural.graph import Graph

TOKEN_TABLE = "text_model.embeddings.token_embedding.weight"
TOKENS, END = 64, 1
TEMPERATURE = 117.3
_PIECES, _PROMPT = "spiece.model", "a photo of {}"
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def prepare(image: "Image", resampling: str = "BICUBIC") -> Floats:
    """Return a picture as the network takes it."""
    return patches(image, 16, resampling, lambda pixels: pixels / 127.5 - 1)


@cache
def tokeniser(file: Path) -> Callable[[str], Any]:
    """Return the function that cuts a phrase into tokens."""
    from sentencepiece import SentencePieceProcessor

    split: Callable[[str], Any] = SentencePieceProcessor(model_proto=file.read_bytes()).encode
    return split


def prepare_phrase(folder: Path, phrase: str) -> Ints:
    """Return (1, 64) tokens. A longer phrase is cut off."""
    plain = " ".join(phrase.lower().translate(_NO_PUNCTUATION).split())
    tokens = tokeniser(folder / _PIECES)(plain)[: TOKENS - 1]
    return np.array([tokens + [END] * (TOKENS - len(tokens))], np.int64)


def image_tower(graph: "Graph", weights: Weights) -> str:
    """Map (1, 196, 768) patches to 768 values."""
    return pooled_head(graph, weights, patch_tokens(graph, weights))


def text_tower(graph: "Graph", weights: Weights) -> str:
    """Map (1, 64) tokens to 768 values."""
    return text_layers(graph, weights, graph.op("Gather", weights[TOKEN_TABLE], "input"))


def text_layers(graph: "Graph", weights: Weights, x: str = "input") -> str:
    """Map the (1, 64, 768) embeddings of 64 tokens to 768 values."""
    x = graph.op("Add", x, weights["text_model.embeddings.position_embedding.weight"])
    x = encode(graph, x, lambda depth: _block(weights, "text_model", depth), True, only=63)
    x = graph.norm(x, weights.affine("text_model.final_layer_norm"))
    return graph.exact_linear(x, weights.affine("text_model.head"))


def patch_tokens(graph: "Graph", weights: Weights, watched: Sequence[int] = ()) -> str:
    """Add the layers that map a picture's patches to their tokens."""
    x = graph.exact_linear("input", weights.affine("vision_model.embeddings.patch_embedding"))
    x = graph.op("Add", x, weights["vision_model.embeddings.position_embedding.weight"])
    return encode(
        graph, x, lambda depth: _block(weights, "vision_model", depth), True, watched=watched
    )


def pooled_head(graph: "Graph", weights: Weights, x: str) -> str:
    """Add the head that pools the tokens into the whole picture's vector."""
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


def _block(weights: Weights, tower: str, depth: int) -> Block:
    at = f"{tower}.encoder.layers.{depth}"
    return Block(
        weights.affine(f"{at}.layer_norm1"),
        weights.affine(*(f"{at}.self_attn.{part}_proj" for part in "qkv")),
        weights.affine(f"{at}.self_attn.out_proj"),
        weights.affine(f"{at}.layer_norm2"),
        weights.affine(f"{at}.mlp.fc1"),
        weights.affine(f"{at}.mlp.fc2"),
    )


def _build(source: Path, target: Path) -> tuple[str, str]:
    from desktop_cbir.descriptors.neural.build import build_image_tower, build_text_tower

    (target / _PIECES).write_bytes((source / _PIECES).read_bytes())
    describe = build_text_tower(text_tower, prepare_phrase, source, target)
    phrases = [lexicon.as_phrase(word, _PROMPT) for word in lexicon.everyday_words()]
    lexicon.save_phrases(target, phrases, describe(phrases))
    return build_image_tower(image_tower, prepare, source, target)


def _describe(runtime: Runtime, image: "Image") -> list[Bag]:
    from desktop_cbir.descriptors.neural.runtime import run_image_tower

    return [Bag(run_image_tower(runtime, prepare(image))[0])]


def _describe_phrases(folder: Path, phrases: Sequence[str]) -> Floats:
    from desktop_cbir.descriptors.neural.runtime import run_text_tower

    return run_text_tower(folder, [prepare_phrase(folder, phrase) for phrase in phrases])


PROFILE = Profile(
    name="siglip",
    title="SigLIP: subjects and words",
    channels=(ChannelProfile("whole", 768, text_weight=1),),
    describe=_describe,
    text=TextProfile(
        describe=_describe_phrases,
        prompt=_PROMPT,
        temperature=TEMPERATURE,
        search_chance=Sigmoid(slope=33.9, middle=0.068),
        tag_chance=Sigmoid(slope=0.5, middle=12.8),
    ),
    download=Download(
        repository="google/siglip-base-patch16-224",
        revision="7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
        files={
            _PIECES: "1e5036bed065526c3c212dfbe288752391797c4bb1a284aa18c9a0b23fcaf8ec",
            "model.safetensors": "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
        },
        megabytes=814,
        build=_build,
    ),
)
