"""Dividing a search's tokens into lexemes. At each token, the longest known run of words wins."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import NamedTuple

from desktop_cbir.errors import InputError
from desktop_cbir.search.expression import Expression, Group, Term
from desktop_cbir.search.parsing.language import key_of
from desktop_cbir.search.parsing.terms import Found, TermReader
from desktop_cbir.search.parsing.tokens import Token

_LONGEST_RUN, _LONGEST_SLIP = 12, 3
# The entries of a language's `words` that have a role in a sentence.
_ROLES = "phrase", "not", "or", "with", "and", "writing", "preposition", "photo", "filler"


class Lexeme(NamedTuple):
    """Some `tokens` and their `role`: "term", "word", an entry of `_ROLES`, or a sign's name."""

    role: str
    tokens: Sequence[Token]
    found: Found | None = None

    @property
    def span(self) -> tuple[int, int]:
        """Return where it starts and ends in the text."""
        return self.tokens[0].start, self.tokens[-1].end


@dataclass(frozen=True)
class Lexer:
    """`compose` makes an expression of lexemes, since a folder's name may be one too."""

    text: str
    terms: TermReader
    compose: Callable[[list[Lexeme]], Expression]

    def lexemes(self, tokens: Sequence[Token], with_files: bool = True) -> list[Lexeme]:
        """Return the lexemes of some of the text's tokens."""
        found: list[Lexeme] = []
        while tokens:
            if tokens[0].prefix:
                lexeme = self._prefixed(tokens)
            elif tokens[0].is_word:
                lexeme = self._longest(tokens, with_files)
            else:
                lexeme = Lexeme(
                    "word" if tokens[0].kind == "quoted" else tokens[0].kind, tokens[:1]
                )
            found.append(lexeme)
            tokens = tokens[len(lexeme.tokens) :]
        return found

    def _longest(self, tokens: Sequence[Token], with_files: bool) -> Lexeme:
        for run in _runs(tokens):
            typed = self._typed(run)
            if with_files and (named := self._folder_or_file(run, typed)):
                return named
            if found := self.terms.known(typed, typed):
                return Lexeme("term", run, found)
            senses = self.terms.language.senses(key_of(typed)) * all(t.is_word for t in run)
            role = next((role for role in _ROLES if ("words", role) in senses), None)
            if role == "writing" and len(tokens) > len(run):
                return self._writing(run, tokens[len(run) :])
            if role and role != "writing":
                return Lexeme("word" if role == "phrase" else role, run)
            if len(run) <= _LONGEST_SLIP and (found := self.terms.corrected(typed, typed)):
                return Lexeme("term", run, found)
        return Lexeme(
            "word" if any(map(str.isalnum, typed)) or not typed.isascii() else "filler", run
        )

    def _prefixed(self, tokens: Sequence[Token]) -> Lexeme:
        """Without quotes, a value takes in the next words as far as they are one known name."""
        first, terms = tokens[0], self.terms
        run, value = tokens[:1], first.value
        for longer in _runs([first._replace(prefix=""), *tokens[1:]]):
            name = first.value + self.text[first.end : longer[-1].end]
            if len(longer) > 1 and terms.is_known(first.prefix, name):
                run, value = tokens[: len(longer)], name
                break
        return Lexeme("term", run, Found(terms.exact(first.prefix, value, self._typed(run))))

    def _writing(self, lead: Sequence[Token], rest: Sequence[Token]) -> Lexeme:
        """Words such as "that says" are followed by writing, up to any word that joins."""
        language = self.terms.language
        more = takewhile(lambda t: t.is_word and not language.senses(key_of(t.value)), rest[1:])
        sought = [rest[0], *(more if rest[0].is_word else ())]
        value, run = " ".join(token.value for token in sought), [*lead, *sought]
        return Lexeme("term", run, Found(self.terms.exact("text", value, self._typed(run))))

    def _folder_or_file(self, run: Sequence[Token], typed: str) -> Lexeme | None:
        """Return a folder's or a file's name together with what its words mean otherwise."""
        if (named := self.terms.folder_or_file(typed, typed)) is None:
            return None
        inner: list[Lexeme] = []
        otherwise: Expression = replace(named, words=typed)
        with suppress(InputError):
            otherwise = self.compose(inner := self.lexemes(run, with_files=False))
        if isinstance(otherwise, Group) and not otherwise.parts:  # The folder is named "Photos".
            return None
        if isinstance(otherwise, Group) or otherwise.is_negated or otherwise.chip.corrected:
            term = replace(named, chip=replace(named.chip, restricts=False), besides=otherwise)
        elif otherwise.words and self.terms.is_only_a_name(typed):
            term = named
        elif otherwise.words:
            chip = replace(named.chip, restricts=False)
            term = replace(otherwise, chip=chip, filters=named.filters, files=named.files)
        elif len(inner) > 1 or _is_exact(otherwise):
            return None
        else:
            term = replace(otherwise, filters=otherwise.filters + named.filters, files=named.files)
        is_ambiguous = len(inner) == 1 and inner[0].found and inner[0].found.is_ambiguous
        return Lexeme("term", run, Found(term, bool(is_ambiguous)))

    def _typed(self, run: Sequence[Token]) -> str:
        return self.text[run[0].start : run[-1].end]


def _runs(tokens: Sequence[Token]) -> Iterator[Sequence[Token]]:
    """Yield the runs of words from the first token, the longest first. Signs may lie inside one."""
    plain = list(takewhile(lambda t: not t.prefix and t.kind != "quoted", tokens[:_LONGEST_RUN]))
    for length in range(len(plain), 0, -1):
        ends = plain[0].value, plain[length - 1].value
        if length == 1 or all(any(map(str.isalnum, end)) for end in ends):
            yield plain[:length]


def _is_exact(term: Term) -> bool:
    """A folder named "2019" or "Videos" may hold anything, and the files themselves know better."""
    return term.chip.kind in ("kind", "rating") or not any(map(str.isalpha, term.chip.typed))
