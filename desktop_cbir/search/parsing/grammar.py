"""Joining terms by and, or and not, the way that they are joined in speech."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from desktop_cbir.errors import InputError
from desktop_cbir.search.expression import Expression, Group, Term, joined, negated
from desktop_cbir.search.parsing.language import Language
from desktop_cbir.search.parsing.lexer import Lexeme
from desktop_cbir.search.parsing.phrases import with_phrases, words_term

_JOINS = "and", "with", "or", "comma"


@dataclass
class _Operand:
    """A term or a bracket, the word that joins it to the one before, and what negates it."""

    expression: Expression
    join: str = ""
    negation: str = ""

    @property
    def kind(self) -> str:
        """Return what it is about. All that a picture shows, people apart, is of one kind."""
        if isinstance(self.expression, Group):
            return "group"
        kind = self.expression.chip.kind
        return "words" if kind in ("tag", "folder", "file") else kind

    @property
    def signed(self) -> Expression:
        """Return it with its negation."""
        return negated(self.expression) if self.negation else self.expression


def compose(lexemes: Sequence[Lexeme], text: str, language: Language) -> Expression:
    """Return the expression that some lexemes make. An unmatched bracket is passed over."""
    return _group(iter(with_phrases(lexemes, text, language)), text, language, is_inner=False)


def _group(lexemes: Iterator[Lexeme], text: str, language: Language, is_inner: bool) -> Expression:
    operands: list[_Operand] = []
    join, negation = "", None
    for lexeme in lexemes:
        found: Expression = Group()
        if lexeme.role == "close" and is_inner:
            break
        if lexeme.role in _JOINS and negation is None:
            join = lexeme.role if join in ("", "comma", "and") else join
        elif lexeme.role == "preposition" and join == "and":
            join = "with"
        elif lexeme.role in ("not", "minus"):
            negation = None if negation else lexeme
        elif lexeme.role == "open":
            found = _group(lexemes, text, language, is_inner=True)
        elif lexeme.found:
            span = (negation or lexeme).span[0], lexeme.span[1]
            found = replace(lexeme.found.term, spans=(span,))
        if found != Group():
            # A bracket around one term is still a bracket.
            whole = Group((found,)) if lexeme.role == "open" else found
            operands.append(_Operand(whole, join, negation.role if negation else ""))
            join, negation = "", None
    if negation and negation.role == "not":
        raise InputError(f"Nothing follows “{text[slice(*negation.span)]}” in the search.")
    _read_lists(operands)
    _carry_negations(operands)
    return _with_alternatives(_with_whole_phrases(operands, language))


def _read_lists(operands: list[_Operand]) -> None:
    """Give the commas of "cats, dogs or birds" the meaning of its last word."""
    for before, this, after in reversed([*zip(operands, operands[1:], operands[2:], strict=False)]):
        is_list = this.join == "comma" and before.kind == this.kind == after.kind
        if is_list and after.join in ("and", "or") and not this.negation:
            this.join = after.join


def _carry_negations(operands: list[_Operand]) -> None:
    """Make "without cats or dogs" and "without cats and dogs" leave out both."""
    for at, this in enumerate(operands[1:], 1):
        before = operands[at - 1]
        if before.negation == "not" and not this.negation and this.join in ("and", "or"):
            is_first = this.kind not in (each.kind for each in operands[:at])
            if this.kind == before.kind or (this.join == "or" and is_first):
                this.join, this.negation = "and", "not"


def _with_whole_phrases(operands: list[_Operand], language: Language) -> list[_Operand]:
    """Put together the words that only facts divide, as in "old London bus"."""
    kept: list[_Operand] = []
    phrase: _Operand | None = None
    for this in operands:
        phrase = None if this.join or this.negation else phrase
        second, first = this.expression, phrase and phrase.expression
        is_words = isinstance(second, Term) and second.chip.kind == "words" and not this.negation
        if phrase and is_words and isinstance(first, Term) and isinstance(second, Term):
            words, typed = (
                f"{first.words} {second.words}",
                f"{first.chip.typed} {second.chip.typed}",
            )
            whole = words_term(
                words, typed, f"{first.unquoted} {second.unquoted}".strip(), language
            )
            phrase.expression = replace(whole, spans=first.spans + second.spans)
            continue
        kept.append(this)
        if is_words or not (isinstance(second, Term) and second.chip.restricts):
            phrase = this if is_words else None
    return kept


def _with_alternatives(operands: list[_Operand]) -> Expression:
    """Let each "or" reach back to the last operand of the next one's kind, and as far forward.

    So "Ana or Tom in Rome" has two people, and "Ana in Rome or Tom in Nice" two trips.
    """
    parts: list[tuple[list[str], Expression]] = []  # With the kinds of each one's last operands.
    left = list(operands)
    while left:
        right = [left.pop(0)]
        if right[0].join != "or" or not parts:
            parts.append(([right[0].kind], right[0].signed))
            continue
        alike = [at for at, (kinds, _) in enumerate(parts) if kinds[0] == right[0].kind]
        start = alike[-1] if alike else len(parts) - 1
        kinds = [kind for some, _ in parts[start:] for kind in some]
        while left and left[0].join not in ("or", "comma") and left[0].kind in kinds[len(right) :]:
            right.append(left.pop(0))
        sides = joined(part for _, part in parts[start:]), joined(each.signed for each in right)
        parts[start:] = [([each.kind for each in right], joined(map(_plain, sides), is_any=True))]
    return _plain(joined(part for _, part in parts))


def _plain(expression: Expression) -> Expression:
    """Return an expression without any bracket around a single part."""
    if isinstance(expression, Term):
        return expression
    return joined(map(_plain, expression.parts), expression.is_any)
