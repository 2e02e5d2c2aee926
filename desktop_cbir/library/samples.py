"""A folder of sample photos, for trying the program."""

from pathlib import Path

from desktop_cbir.media.samples import shipped_photos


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
