"""The one parser of the window, the commands and Python."""

from dataclasses import dataclass, field, replace
from datetime import date

from desktop_cbir.errors import InputError
from desktop_cbir.records import Chip, Filter
from desktop_cbir.search.expression import (
    Expression,
    Group,
    Term,
    expanded,
    substituted,
    terms_of,
)
from desktop_cbir.search.parsing.checks import checked, with_either
from desktop_cbir.search.parsing.dates import DateReader
from desktop_cbir.search.parsing.grammar import compose
from desktop_cbir.search.parsing.language import Language
from desktop_cbir.search.parsing.lexer import Lexeme, Lexer
from desktop_cbir.search.parsing.names import KnownNames
from desktop_cbir.search.parsing.phrases import words_term
from desktop_cbir.search.parsing.terms import TermReader
from desktop_cbir.search.parsing.tokens import tokens_of


@dataclass(frozen=True)
class ParsedText:
    """A search's `text`, and the `expression` that it means."""

    text: str = ""
    expression: Expression = field(default_factory=Group)

    @property
    def terms(self) -> list[Term]:
        """Return the terms in the order in which they were typed."""
        return sorted(terms_of(self.expression), key=lambda term: term.spans)

    @property
    def chips(self) -> list[Chip]:
        """Return how the text was read, less the plain words about what the picture shows."""
        return [t.chip for t in self.terms if t.chip.kind != "words" or t.is_negated]

    @property
    def words(self) -> list[str]:
        """Return the phrases that only a model or writing can answer."""
        return [term.words for term in self.terms if term.chip.kind == "words"]


@dataclass(frozen=True)
class Parser:
    """Reads texts as they are meant in one library `today`, given what its models can do."""

    names: KnownNames
    language: Language
    today: date
    recognises_faces: bool
    knows_subjects: bool

    def parse(self, text: str) -> ParsedText:
        """Return what a text means, or refuse it with the cause."""
        lexemes = self.lexemes(text)
        expression = compose(lexemes, text, self.language)
        if expression == Group() and lexemes:
            if not any(each.role in ("filler", "photo", "preposition") for each in lexemes):
                raise InputError(f"“{text.strip()}” names nothing to search for.")
            words = words_term(text.strip(), text.strip(), "", self.language)
            expression = replace(words, spans=((0, len(text)),))
        expression = checked(with_either(expression, self.names.places_of))
        learned = [term for term in terms_of(expanded(expression)) if term.is_learned]
        if len(learned) > 1 or any(term.is_negated for term in learned):
            expression = substituted(expression, self._in_company)
        return ParsedText(text, expression)

    def lexemes(self, text: str) -> list[Lexeme]:
        """Return a text's names, dates, joining words and other words."""
        dates = DateReader(self.language, self.today)
        terms = TermReader(self.names, self.language, dates, self.recognises_faces)
        lexer = Lexer(text, terms, lambda lexemes: compose(lexemes, text, self.language))
        return lexer.lexemes(tokens_of(text))

    def _in_company(self, term: Term) -> Term:
        """Make a tag exact if no model could judge it well enough to combine it with others."""
        if term.besides:
            return replace(term, besides=substituted(term.besides, self._in_company))
        is_person = term.chip.kind == "person"
        if not term.tags or (self.recognises_faces if is_person else self.knows_subjects):
            return term
        filters = term.filters + tuple(Filter(tags=(tag,)) for tag in term.tags)
        return replace(term, chip=replace(term.chip, restricts=True), filters=filters, tags=())
