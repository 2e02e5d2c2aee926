"""The rules for the user's own text: tags, and file names that must be shown."""

import os
import re
import unicodedata

from desktop_cbir.errors import InputError

MAX_TAG_LENGTH = 1000
_NOT_TEXT = re.compile("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_NOT_UNICODE = re.compile("[\ud800-\udfff]")
# Accents, the vowel marks of Hebrew and Arabic, and the stroke that stretches an Arabic word.
_ACCENTS = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4-\u05c7"
    "\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed]"
)
# Letters that Unicode does not take for a plain one with an accent, though people type them so.
_STROKED = str.maketrans(
    {
        "ø": "o",
        "ł": "l",
        "đ": "d",
        "ð": "d",
        "ħ": "h",
        "\u0131": "i",
        "æ": "ae",
        "œ": "oe",
        "þ": "th",
        "\u0671": "\u0627",
        "\u0649": "\u064a",
        "\u06cc": "\u064a",
        "\u06a9": "\u0643",
    }
)
# Thai, Lao, Burmese, Khmer, Tai, Balinese, Japanese, Chinese, Yi, Javanese and Korean.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u1950-\u19df\u1a20-\u1aaf\u1b00-\u1b7f"
    "\u3040-\u31ff\u3400-\ua4cf\ua980-\ua9df\uac00-\ud7af\U00020000-\U0003ffff]"
)
_SPELLED_BYTE = re.compile(r"\\x([89a-f][0-9a-f])")


def tidy_tag(text: str) -> str:
    """Return a tag in its stored form: NFC, trimmed levels, no control characters. May be empty."""
    plain = unicodedata.normalize("NFC", _NOT_TEXT.sub(" ", text))
    return "|".join(filter(None, (level.strip() for level in plain.split("|"))))


def tidy_text(text: str) -> str:
    """Return a caption or a name in its stored form: NFC, trimmed, with only its line breaks."""
    lines = (_NOT_TEXT.sub(" ", line).strip() for line in text.splitlines())
    return unicodedata.normalize("NFC", "\n".join(lines).strip())


def checked_tag(text: str) -> str:
    """Return a tag that the user gave in its stored form, or refuse it."""
    if not isinstance(text, str):
        raise InputError(f"A tag must be text, not {type(text).__name__}.")
    if len(text) > MAX_TAG_LENGTH:
        raise InputError(
            f"The tag {text[:20]!r}... is too long: {len(text):,} characters, "
            f"and the limit is {MAX_TAG_LENGTH:,}."
        )
    if _NOT_UNICODE.search(text):
        raise InputError(f"The tag {readable(text)} is not valid UTF-8 text.")
    if not (tag := tidy_tag(text)):
        raise InputError("A tag cannot be empty.")
    return tag


def leaf(tag: str) -> str:
    """Return the last level of a tag: "Heron" for "Birds|Heron"."""
    return tag.rpartition("|")[2]


def ancestors(tag: str) -> list[str]:
    """Return the tags above one, outermost first: "A" and "A|B" for "A|B|C"."""
    levels = tag.split("|")
    return ["|".join(levels[:depth]) for depth in range(1, len(levels))]


def readable(path: str) -> str:
    r"""Return a file name as valid Unicode, with each byte that is not UTF-8 spelled as \xNN."""
    if path.isascii():
        return path
    try:
        return path.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
    except UnicodeEncodeError:  # Windows allows half of a UTF-16 pair in a name.
        return path.encode("utf-8", "backslashreplace").decode()


def from_readable(name: str) -> str:
    """Return the file name for which `readable` gives `name`."""
    escaped = _SPELLED_BYTE.sub(lambda found: chr(0xDC00 + int(found[1], 16)), name)
    try:
        return os.fsdecode(escaped.encode("utf-8", "surrogateescape"))
    except UnicodeError:
        return name


def folded(text: str) -> str:
    """Return the form in which two spellings of a name compare equal."""
    return unicodedata.normalize("NFC", text).casefold()


def plain_words(text: str) -> str:
    """Return the words of a text without case, accents or punctuation, a space between each two.

    In scripts that are written without spaces, or join endings to names as Korean does, each
    character counts as a word.
    """
    text = text.casefold()
    if not text.isascii():
        bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()
        text = unicodedata.normalize("NFC", bare.translate(_STROKED))
        text = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text)
        return " ".join(_UNSPACED.sub(r" \g<0> ", text).split())
    return " ".join(re.findall("[a-z0-9]+", text))


def counted(count: int, noun: str, plural: str = "") -> str:
    """Return "1 photo" or "1,200 photos"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
