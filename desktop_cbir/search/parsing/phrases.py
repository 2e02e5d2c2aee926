"""Gathering the words about the picture into phrases. A phrase beats a tag inside it."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from desktop_cbir.base.text import leaf
from desktop_cbir.records import Chip
from desktop_cbir.search.expression import Term
from desktop_cbir.search.parsing.language import Language, key_of
from desktop_cbir.search.parsing.lexer import Lexeme
from desktop_cbir.search.parsing.terms import Found
from desktop_cbir.search.parsing.tokens import Token

# These are part of a phrase where they stand between its words.
_SMALL = "preposition", "filler", "photo"


def with_phrases(lexemes: Sequence[Lexeme], text: str, language: Language) -> list[Lexeme]:
    """Return the lexemes with each phrase as one term."""
    left = list(lexemes)
    while (at := next((at for at in range(len(left)) if _joins(left, at, language)), -1)) >= 0:
        left[at] = Lexeme("word", left[at].tokens)
    found: list[Lexeme] = []
    for is_plain, run in groupby(left, lambda lexeme: lexeme.role in ("word", *_SMALL)):
        some = list(run)
        found += _phrase(some, text, language) if is_plain else some
    return list(_sharing_things(found, language))


def words_term(words: str, typed: str, unquoted: str, language: Language) -> Term:
    """Return the term for some words about the picture."""
    each = words.split()
    colours = [at for at, word in enumerate(each) if language.is_colour(word)]
    rivals: tuple[str, ...] = ()
    if len(colours) == 1 and len(each) > 1:
        before, after = each[: colours[0]], each[colours[0] + 1 :]
        others = [[], *([colour] for colour in language.other_colours(each[colours[0]]))]
        rivals = tuple(" ".join([*before, *other, *after]) for other in others)
    return Term(Chip("words", words, typed, False), words=words, rivals=rivals, unquoted=unquoted)


def _phrase(run: list[Lexeme], text: str, language: Language) -> list[Lexeme]:
    """Return a run of plain words as one term, between the small words at its ends."""
    if not (words := [at for at, lexeme in enumerate(run) if lexeme.role == "word"]):
        return run
    tokens = [token for lexeme in run[words[0] : words[-1] + 1] for token in lexeme.tokens]
    sought = [
        token.value
        for lexeme in run
        for token in lexeme.tokens
        if lexeme.role == "word"
        and token.is_word
        and not language.entry(key_of(token.value), "words")
    ]
    said = " ".join(token.value for token in tokens).replace("' ", "'")
    if tokens[-1].is_word:
        said = said.rstrip(".!?") or said
    term = words_term(said, text[tokens[0].start : tokens[-1].end], " ".join(sought), language)
    return [*run[: words[0]], Lexeme("term", tokens, Found(term)), *run[words[-1] + 1 :]]


def _joins(lexemes: Sequence[Lexeme], at: int, language: Language) -> bool:
    """Return whether a lexeme that is no plain word belongs to the phrase beside it."""
    role, tokens, found = lexemes[at]
    before, after = lexemes[:at][::-1], lexemes[at + 1 :]
    follows, precedes = (bool(side) and side[0].role == "word" for side in (before, after))
    if role == "photo":
        return precedes and key_of(tokens[0].value) != "show" and not _is_plural(tokens)
    if role == "and":  # As in "red and white bus".
        return (
            follows
            and precedes
            and _are_colours(before[0].tokens[-1], after[0].tokens[0], language)
        )
    if found is None or tokens[0].prefix or found.term.besides or found.term.chip.corrected:
        return False
    chip, key = found.term.chip, key_of(found.term.chip.typed)
    is_capital = chip.typed[:1].isupper()
    if language.is_colour(key) and len(after) > 1 and after[0].role in ("and", "or"):
        return language.is_colour(after[1].tokens[0].value)
    if found.is_ambiguous:
        is_noun = chip.kind in ("date", "person", "tag") and not (
            is_capital and language.entry(key, "months")
        )
        is_adjective = chip.kind == "is" and language.adjectives_follow
        qualifies = bool(after) and _is_thing(after[0], language) and chip.kind == "is"
        return precedes or qualifies or (follows and (is_noun or is_adjective))
    if chip.kind in ("person", "place", "camera"):
        return (follows or precedes) and not is_capital and language.is_common(key)
    if _is_thing(lexemes[at], language):
        return _reaches_word(before) or _reaches_word(after)
    is_name = chip.restricts or is_capital or _is_individual(found.term, language)
    return (follows or precedes) and not is_name and language.is_word(key)


def _is_thing(lexeme: Lexeme, language: Language) -> bool:
    """Return whether a tag, a folder or a file is named after a thing that a model knows."""
    if lexeme.found is None or (chip := lexeme.found.term.chip).kind not in (
        "tag",
        "folder",
        "file",
    ):
        return False
    is_plain = not (chip.restricts or _is_individual(lexeme.found.term, language))
    return is_plain and language.is_thing(key_of(chip.typed))


def _is_individual(term: Term, language: Language) -> bool:
    """Return whether a term is a tag like "Pets|Biscuit", and not like "Pets|Dog"."""
    return any(
        not language.individuals.isdisjoint(map(key_of, tag.split("|")[:-1]))
        and not language.is_creature(key_of(leaf(tag)))
        for tag in term.tags
    )


def _reaches_word(side: Sequence[Lexeme]) -> bool:
    return next((each.role for each in side if each.role not in _SMALL[:2]), None) == "word"


def _is_plural(tokens: Sequence[Token]) -> bool:
    return key_of(tokens[-1].value).endswith("s")


def _are_colours(first: Token, second: Token, language: Language) -> bool:
    return language.is_colour(first.value) and language.is_colour(second.value)


def _sharing_things(lexemes: list[Lexeme], language: Language) -> Iterator[Lexeme]:
    """Give a lone colour the thing of the colour that is its alternative: "red or blue car"."""
    for at, lexeme in enumerate(lexemes):
        if lexeme.found and language.is_colour(colour := lexeme.found.term.words):
            for step in 1, -1:
                join, other = (
                    [*lexemes[at + step :: step], None, None] if at + step >= 0 else [None] * 2
                )[:2]
                words = other.found.term.words.split() if other and other.found else []
                if (
                    join
                    and join.role == "or"
                    and len(words) > 1
                    and any(map(language.is_colour, words))
                ):
                    said = " ".join(colour if language.is_colour(word) else word for word in words)
                    lexeme = lexeme._replace(found=Found(words_term(said, said, said, language)))
        yield lexeme
