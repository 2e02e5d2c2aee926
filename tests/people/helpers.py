"""What the tests of people share."""

from dataclasses import astuple

import pytest

from desktop_cbir.base.boxes import is_same_thing
from tests import tiny_faces

WITH_ANA = {f"{name} {n}.jpg" for name in ("ana", "both") for n in range(3)}
WITH_TOM = {"tom 0.jpg", "tom 1.jpg", *(f"both {n}.jpg" for n in range(3))}


def face(library, path, place):
    """Return the face at a place in a photo, counted from the left."""
    [found] = [f for f in library.faces([path]) if is_same_thing(f.box, tiny_faces.box_of(place))]
    return found


def names(library, path):
    """Return the names of a photo's faces, from left to right."""
    return [each.name for each in sorted(library.faces([path]), key=lambda each: each.box.left)]


def photo(library, path):
    return next(each for each in library.photos() if each.path == path)


def likely(library, tag):
    return {each.path for each in library.review(tag) if each.confidence >= 0.5}


def add(library, path, *colours, seed=99):
    tiny_faces.scene(*colours, seed=seed).save(library.names.folder / path, quality=95)
    library.index()


def is_near(box, other):
    return astuple(box) == pytest.approx(astuple(other), abs=0.015)
