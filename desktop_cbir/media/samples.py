"""The photos that scikit-image and scikit-learn ship, for the sample folder and model checks."""

from pathlib import Path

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


def make_sample_folder(folder: Path) -> Path:
    """Fill a folder with several views of each shipped photo, so that searches find some."""
    folder.mkdir(parents=True, exist_ok=True)
    views = [(0, 0, 1, 1), (0, 0, 0.8, 0.7), (0.2, 0, 1, 0.7), (0, 0.3, 0.8, 1), (0.2, 0.3, 1, 1)]
    views += [(0.15, 0.1, 0.85, 0.75), (0.25, 0.1, 0.75, 0.9), (0.1, 0.25, 0.9, 0.8)]
    photos = list(shipped_photos().values())
    for view, (left, top, right, bottom) in enumerate(views):
        for number, photo in enumerate(photos, view * len(photos) + 1):
            if not (path := folder / f"sample-{number:03}.jpg").exists():
                width, height = photo.size
                box = left * width, top * height, right * width, bottom * height
                photo.crop(box).save(path, quality=90)
    return folder
