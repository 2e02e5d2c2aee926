"""A small library with people, tags, places, cameras, folders and files that have names."""

from contextlib import contextmanager
from datetime import date
from unittest.mock import patch

from desktop_cbir.search.expression import Term
from tests import pictures

TODAY = date(2025, 10, 15)
PLACES = {
    "Lisbon": (38.7139, -9.1335),
    "Porto": (41.1496, -8.611),
    "Paris": (48.8534, 2.3488),
    "Nice": (43.7031, 7.2661),
    "Munich": (48.1374, 11.5755),
    "Rome": (41.8919, 12.5113),
    "London": (51.5085, -0.1257),
    "New York": (40.7143, -74.006),
    "Tokyo": (35.6895, 139.6917),
}
CAMERAS = ("Canon", "Canon EOS R6"), ("Apple", "iPhone 13"), ("Fujifilm", "X-T3"), ("Nikon", "D750")
FILES = [
    *(
        f"{folder}/{n}.jpg"
        for n, folder in enumerate(["Office party", "Wedding", "Garden", "Scans"])
    ),
    *("DSC_1461.jpg", "IMG_2041.jpg", "boat.jpg", "7.jpg", "8.jpg"),
]
TAGS = ["Dog", "Cat", "Beach", "Birthday", "Kayak", "Pets|Biscuit", "Birds|Heron", "Work"]
TAGS += [f"People|{name}" for name in ("Ana Silva", "Tom", "Zelda", "Quentin", "Rose", "Grandma")]


def fill(folder):
    """Write nine photos: one from each place, and from each of the years 2015 to 2023."""
    for n, (path, position) in enumerate(zip(FILES, PLACES.values(), strict=True)):
        camera = dict(zip((271, 272), CAMERAS[n % 4], strict=True))
        pictures.save_with(folder / path, n, f"{2015 + n}:06:15 12:00:00", position, tags=camera)
    return folder


def tag(library):
    library.add_tags({path: TAGS[n :: len(FILES)] for n, path in enumerate(FILES)})


@contextmanager
def in_locale(name, today=TODAY):
    """Have searches read as in a locale, on a certain day."""
    variables = dict.fromkeys(["LANGUAGE", "LC_ALL"], name)
    with patch.dict("os.environ", variables), patch("desktop_cbir.library.searching.date") as clock:
        clock.today.return_value = today
        yield


def days(period):
    if period.yearly:
        return f"{period.first:%m-%d}..{period.last:%m-%d}"
    return "..".join("" if day in (date.min, date.max) else str(day) for day in period[:2])


def reading(library, text):
    """Return how a text is read, as "person:Tom & (dog | -cat)". Picture words have no kind."""

    def spelled(part, is_inner=True):
        if not isinstance(part, Term):
            whole = (" | " if part.is_any else " & ").join(map(spelled, part.parts))
            return f"({whole})" if is_inner else whole
        value = " or ".join(map(days, part.periods)) or part.chip.value
        return "-" * part.is_negated + (
            value if part.chip.kind == "words" else f"{part.chip.kind}:{value}"
        )

    return spelled(library.searching.parse(text).expression, is_inner=False)
