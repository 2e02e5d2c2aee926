"""The neural descriptors against `transformers`: agreement on 50 photos and 50 phrases."""

import tempfile
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import snapshot_download
from PIL import Image
from transformers import AutoModel, AutoTokenizer

from desktop_cbir.base.arrays import unit
from desktop_cbir.descriptors.install import install
from desktop_cbir.descriptors.models import dinov2, siglip, siglip2
from desktop_cbir.descriptors.neural import build, runtime, towers
from tests.benchmarks.measuring import DATA, Figure

MODELS = {"siglip2": siglip2, "siglip": siglip, "dinov2": dinov2}
SUBJECTS = ["heron", "Red tram", "old man", "waterfall", "lighthouse"]
SUBJECTS += ["wedding", "tiger", "café table", "glacier", "child's kite"]
FRAMES = ["{}", "a photo of {}", "{} at dusk, in fog!", "close-up of a {}", "two people and a {}"]


def published(name):
    """Return the publisher's folder, and its model and picture preparation in `transformers`."""
    import transformers

    profile = MODELS[name].PROFILE
    model, has_text = profile.download, bool(profile.text)
    folder = Path(tempfile.gettempdir(), "desktop-cbir-published", name)
    files = ["config.json", "preprocessor_config.json", *model.files]
    files += ["tokenizer_config.json", "special_tokens_map.json"] * has_text
    files += ["tokenizer.json"] * profile.has_parts
    snapshot_download(
        model.repository, revision=model.revision, allow_patterns=files, local_dir=folder
    )
    kind = "SiglipImageProcessor" if has_text else "BitImageProcessor"
    kind = getattr(transformers, kind + "Pil", None) or getattr(transformers, kind)
    whole = {} if has_text else {"size": {"height": 224, "width": 224}, "do_center_crop": False}
    return folder, AutoModel.from_pretrained(folder).eval(), kind.from_pretrained(folder, **whole)


@torch.inference_mode()
def reference_vectors(network, processor, images):
    pixels = processor(images=images, return_tensors="pt")
    if hasattr(network, "vision_model"):
        return unit(network.vision_model(**pixels).pooler_output.numpy())
    output = network(**pixels)
    return unit((output.pooler_output + output.last_hidden_state[:, 1:].mean(1)).numpy())


@torch.inference_mode()
def reference_patches(network, processor, image):
    """Return each patch's token after the pooling head, as if it were the whole picture."""
    tokens = network.vision_model(**processor(images=[image], return_tensors="pt"))
    return unit(network.vision_model.head(tokens.last_hidden_state.transpose(0, 1)).numpy())


def patch_agreement(folder, built, samples, expected):
    exact = build.serialised(siglip2.image_tower, towers.Weights(folder), samples)
    exact, built = (
        (np.stack([runtime.outputs(session, sample)[1:] for sample in samples]) * expected).sum(2)
        for session in map(runtime.open_session, (exact, built))
    )
    yield Figure("siglip2 patches, float32: lowest cosine", float(exact.min()), at_least=0.999)
    yield Figure("siglip2 patches, as built: mean cosine", float(built.mean()))


def agreement(label, tower, folder, built, samples, expected, unrounded=None):
    exact = build.serialised(tower, towers.Weights(folder), samples)
    cosines = [
        (runtime.run(runtime.open_session(graph), given) * expected).sum(1)
        for graph, given in ((exact, unrounded or samples), (built, samples))
    ]
    yield Figure(f"{label}, float32: lowest cosine", float(np.min(cosines[0])), at_least=0.9999)
    kind = "int8" if built.stat().st_size < len(exact) / 1.5 else "int8 failed its check"
    yield Figure(f"{label}, {kind}: mean cosine", float(np.mean(cosines[1])), at_least=0.99)


def run():
    paths = sorted((DATA / "corel10k").glob("*/*.jpg"))[::200]
    images = [Image.open(path).convert("RGB") for path in paths]
    for name, module in MODELS.items():
        (folder, network, processor), ours = published(name), install(name).build
        samples = [module.prepare(image) for image in images]
        expected = reference_vectors(network, processor, images)
        tower, built = module.image_tower, ours.folder / "image.onnx"
        yield from agreement(f"{name} photos", tower, folder, built, samples, expected)
        if module.PROFILE.has_parts:
            expected = np.stack([reference_patches(network, processor, each) for each in images])
            yield from patch_agreement(folder, built, samples, expected)
        if module.PROFILE.text:
            phrases = [frame.format(subject) for frame in FRAMES for subject in SUBJECTS]
            tokeniser = AutoTokenizer.from_pretrained(folder)
            lower = [phrase.lower() for phrase in phrases]  # SigLIP 2 was trained on lower case.
            tokens = tokeniser(lower, padding="max_length", max_length=64, return_tensors="pt")
            with torch.inference_mode():
                expected = unit(network.text_model(tokens.input_ids).pooler_output.numpy())
            samples = [module.prepare_phrase(ours.folder, phrase) for phrase in phrases]
            tower, built = module.text_tower, ours.folder / "text.onnx"
            rows = None
            if module.PROFILE.has_parts:  # Its table of tokens is rounded outside the graph.
                table = towers.Weights(folder)[siglip.TOKEN_TABLE]
                rows = [table[siglip2.tokens_of(ours.folder, each)][None] for each in phrases]
            yield from agreement(f"{name} phrases", tower, folder, built, samples, expected, rows)
