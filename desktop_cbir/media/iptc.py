"""The IPTC block among a file's Photoshop resources, and the digest that says if XMP is as new.

A program that keeps XMP and IPTC in step stores the IPTC's digest. If that no longer fits, another
has changed the IPTC alone, and by the Metadata Working Group's rule the IPTC then wins.
"""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator

from desktop_cbir.errors import InputError

BLOCK, DIGEST, COLOUR_PROFILE = b"8BIM\x04\x04", b"8BIM\x04\x25", b"8BIM\x04\x0f"
_LONGEST_KEYWORD = 64
_KEYWORD = b"\x1c\x02\x19"
# Resources lie among a file's headers.
_REACH = 2**20


def resource(content: bytes | memoryview, kind: bytes) -> bytes:
    """Return the data of a file's first resource of a kind, which is empty if there is none."""
    found = re.search(re.escape(kind), content[:_REACH])
    return bytes(content[slice(*_span(content, found.start()))]) if found else b""


def is_newer_than_xmp(content: bytes | memoryview, block: bytes = b"") -> bool:
    """Return whether a file's IPTC was changed after its XMP. A TIFF keeps its `block` apart."""
    digest = resource(content, DIGEST)
    block = (block or resource(content, BLOCK)) if any(digest) else b""
    return bool(block) and digest not in (md5(block), md5(block.rstrip(b"\0")))


def shortened(word: str) -> str:
    """Return as much of a keyword as IPTC has room for."""
    return word.encode()[:_LONGEST_KEYWORD].decode(errors="ignore")


def encoded(words: Iterable[str], is_utf_8: bool) -> list[bytes]:
    """Return keywords in the character set of a file's IPTC, less those that it cannot spell."""
    encoding = "utf-8" if is_utf_8 else "cp1252"
    spelled = {word: word.encode(encoding, "ignore") for word in words}
    return [stored for word, stored in spelled.items() if stored.decode(encoding) == word]


def with_keywords(resources: bytes, unwanted: Callable[[bytes], bool], added: list[bytes]) -> bytes:
    """Return some resources with the keywords changed. A digest that fitted still does."""
    found, at = [], 0
    while resources.startswith(b"8BIM", at):
        start, end = _span(resources, at)
        if end > len(resources):
            raise InputError("Its IPTC block is too large to be edited safely.")
        found.append((resources[at : start - 4], resources[start:end]))
        at = end + (end - start) % 2
    old = next((data for head, data in found if head.startswith(BLOCK)), b"")
    *datasets, rest = _datasets(old)
    kept = [each for each in datasets if not (each.startswith(_KEYWORD) and unwanted(each[5:]))]
    kept += [_KEYWORD + len(word).to_bytes(2) + word for word in added]
    if not old or kept == datasets:
        return resources
    new = b"".join(kept) + rest
    changes, body = {(BLOCK, old): new, (DIGEST, md5(old)): md5(new)}, b""
    for head, stored in found:
        data = changes.get((head[:6], stored), stored)
        body += head + len(data).to_bytes(4) + data + bytes(len(data) % 2)
    return body + resources[at:]


def _span(content: bytes | memoryview, at: int) -> tuple[int, int]:
    """Return where a resource's data lies. A kind, a padded name and a size come before it."""
    start = at + 6 + (int.from_bytes(content[at + 6 : at + 7]) + 2) // 2 * 2 + 4
    return start, start + int.from_bytes(content[start - 4 : start])


def _datasets(iptc: bytes) -> Iterator[bytes]:
    """Yield each short dataset, then whatever follows them."""
    at = 0
    while iptc.startswith(b"\x1c", at) and (size := int.from_bytes(iptc[at + 3 : at + 5])) < 0x8000:
        yield iptc[at : at + 5 + size]
        at += 5 + size
    yield iptc[at:]


def md5(content: bytes) -> bytes:
    """Return the digest that Adobe's formats use."""
    return hashlib.md5(content, usedforsecurity=False).digest()
