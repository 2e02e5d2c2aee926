"""What a file's name says of the shot that it belongs to."""

import re

from desktop_cbir.media import formats
from desktop_cbir.media.takeout import EDITS

# The files of one shot, in the order in which they are chosen to stand for it.
EDITED, JPEG, OTHER_STILL, RAW, VIDEO = range(5)

_JPEG_SUFFIXES = ".jpg", ".jpeg"
_INNER_SUFFIX = "|".join(each[1:] for each in sorted(formats.PHOTO_SUFFIXES))
# A second ending, as in a.cr2.jpg; a Pixel's labels; and iCloud's name for a Live Photo's clip.
_VARIANT = re.compile(
    rf"(?:\.(?:{_INNER_SUFFIX}|raw-\d\d|cover|original|mp|night|portrait)|_hevc)+$"
)
_EDIT = re.compile(
    rf"(?<=^img_)e(?=\d{{4}}$)|[-_]edit(?:ed)?(?:-\d)?$|(?:-(?:{EDITS}))+(?=(?:\(\d+\))?$)"
)
_BY_FORMAT = re.compile(rb"(?<=/)(?:raws?|dng|jpe?gs?)/$", re.IGNORECASE)


def shot_of(folder: bytes, name: str) -> tuple[int, int]:
    """Return a key that the files of one shot share, and this file's role among them.

    `name` is in lower case. Subfolders named RAW and JPG count as their parent.
    """
    stem, edits = _EDIT.subn("", _VARIANT.sub("", name.rpartition(".")[0]))
    suffix = formats.suffix(name)
    if suffix in formats.VIDEO_SUFFIXES:
        role = VIDEO
    elif suffix in formats.RAW:
        role = RAW
    else:
        role = EDITED if edits else JPEG if suffix in _JPEG_SUFFIXES else OTHER_STILL
    return formats.content_key(home_of(folder), stem.encode()), role


def home_of(folder: bytes) -> bytes:
    """Return a folder or, if it is named for a format such as RAW, its parent."""
    return _BY_FORMAT.sub(b"", folder)
