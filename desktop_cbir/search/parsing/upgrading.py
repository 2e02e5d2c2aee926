"""Rewording a search that release 1 or 2 saved, so that it keeps its meaning.

They knew prefixes, names and dates with a year. All other words were one phrase.
"""

import re

from desktop_cbir.errors import InputError
from desktop_cbir.search.parsing.lexer import Lexeme
from desktop_cbir.search.parsing.parser import Parser
from desktop_cbir.search.parsing.tokens import MAX_WORDS, QUOTES, quoted

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?,?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_DATE = rf"(?:(?:{_DAY} )?{_MONTH} |{_MONTH} {_DAY},? )?\d{{4}}(?:[-/.]\d\d?){{0,2}}"
_OLD_PERIOD = re.compile(rf"(?<!\S){_DATE}(?:(?:\.\.| to | ?– ?|-){_DATE})?(?!\w)", re.IGNORECASE)
_DROPPED_BEFORE_A_NAME = "and", "or", "not", "with", ",", ";", "(", ")", "-"


def reworded(text: str, parser: Parser) -> str:
    """Return a text with quotes around the words that have since gained a meaning."""
    if len(re.findall(f"[{QUOTES}]", text)) % 2:
        text = re.sub(f"[{QUOTES}]([^{QUOTES}]*)$", r" \1", text)
    if beyond := [*re.finditer(r"\w+", text)][MAX_WORDS:]:  # No model read so far.
        return quoted(text[: beyond[0].start()])
    try:
        lexemes = parser.lexemes(text)
    except InputError:
        return quoted(text)
    tags = [lexeme for lexeme in lexemes if _is_named_tag(lexeme)]
    either = [text[slice(*lexeme.span)] for lexeme in tags] if len(tags) > 1 else []
    for at, lexeme in reversed([*enumerate(lexemes)]):
        start, end = lexeme.span
        typed = text[start:end]
        if _is_old(lexeme):
            text = text[:start] + text[end:] if either and lexeme in tags else text
            continue
        rest = (each for each in lexemes[at + 1 :] if each.role in ("word", "term"))
        is_before_words = (after := next(rest, None)) and not (after.found and _is_old(after))
        if lexeme.role in ("comma", "open", "close", "minus") or (
            typed.lower() in _DROPPED_BEFORE_A_NAME and not is_before_words
        ):
            typed = " "
        else:  # Release 2 read "before 2020" as a word and a year.
            parts = _OLD_PERIOD.split(typed), [*_OLD_PERIOD.findall(typed), ""]
            pairs = zip(*parts, strict=True)
            typed = " ".join(
                f"{quoted(words) if words.strip() else ''} {year}" for words, year in pairs
            )
        text = f"{text[:start]} {typed} {text[end:]}"
    return " ".join([f"({' or '.join(either)})"] * bool(either) + text.split())


def _is_named_tag(lexeme: Lexeme) -> bool:
    """Return whether a lexeme is a tag with no prefix. Release 2 sought any of several."""
    is_tag = lexeme.found is not None and lexeme.found.term.chip.kind == "tag"
    return is_tag and not lexeme.tokens[0].prefix and _is_old(lexeme)


def _is_old(lexeme: Lexeme) -> bool:
    """Return whether release 2 read a lexeme the same way."""
    if lexeme.found is None:
        return lexeme.role in ("word", "preposition", "filler", "photo")
    chip = lexeme.found.term.chip
    if prefix := lexeme.tokens[0].prefix:
        return prefix not in ("is", "file")
    if chip.kind == "date":
        return bool(_OLD_PERIOD.fullmatch(chip.typed.strip(".!?")))
    return chip.kind in ("person", "place", "camera", "tag") and not chip.corrected
