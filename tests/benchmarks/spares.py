"""Copies and edits of the `objects` photos: which are listed as spares, and can be trashed."""

import io
import os
import random
import shutil
from contextlib import contextmanager, suppress
from unittest.mock import patch

from PIL import Image, ImageEnhance, ImageFilter

from desktop_cbir import InputError, Library
from desktop_cbir.media import jpeg
from tests.benchmarks.measuring import DATA, SCRATCH, Figure, seconds, use_home
from tests.workers import in_this_process

# The comparison's tolerances were chosen on these, which are therefore left out.
_TUNED_ON = slice(300, 380)
_PATCH = 24


def _sources():
    paths = sorted((DATA / "objects").glob("*.jpg"))
    del paths[_TUNED_ON]
    return paths


def _with_date(content, number):
    taken = f"2020:01:01 10:{number // 60:02}:{number % 60:02}"
    return jpeg.with_exif_fields(content, {"Exif.Photo.DateTimeOriginal": taken})


def _saving(change, quality=85):
    """Return what saves a changed photo with the original's metadata, as an editor would."""

    def save(original, path, source):
        image = Image.open(original)
        change(image.convert("RGB")).save(path, quality=quality, exif=image.getexif())

    return save


def _retouched(heal):
    """Return what changes one small square, at a random place."""
    dice = random.Random(0)

    def retouch(image):
        left, top = (dice.randrange(side - 2 * _PATCH) for side in image.size)
        square = image.crop((left, top, left + _PATCH, top + _PATCH))
        if heal:
            image.paste(square.filter(ImageFilter.GaussianBlur(3)), (left, top))
        else:
            image.paste(square, (left + _PATCH, top + _PATCH))
        return image

    return retouch


def _exposed(stops):
    return lambda image: image.point(
        lambda v: 255 * min(2**stops * (v / 255) ** 2.2, 1) ** (1 / 2.2)
    )


COPIES = {
    "the same bytes": lambda original, path, _: shutil.copyfile(original, path),
    "quality 70": _saving(lambda image: image, 70),
    "half the size": _saving(lambda i: i.resize((i.width // 2, i.height // 2), Image.LANCZOS)),
    "stripped of metadata": lambda _, path, source: shutil.copyfile(source, path),
}
EDITS = {
    "black and white": _saving(lambda image: image.convert("L")),
    "darkened by 5%": _saving(lambda image: ImageEnhance.Brightness(image).enhance(0.95)),
    "a cloned square": _saving(_retouched(heal=False)),
    "a softened square": _saving(_retouched(heal=True)),
    "a bracket, a third of a stop up": _saving(_exposed(1 / 3)),
    "a bracket, 1 stop down": _saving(_exposed(-1)),
}


@contextmanager
def _library(kinds):
    """Yield a library of the originals, with a subfolder for each kind of change."""
    for old in (folder := SCRATCH / "spares"), use_home("spares-home"):
        shutil.rmtree(old, ignore_errors=True)
    for number, source in enumerate(_sources()):
        for kind in "original", *kinds:
            (folder / kind).mkdir(parents=True, exist_ok=True)
        original = folder / f"original/{number}.jpg"
        original.write_bytes(_with_date(source.read_bytes(), number))
        os.utime(original, (10**9,) * 2)
        for kind, save in kinds.items():
            save(original, folder / f"{kind}/{number}.jpg", source)
    with Library.open(folder, "classic") as library:
        library.index()
        yield library, folder


def _can_be_trashed(library, keep, other):
    """Ask for it, of a trash that gives up at the last moment."""
    with patch("send2trash.send2trash", side_effect=EOFError), suppress(InputError):
        try:
            library.trash_duplicates(keep, other)
        except EOFError:
            return True
    return False


def copies():
    count, groups = len(_sources()), []
    with _library(COPIES) as (library, _):
        took = seconds(lambda: groups.extend(library.duplicate_groups()), 1)
        again = seconds(library.duplicate_groups, 1)
        with in_this_process():
            refused = sum(not _can_be_trashed(library, g.paths[0], g.paths[1:]) for g in groups)
    keeper = {path: group.paths[0] for group in groups for path in group.paths}
    for kind in COPIES:
        right = (keeper.get(f"{kind}/{n}.jpg") == f"original/{n}.jpg" for n in range(count))
        yield Figure(
            f"Of {count} copies, grouped behind the original: {kind}", sum(right) / count, 0.98
        )
    detail = f"{len(groups)} listed in {took:.0f} s, and again in {again:.1f} s"
    yield Figure("Listed groups that the trash refuses", refused, None, 0, detail)


def edits():
    count = len(_sources())
    with _library(EDITS) as (library, folder), in_this_process():
        listed = {path for group in library.duplicate_groups() for path in group.paths}
        for kind in EDITS:
            pairs = [(f"original/{n}.jpg", f"{kind}/{n}.jpg") for n in range(count)]
            pairs = [pair for pair in pairs if not _is_mere_copy(folder, *pair)]
            lost = sum(
                pair[1] in listed
                or _can_be_trashed(library, *pair)
                or _can_be_trashed(library, *reversed(pair))
                for pair in pairs
            )
            detail = f"{count - len(pairs)} more changed no pixel"
            yield Figure(
                f"Of {len(pairs)} edits, a spare either way: {kind}", lost, None, 0, detail
            )


def _is_mere_copy(folder, original, edit):
    """Return whether an edit has the very pixels of the original saved with no change."""
    Image.open(folder / original).convert("RGB").save(copy := io.BytesIO(), "JPEG", quality=85)
    return Image.open(copy).tobytes() == Image.open(folder / edit).convert("RGB").tobytes()


def run():
    yield from copies()
    yield from edits()
