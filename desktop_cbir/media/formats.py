"""Which files count as photos or videos, and what a file really holds."""

import hashlib
import os
import re
from typing import NamedTuple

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
    *(".jxl", ".mpo", ".png", ".tif", ".tiff", ".webp"),
}
VIDEO_SUFFIXES = frozenset(
    {
        *(".3gp", ".avi", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts"),
        *(".webm", ".wmv"),
    }
)

_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG",
    "GIF": rb"GIF8",
    "BMP": rb"BM",
    "WEBP": rb"RIFF....WEBP",
    "JXL": rb"\xff\x0a|\x00\x00\x00\x0cJXL ",
    "HEIF": rb"....ftyp(?!crx )",
    "TIFF": rb"II[*+]\x00|MM\x00[*+]",
}
_SAMPLES, _SAMPLE_BYTES = 8, 32_768
FINGERPRINT_BYTES = _SAMPLES * _SAMPLE_BYTES


class Original(NamedTuple):
    """A file as the user sees it: after any `turn` that its sidecar adds, and at a video's moment.

    `turn` is an Exif orientation. Without `seconds`, a video shows its first telling frame.
    """

    path: str
    turn: int = 1
    seconds: float | None = None


def suffix(path: str) -> str:
    """Return the file name's ending, in lower case and with its dot."""
    return path[path.rfind(".") :].lower()


def is_video(path: str) -> bool:
    """Return whether a file is named as a video."""
    return suffix(path) in VIDEO_SUFFIXES


def container(path: str) -> str | None:
    """Return the format by the file's first bytes. HEIF includes AVIF; TIFF includes most RAW."""
    with open(path, "rb") as file:
        head = file.read(16)
    return next((name for name, sign in _SIGNATURES.items() if re.match(sign, head, re.S)), None)


def content_key(*parts: bytes) -> int:
    """Return a hash of the bytes that fits a positive SQLite integer."""
    return int.from_bytes(hashlib.sha256(b"".join(parts)).digest()[:8]) >> 1


def fingerprint(path: str) -> int:
    """Return a key that recognises a file after a move, from at most 256 kB of it."""
    with open(path, "rb", buffering=0) as file:
        size = os.fstat(file.fileno()).st_size
        if size <= FINGERPRINT_BYTES:
            return content_key(file.readall())
        parts = [size.to_bytes(8)]
        for sample in range(_SAMPLES):
            file.seek(sample * (size - _SAMPLE_BYTES) // (_SAMPLES - 1))
            parts.append(file.read(_SAMPLE_BYTES))
    return content_key(*parts)


def prepare_pillow() -> None:
    """Lift Pillow's limits, which ordinary photos pass. The decoder has its own on pixels."""
    from PIL import Image, PngImagePlugin

    Image.MAX_IMAGE_PIXELS = None
    PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY
