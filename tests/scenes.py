"""Scenes with a small thing in a known place, made from the photos that scikit-image ships."""

from PIL import ImageOps

from desktop_cbir import Box
from desktop_cbir.media.samples import shipped_photos

_BACKGROUNDS = "china", "rocket", "flower", "brick"
_THINGS = {"cat": "chelsea", "cup": "coffee"}
_CORNERS = (0.72, 0.1), (0.08, 0.68), (0.7, 0.7), (0.1, 0.12)
_SIDE, _SHARE = 448, 0.21

# By file name: "cat 0.jpg" to "cup 3.jpg". "empty 0.jpg" to "empty 3.jpg" have no thing.
BOXES = {
    f"{thing} {number}.jpg": Box(x, y, x + _SHARE, y + _SHARE)
    for turn, thing in enumerate(_THINGS)
    for number, (x, y) in enumerate(_CORNERS[turn:] + _CORNERS[:turn])
}


def fill(folder):
    photos, small = shipped_photos(), round(_SIDE * _SHARE)
    for number, name in enumerate(_BACKGROUNDS):
        empty = ImageOps.fit(photos[name], (_SIDE, _SIDE))
        empty.save(folder / f"empty {number}.jpg", quality=92)
        for thing, source in _THINGS.items():
            scene, box = empty.copy(), BOXES[path := f"{thing} {number}.jpg"]
            corner = round(box.left * _SIDE), round(box.top * _SIDE)
            scene.paste(ImageOps.fit(photos[source], (small, small)), corner)
            scene.save(folder / path, quality=92)
    return folder


def is_on(box, path):
    """Return whether a box's centre lies on the thing in a scene."""
    thing, x, y = BOXES[path], (box.left + box.right) / 2, (box.top + box.bottom) / 2
    return thing.left < x < thing.right and thing.top < y < thing.bottom
