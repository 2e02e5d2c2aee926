"""Setting a few Exif fields of a JPEG without moving any other.

Maker notes hold positions within the Exif block, so any change of its layout breaks them. A
directory that must grow is therefore copied to the block's end, and only its pointer is updated.
"""

import struct
from collections.abc import Mapping

_ASCII, _SHORT, _LONG, _RATIONAL = 2, 3, 4, 5
# The tag in the first directory that points to each other one.
_POINTERS = {"Photo": 0x8769, "GPSInfo": 0x8825}
_TAGS = {
    "Orientation": (0x0112, _SHORT),
    "DateTimeOriginal": (0x9003, _ASCII),
    "GPSLatitudeRef": (1, _ASCII),
    "GPSLatitude": (2, _RATIONAL),
    "GPSLongitudeRef": (3, _ASCII),
    "GPSLongitude": (4, _RATIONAL),
}
_EMPTY = b"II*\0\x08\0\0\0" + bytes(6)
_ENTRY_BYTES = 12


def with_fields(block: bytes, fields: Mapping[str, str]) -> bytes:
    """Return an Exif block, which may be empty, with fields set by exiv2's keys and spellings."""
    content = bytearray(block or _EMPTY)
    order = "<" if content.startswith(b"II") else ">"

    def append(data: bytes) -> int:
        content.extend(bytes(len(content) % 2) + data)
        return len(content) - len(data)

    def number(code: str, data: bytes | bytearray, at: int = 0) -> int:
        return int(struct.unpack_from(order + code, data, at)[0])

    def entry(tag: int, kind: int, count: int, value: bytes) -> bytes:
        stored = (
            value.ljust(4, b"\0") if len(value) <= 4 else struct.pack(f"{order}I", append(value))
        )
        return struct.pack(f"{order}HHI", tag, kind, count) + stored

    def entries(directory: int) -> dict[int, int]:
        """Return where each of a directory's entries lies, by tag. 0 is no directory."""
        count = number("H", content, directory) if directory else 0
        places = range(directory + 2, directory + 2 + count * _ENTRY_BYTES, _ENTRY_BYTES)
        return {number("H", content, at): at for at in places}

    def with_entry(directory: int, new: bytes) -> int:
        """Put an entry into a directory, and return where the directory then lies."""
        old, tag = entries(directory), number("H", new)
        if tag in old:
            content[old[tag] : old[tag] + _ENTRY_BYTES] = new
            return directory
        listed = {each: content[at : at + _ENTRY_BYTES] for each, at in old.items()} | {tag: new}
        end = directory + 2 + _ENTRY_BYTES * len(old)
        following = content[end : end + 4] if directory else b""
        body = b"".join(listed[each] for each in sorted(listed))
        return append(struct.pack(f"{order}H", len(listed)) + body + following.ljust(4, b"\0"))

    first = number("I", content, 4)
    for key, text in fields.items():
        _, group, name = key.split(".")
        tag, kind = _TAGS[name]
        new = entry(tag, kind, *_encoded(text, kind, order))
        if pointer := _POINTERS.get(group):
            at = entries(first).get(pointer)
            directory = with_entry(number("I", content, at + 8) if at else 0, new)
            new = entry(pointer, _LONG, 1, struct.pack(f"{order}I", directory))
        first = with_entry(first, new)
    struct.pack_into(f"{order}I", content, 4, first)
    return bytes(content)


def _encoded(text: str, kind: int, order: str) -> tuple[int, bytes]:
    """Return the number of a field's values, and their bytes."""
    if kind == _ASCII:
        return len(text) + 1, text.encode("ascii") + b"\0"
    numbers = [int(part) for value in text.split() for part in value.split("/")]
    code = "H" if kind == _SHORT else "I"
    return len(text.split()), struct.pack(f"{order}{len(numbers)}{code}", *numbers)
