"""Where the program keeps things. The environment is read at each call."""

import os
from importlib.util import find_spec
from pathlib import Path

import platformdirs

_NAME = "desktop-cbir"


def data_folder() -> Path:
    """Return the folder of the user's work: the catalogue, its backups and the settings."""
    if home := os.environ.get("DESKTOP_CBIR_HOME"):
        return Path(home).expanduser().absolute()
    return platformdirs.user_data_path(_NAME, appauthor=False)


def cache_folder() -> Path:
    """Return the folder of what can be rebuilt: thumbnails, vectors and regions."""
    if os.environ.get("DESKTOP_CBIR_HOME"):
        return data_folder() / "cache"
    return platformdirs.user_cache_path(_NAME, appauthor=False) / "cache"


def models_folder() -> Path:
    """Return the folder of the neural models, which every catalogue of this user shares."""
    if folder := os.environ.get("DESKTOP_CBIR_MODELS"):
        return Path(folder).expanduser().absolute()
    return platformdirs.user_cache_path(_NAME, appauthor=False) / "models"


def resource(name: str) -> Path:
    """Return a shipped file. A wheel has them inside the package, a checkout beside it."""
    package = Path(__file__).parents[1]
    inside = package / "resources"
    return (inside if inside.is_dir() else package.parent / "resources") / name


def package_folder(package: str) -> Path:
    """Return where a dependency's data lies, without running its code."""
    spec = find_spec(package)
    assert spec and spec.submodule_search_locations, f"{package} is a declared dependency"
    return Path(next(iter(spec.submodule_search_locations)))
