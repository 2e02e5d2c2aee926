"""What a file holds besides its first picture and its metadata. For workers only."""

import hashlib
import io
import mmap
from collections.abc import Iterator
from contextlib import suppress
from math import ceil, sqrt
from typing import NamedTuple

from PIL import Image

from desktop_cbir.base.processes import still_working
from desktop_cbir.errors import InputError
from desktop_cbir.media import colour, formats, jpeg
from desktop_cbir.media.decode import open_picture, require_size
from desktop_cbir.media.metadata import BROKEN

_MOST_ON_A_SHEET, _CELL = 9, 64
_STILL_BOXES = b"ftyp", b"meta", b"mdat", b"free", b"skip"
_SUBFILE_TYPE, _IS_PREVIEW = 254, 1


class Extras(NamedTuple):
    """`key` is a hash of the further pages, frames, tracks and appended clips, or 0 without any.

    A file of several pages or frames also has a contact `sheet` of them.
    """

    key: int = 0
    sheet: Image.Image | None = None


def read_extras(path: str) -> Extras:
    """Return a file's extras. Rewriting its metadata does not change them."""
    with suppress(InputError, *BROKEN):
        if formats.is_video(path):
            from desktop_cbir.media import video  # FFmpeg is slow to load.

            return Extras(formats.content_key(*video.track_hashes(path)))
        if formats.suffix(path) in formats.RAW:
            return Extras()
        if (kind := formats.container(path)) == "PSD":  # Its layers may hold anything.
            return Extras(formats.hash_file(path).digest)
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            appended = trailer(data, kind).strip(b"\0\xff")
        # A JPEG's further pictures lie in its trailer.
        hashes, sheet = ([], None) if kind == "JPEG" else _pages(path)
        return Extras(formats.content_key(*hashes, appended) if hashes or appended else 0, sheet)
    return Extras(formats.hash_file(path).digest)  # Nothing says which of its bytes are metadata.


def trailer(content: bytes | mmap.mmap, kind: str | None) -> bytes:
    """Return what follows a picture's own end, such as a Motion Photo's clip."""
    if kind == "JPEG":
        return content[jpeg.end_of_picture(content) :]
    if kind == "PNG":
        end = content.find(b"\0\0\0\0IEND")
        return content[end + 12 :] if end >= 0 else b""
    if kind == "WEBP":
        return content[8 + int.from_bytes(content[4:8], "little") :]
    boxes = formats.boxes(content) if kind == "HEIF" else ()
    return b"".join(content[span] for name, span in boxes if name not in _STILL_BOXES)


def chunks(content: bytes, kind: str) -> Iterator[tuple[bytes, bytes]]:
    """Yield the name and the data of each chunk of a PNG or a WebP file."""
    file = io.BytesIO(content[: len(content) - len(trailer(content, kind))])
    file.seek(8 if kind == "PNG" else 12)
    while len(head := file.read(8)) == 8:
        if kind == "PNG":
            yield head[4:], file.read(int.from_bytes(head[:4]))
            file.read(4)  # The checksum.
        else:
            yield head[:4], file.read(size := int.from_bytes(head[4:], "little"))
            file.read(size % 2)


def _pages(path: str) -> tuple[list[bytes], Image.Image | None]:
    """Return a hash of each page or frame and a contact sheet, or nothing for a single one."""
    hashes, cells = [], []
    with open_picture(path) as image:
        count = getattr(image, "n_frames", 1)
        for number in range(count if count > 1 else 0):
            image.seek(number)
            if number and getattr(image, "tag_v2", {}).get(_SUBFILE_TYPE, 0) & _IS_PREVIEW:
                continue
            require_size(*image.size)
            page = colour.to_eight_bits(image)
            hashes.append(hashlib.sha256(page.tobytes()).digest())
            if number % ceil(count / _MOST_ON_A_SHEET) == 0:
                cells.append(colour.to_srgb(page.resize((_CELL, _CELL)), None))
            still_working()
    if len(hashes) < 2:
        return [], None
    across = ceil(sqrt(len(cells)))
    sheet = Image.new("RGB", (across * _CELL, ceil(len(cells) / across) * _CELL))
    for number, cell in enumerate(cells):
        sheet.paste(cell, (number % across * _CELL, number // across * _CELL))
    return hashes, sheet
