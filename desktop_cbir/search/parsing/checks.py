"""What logic says about an expression: which facts exclude each other, and whether it can hold."""

from collections.abc import Callable
from functools import cache

import numpy as np

from desktop_cbir.base.arrays import Floats, Ints
from desktop_cbir.errors import InputError
from desktop_cbir.search.expression import Expression, Term, evaluate, joined, terms_of
from desktop_cbir.search.parsing.language import key_of
from desktop_cbir.search.parsing.tokens import PREFIXES

MAX_TERMS = 16


def with_either(expression: Expression, places_of: Callable[[str], list[int]]) -> Expression:
    """Read "2018 2019" and "Lisbon and Porto" as either, since no photo could have both.

    `places_of` returns the places that a name covers, so "Lisbon, Portugal" stays both.
    """
    if isinstance(expression, Term):
        return expression

    def exclude(one: Term, other: Term) -> bool:
        kind = one.chip.kind
        if kind != other.chip.kind or one.is_negated or other.is_negated:
            return False
        if kind == "date":
            periods = one.periods + other.periods
            are_apart = not (_on_each_day(one) * _on_each_day(other)).any()
            return not any(p.is_open for p in periods) and (
                are_apart or not any(p.yearly for p in periods)
            )
        if _has_prefix(one) or _has_prefix(other):
            return False
        if kind == "place":
            return set(places_of(one.chip.value)).isdisjoint(places_of(other.chip.value))
        return kind in ("camera", "kind") and set(one.filters).isdisjoint(other.filters)

    groups: list[list[Expression]] = []
    for part in (with_either(part, places_of) for part in expression.parts):
        for group in groups:
            if isinstance(part, Term) and all(
                isinstance(t, Term) and exclude(t, part) for t in group
            ):
                group.append(part)
                break
        else:
            groups.append([part])
    return joined((joined(group, is_any=True) for group in groups), expression.is_any)


def checked(expression: Expression) -> Expression:
    """Return an expression, unless it has too many terms or no photo could match it."""
    if len(terms := terms_of(expression)) > MAX_TERMS:
        raise InputError(f"The search has {len(terms)} terms, and the limit is {MAX_TERMS}.")
    kept, refused = ({_meaning(t) for t in terms if t.is_negated == way} for way in (False, True))
    if both := sorted(kept & refused):
        cases = np.arange(2 ** len(both))

        def in_each_case(term: Term) -> Floats:
            if _meaning(term) not in both:
                return np.ones(1)
            return np.asarray((cases >> both.index(_meaning(term)) & 1) != term.is_negated, float)

        if not evaluate(expression, in_each_case).any():
            name = next(term.chip.value for term in terms if _meaning(term) in both)
            raise InputError(
                f"The search contradicts itself: it both wants and leaves out “{name}”."
            )
    dates = [term.chip.typed for term in terms if term.periods]
    if len(dates) > 1 and not evaluate(expression, _on_each_day).any():
        raise InputError(f"The search contradicts itself: no day fits “{'” and “'.join(dates)}”.")
    return expression


def _meaning(term: Term) -> tuple[str, str]:
    return term.chip.kind, key_of(term.chip.value)


def _has_prefix(term: Term) -> bool:
    return term.chip.typed.lower().startswith(tuple(f"{prefix}:" for prefix in PREFIXES))


def _on_each_day(term: Term) -> Floats:
    """Return on which days a term can hold. One that is no date can on any."""
    if not term.periods:
        return np.ones(1)
    holds = np.any([period.holds(_every_day()) for period in term.periods], 0)
    return np.asarray(holds != term.is_negated, np.float32)


@cache
def _every_day() -> Ints:
    """Return the days, as YYYYMMDD, from before the first photograph until far ahead."""
    days = np.arange("1800-01-01", "2200-01-01", dtype="datetime64[D]")
    months = days.astype("datetime64[M]")
    years, month = np.divmod(months.astype(int), 12)
    return np.asarray(10_000 * (years + 1970) + 100 * (month + 1) + (days - months).astype(int) + 1)
