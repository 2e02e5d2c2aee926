"""The models that have been built on this computer. Each has a folder with a manifest."""

import json
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from desktop_cbir.base.files import write_whole
from desktop_cbir.base.locations import models_folder
from desktop_cbir.descriptors.profile import Profile, profile_of
from desktop_cbir.records import DESCRIPTORS

_MANIFEST = "manifest.json"


class Build(NamedTuple):
    """A built model. `provider` is ONNX Runtime's.

    Builds whose vectors differ have another `variant`: their precision, or a recogniser's hash.
    """

    folder: Path
    variant: str
    provider: str


def folder_of(profile: Profile) -> Path:
    """Return where a model lives once it is built."""
    return models_folder() / profile.key


def write_manifest(build: Build) -> None:
    """Note how a folder's model is to be run, and the size of each of its files."""
    sizes = {path.name: path.stat().st_size for path in build.folder.iterdir()}
    manifest = {"precision": build.variant, "provider": build.provider, "sizes": sizes}
    write_whole(build.folder / _MANIFEST, json.dumps(manifest).encode())


def find(profile: Profile) -> Build | None:
    """Return a model's build, if it has one whose files are whole."""
    folder = folder_of(profile)
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
        if any((folder / file).stat().st_size != size for file, size in manifest["sizes"].items()):
            return None
        return Build(folder, manifest["precision"], manifest["provider"])
    except (OSError, ValueError, KeyError):
        return None


def remove_old_builds() -> None:
    """Delete the models that an earlier version built, which this one cannot use."""
    for profile in map(profile_of, DESCRIPTORS):
        for folder in models_folder().glob(f"{profile.name}-*"):
            built = re.fullmatch(rf"{profile.name}-[0-9a-f]{{8}}-(\d+)", folder.name)
            if built and folder.name != profile.key and int(built[1]) <= profile.version:
                shutil.rmtree(folder, ignore_errors=True)
