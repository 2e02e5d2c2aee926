"""Which files count as photos or videos, and what a file really holds."""

import hashlib
import mmap
import os
import re
from collections.abc import Iterator
from enum import IntEnum
from typing import BinaryIO, NamedTuple

from desktop_cbir.base.processes import still_working

PROPRIETARY_RAW = frozenset(
    {
        *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".erf", ".fff", ".iiq", ".kdc", ".mef"),
        *(".mos", ".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".raw", ".rw2", ".rwl", ".sr2"),
        *(".srf", ".srw", ".x3f"),
    }
)
RAW = PROPRIETARY_RAW | {".dng"}
PHOTO_SUFFIXES = RAW | {
    *(".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".jpeg", ".jpg"),
    *(".jxl", ".mpo", ".png", ".psd", ".tif", ".tiff", ".webp"),
}
VIDEO_SUFFIXES = frozenset(
    {
        *(".3gp", ".avi", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts"),
        *(".webm", ".wmv"),
    }
)
# Pictures and videos that are not read, but counted.
UNREAD_SUFFIXES = frozenset(
    {
        *(".afphoto", ".ai", ".ari", ".bay", ".cap", ".cs1", ".dcs", ".dds", ".dib", ".eip"),
        *(".eps", ".exr", ".fits", ".gpr", ".hdr", ".ico", ".insp", ".j2k", ".jp2", ".jpf"),
        *(".jpx", ".jxr", ".k25", ".kra", ".mdc", ".ora", ".ori", ".pbm", ".pcd", ".pct", ".pcx"),
        *(".pgm", ".pict", ".pnm", ".ppm", ".psb", ".pspimage", ".pxd", ".qoi", ".rwz", ".svg"),
        *(".tga", ".wdp", ".xcf"),
        *(".360", ".3g2", ".asf", ".braw", ".dv", ".flv", ".insv", ".m2t", ".mxf", ".ogv"),
        *(".r3d", ".tod", ".vob"),
    }
)

_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG",
    "GIF": rb"GIF8",
    "BMP": rb"BM",
    "PSD": rb"8BPS",
    "WEBP": rb"RIFF....WEBP",
    "JXL": rb"\xff\x0a|\x00\x00\x00\x0cJXL ",
    "HEIF": rb"....ftyp(?!crx )",
    "TIFF": rb"II[*+]\x00|MM\x00[*+]",
}
# Other programs' own stores. Their files are theirs to keep, so none is indexed or touched.
_STORE_SUFFIXES = (
    *(".lrdata", ".lrlibrary", ".lrcat-data", ".cocatalog", ".aplibrary", ".migratedaplibrary"),
    *(".photoslibrary", ".photolibrary", ".migratedphotolibrary", ".tvlibrary", ".musiclibrary"),
    *(".imovielibrary", ".imoviemobile", ".rcproject", ".theater", ".fcpbundle", ".fcpcache"),
)
_STORE_NAMES = "iphoto library", "photo booth library"
_SAMPLES, _SAMPLE_BYTES, _CHUNK_BYTES = 8, 32_768, 2**22


class Original(NamedTuple):
    """A file as the user sees it: after any `turn` that its sidecar adds, and at a video's moment.

    `turn` is an Exif orientation. Without `seconds`, a video shows its first telling frame.
    """

    path: str
    turn: int = 1
    seconds: float | None = None


class Hashes(NamedTuple):
    """The `digest` covers every byte of a file. The `fingerprint` covers only samples of it.

    Equal fingerprints say which files are worth reading whole, and never that two are the same.
    """

    fingerprint: int
    digest: int


class Match(IntEnum):
    """How a picture relates to the one that it may be a copy of."""

    DIFFERENT = 0
    NEAR = 1
    EXACT = 2


def suffix(path: str) -> str:
    """Return the file name's ending, in lower case and with its dot."""
    return path[path.rfind(".") :].lower()


def is_video(path: str) -> bool:
    """Return whether a file is named as a video."""
    return suffix(path) in VIDEO_SUFFIXES


def is_shown(path: str) -> bool:
    """Return whether a file is named as a photo or a video."""
    return suffix(path) in PHOTO_SUFFIXES or is_video(path)


def is_still(path: str) -> bool:
    """Return whether a file is named as a finished picture: neither RAW data nor a video."""
    return suffix(path) not in RAW and not is_video(path)


def is_store(name: str) -> bool:
    """Return whether a folder's name is that of another program's library."""
    return name.lower().endswith(_STORE_SUFFIXES) or name.lower() in _STORE_NAMES


def is_in_store(path: str) -> bool:
    """Return whether a file or a folder lies in another program's library, or is one."""
    return any(map(is_store, os.path.realpath(path).split(os.sep)))


def container(path: str) -> str | None:
    """Return the format by the file's first bytes. HEIF includes AVIF; TIFF includes most RAW."""
    with open(path, "rb") as file:
        head = file.read(16)
    return next((name for name, sign in _SIGNATURES.items() if re.match(sign, head, re.S)), None)


def boxes(content: bytes | mmap.mmap) -> Iterator[tuple[bytes, slice]]:
    """Yield the name and the place of each outermost box of a HEIF, MP4 or MOV file."""
    at = 0
    while at < len(content):
        size = int.from_bytes(content[at : at + 4])
        size = int.from_bytes(content[at + 8 : at + 16]) if size == 1 else size
        end = at + size if size >= 8 else len(content)
        yield content[at + 4 : at + 8], slice(at, end)
        at = end


def content_key(*parts: bytes) -> int:
    """Return a hash of the bytes that fits a positive SQLite integer."""
    return _key(hashlib.sha256(b"".join(parts)).digest())


def hash_file(path: str | bytes) -> Hashes:
    """Read a whole file, and return its hashes."""
    with open(path, "rb") as file:
        return hash_content(file)


def hash_content(file: BinaryIO) -> Hashes:
    """Return the hashes of an open file."""
    whole = hashlib.sha256()
    while chunk := file.read(_CHUNK_BYTES):
        whole.update(chunk)
        still_working()
    return Hashes(fingerprint(file), _key(whole.digest()))


def fingerprint(file: BinaryIO) -> int:
    """Return a hash of at most 256 kB of an open file."""
    size = file.seek(0, os.SEEK_END)
    if size <= _SAMPLES * _SAMPLE_BYTES:
        file.seek(0)
        return content_key(file.read())
    parts = [size.to_bytes(8)]
    for sample in range(_SAMPLES):
        file.seek(sample * (size - _SAMPLE_BYTES) // (_SAMPLES - 1))
        parts.append(file.read(_SAMPLE_BYTES))
    return content_key(*parts)


def _key(digest: bytes) -> int:
    return int.from_bytes(digest[:8]) >> 1


def prepare_pillow() -> None:
    """Lift Pillow's limits, which ordinary photos pass. The decoder has its own on pixels."""
    from PIL import Image, PngImagePlugin

    Image.MAX_IMAGE_PIXELS = None
    PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY
