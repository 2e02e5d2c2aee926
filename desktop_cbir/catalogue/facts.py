"""Each photo's place, camera, people and the like, and which of them a name means."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from desktop_cbir.base.arrays import NO_ROWS, Floats, Ints
from desktop_cbir.base.text import leaf, plain_words
from desktop_cbir.catalogue.database import AMONG, Database, listed
from desktop_cbir.catalogue.folders import Folders
from desktop_cbir.catalogue.scopes import Scope, Scopes
from desktop_cbir.media.facts import Facts
from desktop_cbir.media.formats import content_key

_SPELLING = 2  # The version of `plain_words`, in which the names of places are stored.


@dataclass(frozen=True, eq=False)
class Census:
    """How many of a scope's photos have each place (by id) and camera."""

    places: Counter[int]
    place_names: dict[int, str]
    cameras: Counter[str]

    @cached_property
    def levels(self) -> Counter[str]:
        """Return how many photos lie in each country, region and town, by its whole path."""
        counts: Counter[str] = Counter()
        for place, count in self.places.items():
            names = self.place_names[place].split("|")
            counts.update({"|".join(names[: at + 1]): count for at in range(len(names))})
        return counts


def meant(typed: str, names: Iterable[str]) -> list[str]:
    """Return the names that are what was typed or, if none is, those that hold its words."""
    wanted, plain = plain_words(typed), {name: plain_words(name) for name in names}
    if not wanted:
        return [name for name in plain if name == typed]
    same = [name for name in plain if plain[name] == wanted]
    return same or [name for name in plain if f" {wanted} " in f" {plain[name]} "]


class StoredFacts:
    """A photo of which nothing is known but its date has no row."""

    def __init__(self, database: Database, folders: Folders, scopes: Scopes) -> None:
        self._db, self._folders, self._scopes = database, folders, scopes
        self._census: tuple[object, Census] | None = None

    def record(self, photo: int, facts: Facts) -> None:
        """Store a photo's facts in place of its last ones. Call it within a transaction."""
        taken, told = facts.taken, "\n".join(filter(None, [facts.title, facts.caption]))
        self._db.rows(
            "UPDATE photos SET dated = ?, precision = ? WHERE id = ?",
            *(taken and taken.start.isoformat(), taken and taken.precision, photo),
        )
        row = (
            *(photo, *(facts.position or (None, None)), self._place(facts), facts.camera),
            *(facts.lens, facts.rating, facts.title, facts.caption),
            *("\n".join(facts.people) or None, f" {plain_words(told)} " if told else None),
            facts.is_rated_beside,
        )
        wanted = [row] if facts != Facts(taken) else []
        if self._db.rows("SELECT * FROM facts WHERE photo = ?", photo) != wanted:
            self._db.rows("DELETE FROM facts WHERE photo = ?", photo)
            self._db.many(f"INSERT INTO facts VALUES (?{', ?' * 11})", wanted)
            self._folders.revise_photos([photo])

    def census(self, scope: Scope) -> Census:
        """Return a scope's places and cameras. They are counted again after a change."""
        state, kept = (scope, self._folders.revisions(scope).photos), self._census
        if kept is None or kept[0] != state:
            kept = self._census = state, self.count(scope)
        return kept[1]

    def places_named(self, name: str) -> list[int]:
        """Return the places with a level or another name like this, or with each of "A|B"."""
        sql = "SELECT id FROM places WHERE instr(name || '|', ? || '|') = 1"
        if "|" in name and (within := self._db.rows(sql, name)):
            return [place for (place,) in within]
        sql = "SELECT place FROM place_names WHERE words = ?"
        found = [{p for (p,) in self._db.rows(sql, plain_words(n))} for n in name.split("|")]
        return sorted(set.intersection(*found))

    def place_words(self, phrases: Iterable[str], census: Census) -> set[str]:
        """Return those of some phrases, in plain words, that name one of a census's places."""
        sql = f"SELECT words, place FROM place_names WHERE words {AMONG}"
        rows = self._db.rows(sql, listed(phrases))
        return {words for words, place in rows if place in census.places}

    def any_place(self) -> bool:
        """Return whether any photo, anywhere, has a place."""
        return bool(self._db.value("SELECT 1 FROM facts WHERE place NOT NULL LIMIT 1"))

    def positions(self, scope: Scope, but: Ints) -> tuple[Floats, dict[str, tuple[float, float]]]:
        """Return the photos' (n, 2) positions, and the middle of each town, the busiest first."""
        located = f"""FROM photos CROSS JOIN facts ON photo = photos.id WHERE latitude NOT NULL
                      AND {self._scopes.inside(scope)} AND +id NOT {AMONG}"""
        spots = self._db.rows(f"SELECT latitude, longitude {located}", listed(but))
        sql = f"""SELECT (SELECT name FROM places WHERE places.id = place) AS town, avg(latitude),
                  avg(longitude) {located} AND place NOT NULL GROUP BY town ORDER BY count(*)"""
        towns = reversed(self._db.rows(sql, listed(but)))
        names: dict[str, tuple[float, float]] = {}
        for name, north, east in towns:
            names.setdefault(leaf(name), (north, east))
        return np.array(spots, float).reshape(-1, 2), names

    def count(self, scope: Scope, but: Ints = NO_ROWS) -> Census:
        """Return a census of all of a scope's photos but some."""
        sql = f"""SELECT place, facts.camera, count(*) FROM photos CROSS JOIN facts
                  ON photo = id WHERE {self._scopes.inside(scope)} AND +id NOT {AMONG}
                  GROUP BY 1, 2"""
        places, cameras = Counter[int](), Counter[str]()
        for *values, count in self._db.stream(sql, listed(but)):
            for counts, value in zip((places, cameras), values, strict=True):
                if value:
                    counts[value] += count  # type: ignore[index]
        names = self._db.rows(f"SELECT id, name FROM places WHERE id {AMONG}", listed(places))
        return Census(places, dict(names), cameras)

    def _place(self, facts: Facts) -> int | None:
        if facts.place is None:
            return None
        key = content_key(json.dumps([facts.place, facts.also_at, _SPELLING]).encode())
        place: int | None = self._db.value("SELECT id FROM places WHERE key = ?", key)
        if place is None:
            place = self._db.insert("INSERT INTO places VALUES (NULL, ?, ?)", key, facts.place)
            names = set(map(plain_words, [*facts.place.split("|"), *facts.also_at])) - {""}
            self._db.many("INSERT INTO place_names VALUES (?, ?)", ((n, place) for n in names))
        return place
