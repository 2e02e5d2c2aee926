"""The photos that scikit-image and scikit-learn ship, for the sample folder and model checks."""

from PIL import Image

from desktop_cbir.base.locations import package_folder

_SKIMAGE = (
    *("astronaut.png", "chelsea.png", "coffee.png", "rocket.jpg", "motorcycle_left.png"),
    *("camera.png", "hubble_deep_field.jpg", "coins.png", "brick.png", "grass.png"),
    *("gravel.png", "moon.png"),
)


def shipped_photos() -> dict[str, Image.Image]:
    """Return the photos by name. The files are opened directly, so nothing is downloaded."""
    paths = [package_folder("skimage") / "data" / name for name in _SKIMAGE]
    paths += sorted((package_folder("sklearn") / "datasets" / "images").glob("*.jpg"))
    return {path.stem: Image.open(path).convert("RGB") for path in paths if path.exists()}
