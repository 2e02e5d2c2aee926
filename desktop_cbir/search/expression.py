"""What a search's text means: terms that are joined by and, or and not."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import reduce

from desktop_cbir.base.arrays import Floats
from desktop_cbir.records import Chip, Filter
from desktop_cbir.search.periods import Period

Span = tuple[int, int]


@dataclass(frozen=True)
class Term:
    """One thing that a photo may be, or not be if its `chip` is negated.

    A photo is that for certain if it passes one of the `filters`, is one of the `files` or lies in
    one of the `periods`. A chip of the kind "is" names a property that is measured. Otherwise a
    learner judges the photo, by the photos that have one of the `tags` or by the `words`.

    `rivals` are the same words without their colour, and then with each other colour. The
    `unquoted` words are sought in writing too. A folder's or file's name may also be read as an
    expression, which holds `besides`. `spans` says where in the text it was typed.
    """

    chip: Chip
    filters: tuple[Filter, ...] = ()
    files: tuple[int, ...] = ()
    periods: tuple[Period, ...] = ()
    tags: tuple[str, ...] = ()
    words: str = ""
    rivals: tuple[str, ...] = ()
    unquoted: str = ""
    besides: "Expression | None" = None
    spans: tuple[Span, ...] = field(default=(), compare=False)

    @property
    def is_learned(self) -> bool:
        """Return whether a learner judges it."""
        return bool(self.tags or self.words or self is EXAMPLES)

    @property
    def is_negated(self) -> bool:
        """Return whether a photo must not be it."""
        return self.chip.negated


@dataclass(frozen=True)
class Group:
    """Parts that must all hold or, if it `is_any`, of which one must. Only terms are negated."""

    parts: tuple["Expression", ...] = ()
    is_any: bool = False


Expression = Term | Group
# It stands for what examples and marks show, where no words say that.
EXAMPLES = Term(Chip("examples", "", "", restricts=False))


def joined(parts: Iterable[Expression], is_any: bool = False) -> Expression:
    """Return the parts as one flat group, without repeats or empty groups."""
    flat: dict[Expression, None] = {}
    for part in parts:
        is_spread = isinstance(part, Group) and (part.is_any == is_any or not part.parts)
        flat |= dict.fromkeys(part.parts if isinstance(part, Group) and is_spread else [part])
    return next(iter(flat)) if len(flat) == 1 else Group(tuple(flat), is_any and bool(flat))


def negated(expression: Expression) -> Expression:
    """Return the opposite, by De Morgan's laws."""
    if isinstance(expression, Group):
        return joined(map(negated, expression.parts), not expression.is_any)
    return replace(expression, chip=replace(expression.chip, negated=not expression.is_negated))


def substituted(expression: Expression, change: Callable[[Term], Expression]) -> Expression:
    """Return an expression with each term changed. An empty group takes the term out."""
    if isinstance(expression, Term):
        return change(expression)
    return joined((substituted(part, change) for part in expression.parts), expression.is_any)


def expanded(expression: Expression) -> Expression:
    """Return an expression in which what holds `besides` a name stands beside it."""

    def expand(term: Term) -> Expression:
        if term.besides is None:
            return term
        besides = negated(term.besides) if term.is_negated else term.besides
        return joined([replace(term, besides=None), besides], is_any=not term.is_negated)

    return substituted(expression, expand)


def terms_of(expression: Expression) -> list[Term]:
    """Return an expression's distinct terms."""
    if isinstance(expression, Term):
        return [expression]
    return list(dict.fromkeys(term for part in expression.parts for term in terms_of(part)))


def evaluate(expression: Expression, chances: Callable[[Term], Floats]) -> Floats:
    """Return the chances that an expression with terms holds, if those are independent.

    `chances` gives those of a term as it stands, so of its absence if it is negated.
    """
    if isinstance(expression, Term):
        return chances(expression)
    parts = (evaluate(part, chances) for part in expression.parts)
    return reduce(lambda a, b: a + b - a * b if expression.is_any else a * b, parts)
