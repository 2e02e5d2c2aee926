"""What is known of a photo, in a photographer's words."""

from desktop_cbir.library.browser import PhotoRow

_DATE_FORMATS = "%Y", "%B %Y", "%d %b %Y", "%d %b %Y, %H:%M"
_LONGEST_TEXT = 240


def clock(seconds: float) -> str:
    """Return a length or a moment as 1:05 or 1:02:05."""
    minutes, rest = divmod(int(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
    )


def when(photo: PhotoRow) -> str:
    """Return as much as is known of the date on which a photo was taken."""
    taken = photo.facts.taken
    return f"{taken.start:{_DATE_FORMATS[taken.precision - 1]}}".lstrip("0") if taken else ""


def shortened(text: str) -> str:
    """Return a text on one line, and cut off if it is long."""
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"


def place_name(place: str) -> str:
    """Return "Portugal|Lisbon|Lisbon" as "Lisbon, Portugal"."""
    return ", ".join(dict.fromkeys(reversed(place.split("|"))))


def breakable(path: str) -> str:
    """Return a path that a label can wrap after each folder."""
    return path.replace("/", "/\u200b")


def file_size(size: int) -> str:
    """Return bytes as "2.4 MB" or "310 kB"."""
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB"


def stars(photo: PhotoRow) -> str:
    """Return a photo's rating."""
    rating = photo.facts.rating or 0
    return "Rejected" if rating < 0 else "★" * rating


def described(photo: PhotoRow) -> list[str]:
    """Return a line for each thing that is known."""
    facts, spot = photo.facts, ""
    if facts.position:
        north, east = facts.position
        spot = f"{abs(north):.4f}° {'NS'[north < 0]}, {abs(east):.4f}° {'EW'[east < 0]}"
    length = f"Video, {clock(photo.duration + 0.5)}" if photo.duration else ""
    pixels = f"{photo.width} × {photo.height}" if photo.width else ""
    lines = [
        *dict.fromkeys(shortened(text or "") for text in (facts.title, facts.caption)),
        joined(
            when(photo) or "File of " + f"{photo.modified:{_DATE_FORMATS[-1]}}".lstrip("0"),
            "Rejected" * (facts.rating == -1),
        ),
        *(place_name(facts.place or ""), spot, shortened(", ".join(facts.people))),
        *(facts.camera, facts.lens, joined(length, pixels, file_size(photo.size)), photo.problem),
    ]
    return [line for line in lines if line]


def joined(*parts: str) -> str:
    """Return those of some texts that are not empty, on one line."""
    return "  ·  ".join(filter(None, parts))
