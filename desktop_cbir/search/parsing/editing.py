"""Rewriting a search's text after the user has changed one of its chips."""

from desktop_cbir.search.expression import Expression, Group, Term, joined, negated, substituted
from desktop_cbir.search.parsing.language import user_language
from desktop_cbir.search.parsing.parser import ParsedText
from desktop_cbir.search.parsing.tokens import quoted, tokens_of


def without_term(parsed: ParsedText, term: Term) -> str:
    """Return the text of the same search without one of its terms."""
    return spelled(_replaced(parsed.expression, term, Group()))


def with_term_negated(parsed: ParsedText, term: Term) -> str:
    """Return the text in which a term is left out, or wanted again.

    One of several alternatives is taken from among them, and left out of the whole search.
    """
    whole = parsed.expression
    if term == whole or (isinstance(whole, Group) and not whole.is_any and term in whole.parts):
        return spelled(_replaced(whole, term, negated(term)))
    if term.is_negated:
        return spelled(_replaced(whole, term, negated(term)))
    return spelled(joined([_replaced(whole, term, Group()), negated(term)]))


def with_term_as_words(parsed: ParsedText, term: Term) -> str:
    """Return the text in which what was typed for a term describes the picture."""
    start, end = term.spans[0]
    words = " ".join(
        token.value for token in tokens_of(parsed.text[start:end]) if token.kind != "minus"
    )
    return parsed.text[:start] + quoted(words) + parsed.text[end:]


def spelled(expression: Expression) -> str:
    """Return a text that means an expression, with joining words in the user's language."""
    no, either = (user_language().spellings("words", entry)[0] for entry in ("not", "or"))
    if isinstance(expression, Term):
        return f"{no} " * expression.is_negated + expression.chip.typed

    def inner(part: Expression) -> str:
        is_bare = isinstance(part, Term) and not (part.is_negated and expression.is_any)
        return spelled(part) if is_bare else f"({spelled(part)})"

    return (f" {either} " if expression.is_any else ", ").join(map(inner, expression.parts))


def _replaced(expression: Expression, old: Term, new: Expression) -> Expression:
    return substituted(expression, lambda term: new if term == old else term)
