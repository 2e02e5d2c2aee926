"""A `Filter` as SQL on the table of photos."""

import os
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from typing import Any

from desktop_cbir.base.text import folded, readable
from desktop_cbir.catalogue.database import AMONG, listed
from desktop_cbir.catalogue.facts import StoredFacts, meant
from desktop_cbir.catalogue.labels import Labels
from desktop_cbir.catalogue.ocr import OcrTexts, sought
from desktop_cbir.catalogue.people import People
from desktop_cbir.catalogue.ratings import AT_LEAST
from desktop_cbir.catalogue.scopes import Scope, between
from desktop_cbir.media.shots import VIDEO
from desktop_cbir.records import Filter

Clause = tuple[str, list[Any]]

_TAGGED = f"+id IN (SELECT photo FROM tags WHERE tag {AMONG})"
_WITH_FACT = "+id IN (SELECT photo FROM facts WHERE {})"
_SAYING = f"""id IN (SELECT id FROM photos WHERE picture {AMONG} UNION
                     SELECT photo FROM facts WHERE words NOT NULL AND instr(words, ?))"""
# Nanoseconds in 64 bits end soon after this.
_LAST_DAY = date(2200, 1, 1)


class Conditions:
    """Tags, places, people and cameras are looked up first, so that SQL compares exactly."""

    def __init__(
        self, facts: StoredFacts, writing: OcrTexts, labels: Labels, people: People
    ) -> None:
        self._people = people
        self._facts, self._writing, self._labels = facts, writing, labels

    def of(self, scope: Scope, where: Filter) -> Clause:
        """Return SQL that follows another condition, with its parameters."""
        clauses = [*_by_file(scope, where), *self._by_facts(scope, where)]
        return "".join(f" AND {sql}" for sql, _ in clauses), [v for _, vs in clauses for v in vs]

    def _by_facts(self, scope: Scope, where: Filter) -> Iterator[Clause]:
        for tag in where.tags:
            yield _TAGGED, [listed(self._labels.spellings(tag))]
        if where.place:
            yield _among("place", self._facts.places_named(where.place))
        if where.camera:
            yield _among("camera", meant(where.camera, self._facts.census(scope).cameras))
        if where.person:
            names = self._people.names()
            people = set(meant(where.person, set[str]().union(*names.values())))
            yield f"+id {AMONG}", [listed(p for p in names if not people.isdisjoint(names[p]))]
        if where.rating:
            yield f"+id IN ({AT_LEAST})", [where.rating] * 2
        if area := where.area:
            across = "AND" if area.west <= area.east else "OR"
            sql = f"latitude BETWEEN ? AND ? AND (longitude >= ? {across} longitude <= ?)"
            yield _WITH_FACT.format(sql), [area.south, area.north, area.west, area.east]
        if where.text and not sought(where.text):
            yield "FALSE", []
        for word, as_prefix in sought(where.text):
            pictures = listed(self._writing.holding(word, as_prefix))
            yield _SAYING, [pictures, f" {word}" + " " * (not as_prefix)]


def _among(fact: str, values: list[int] | list[str]) -> Clause:
    return _WITH_FACT.format(f"{fact} {AMONG}"), [listed(values)]


def _by_file(scope: Scope, where: Filter) -> Iterator[Clause]:
    if inner := where.folder.rstrip("/"):
        yield between(scope.root + os.fsencode(inner) + b"/"), []
    if where.untagged:
        yield "NOT EXISTS (SELECT 1 FROM tags WHERE photo = id)", []
    if day := where.since:
        yield "iif(dated IS NULL, modified >= ?, dated >= ?)", [_midnight(day, 0), str(day)[:10]]
    if day := where.until:
        last = f"{str(day)[:10]}T24"
        yield "iif(dated IS NULL, modified < ?, dated < ?)", [_midnight(day, 1), last]
    if where.name:
        yield "instr(name, ?)", [folded(readable(where.name))]
    if where.kind:
        yield f"+role {'=' if where.kind == 'video' else '!='} {VIDEO}", []


def _midnight(day: date, days_later: int) -> int:
    """Return when a day starts on this computer, in nanoseconds."""
    start = datetime.combine(min(day, _LAST_DAY) + timedelta(days_later), time())
    if start.year <= 1970:  # Windows knows no local time before the start of its clock.
        return int(max((start - datetime(1970, 1, 1)).total_seconds(), -(2**32))) * 10**9
    return int(start.timestamp()) * 10**9
