"""The published models, and which of them are installed."""

import json
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from desktop_cbir.base.locations import models_folder

MANIFEST = "manifest.json"
CPU = "CPUExecutionProvider"


@dataclass(frozen=True)
class Model:
    """A publisher's weights at one revision. `files` maps names to their SHA-256."""

    name: str
    repository: str
    revision: str
    files: dict[str, str]
    megabytes: int
    has_text: bool
    has_parts: bool = False
    # Raise this with any change to its graphs or its pictures' preparation: it renames the vectors.
    build: int = 1

    @property
    def folder(self) -> Path:
        """Return where the built model lives."""
        return models_folder() / f"{self.name}-{self.revision[:8]}-{self.build}"


MODELS = {
    "siglip2": Model(
        "siglip2",
        "google/siglip2-base-patch16-224",
        "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
        {
            "tokenizer.model": "61a7b147390c64585d6c3543dd6fc636906c9af3865a5548f27f31aee1d4c8e2",
            "model.safetensors": "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
        },
        megabytes=1505,
        has_text=True,
        has_parts=True,
    ),
    "siglip": Model(
        "siglip",
        "google/siglip-base-patch16-224",
        "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
        {
            "spiece.model": "1e5036bed065526c3c212dfbe288752391797c4bb1a284aa18c9a0b23fcaf8ec",
            "model.safetensors": "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
        },
        megabytes=814,
        has_text=True,
    ),
    "dinov2": Model(
        "dinov2",
        "facebook/dinov2-small",
        "ed25f3a31f01632728cabb09d1542f84ab7b0056",
        {"model.safetensors": "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"},
        megabytes=88,
        has_text=False,
        build=2,
    ),
}


@dataclass(frozen=True)
class Installed:
    """A model that was built on this computer. `precision` is "int8" or "float32"."""

    name: str
    folder: Path
    precision: str
    provider: str

    @property
    def key(self) -> str:
        """Return the name under which its vectors are stored."""
        return f"{self.folder.name}-{self.precision}"


def installed(name: str) -> Installed | None:
    """Return the model if it is built and its files are whole."""
    folder = MODELS[name].folder
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if any((folder / file).stat().st_size != size for file, size in manifest["sizes"].items()):
            return None
        return Installed(name, folder, manifest["precision"], manifest["provider"])
    except (OSError, ValueError, KeyError):
        return None


def remove_old_builds() -> None:
    """Delete the models that an earlier version built, which this one cannot use."""
    for model in MODELS.values():
        for folder in models_folder().glob(f"{model.name}-*"):
            built = re.fullmatch(rf"{model.name}-[0-9a-f]{{8}}-(\d+)", folder.name)
            if built and folder != model.folder and int(built[1]) <= model.build:
                shutil.rmtree(folder, ignore_errors=True)
