"""Searches as rows. Every write returns the edits that `revert` takes back."""

import json
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple
from typing import Any, NamedTuple

from desktop_cbir.catalogue.database import Database
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.query import (
    Answer,
    Cutout,
    Look,
    Query,
    StoredSearch,
    dump_filter,
    load_filter,
)
from desktop_cbir.records import Box

_BOX = "box_left, box_top, box_right, box_bottom"
_MARK = f"relevant, round, {_BOX}, seconds"
_CUTOUT = f"jpeg, scene, picture, {_BOX}"
_COLUMNS = "name", "text", "tag", "method", "filter", "cut", "round"
_LOOK = "look "


class SearchEdit(NamedTuple):
    """A change to one part of a search, in values that JSON can hold.

    `part` is a column, "examples", "shown" (whether the window shows it), a marked photo's id, or
    "look " and the id of a photo that was looked at closer.
    """

    search: int
    part: str | int
    before: Any
    after: Any


class Searches:
    """Call the writes within a transaction."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def named(self, folder: int) -> dict[str, int]:
        """Return the ids of a folder's saved searches, by name."""
        sql = "SELECT name, id FROM searches WHERE folder = ? AND name IS NOT NULL ORDER BY name"
        return dict(self._db.rows(sql, folder))

    def shown(self, folder: int) -> int | None:
        """Return the search that a folder's window shows."""
        search: int | None = self._db.value("SELECT search FROM folders WHERE id = ?", folder)
        return search

    def load(self, search: int) -> StoredSearch | None:
        """Return a search, unless it had no name and has been cleared away."""
        sql = f"SELECT {', '.join(_COLUMNS)}, looks, seen_up_to FROM searches WHERE id = ?"
        for name, text, tag, method, where, cut, round, looks, seen in self._db.rows(sql, search):
            sql = f"SELECT photo, {_CUTOUT} FROM examples WHERE search = ? ORDER BY rowid"
            examples = self._db.rows(sql, search)
            marks = self._db.rows(f"SELECT photo, {_MARK} FROM marks WHERE search = ?", search)
            query = Query(
                tuple(photo for photo, *_ in examples if photo),
                tuple(
                    Cutout(row[1], row[2], row[3], _box(row[4:])) for row in examples if not row[0]
                ),
                text=text,
                tag=tag,
                marks={photo: _answer(values) for photo, *values in marks},
                method=method,
                where=load_filter(where),
                cut=cut,
                round=round,
                seen_up_to=seen,
                looks={int(p): Look(Box(*v[:4]), *v[4:]) for p, v in json.loads(looks).items()},
            )
            return StoredSearch(search, name, query)
        return None

    def add(self, scope: Scope, query: Query) -> int:
        """Store a search that has no name yet."""
        search = self._db.insert("INSERT INTO searches (folder) VALUES (?)", scope.id)
        pictures = ((search, *cutout[:3], *_edges(cutout.box)) for cutout in query.pictures)
        self._db.many(f"INSERT INTO examples (search, {_CUTOUT}) VALUES (?{', ?' * 7})", pictures)
        self.update(search, Query(), query)
        self.see(search, query.seen_up_to)
        return search

    def update(self, search: int, before: Query, after: Query) -> list[SearchEdit]:
        """Store how `after` differs from `before`. What others changed meanwhile stays."""
        old, new = _parts(before), _parts(after)
        changed = (part for part in old | new if old.get(part) != new.get(part))
        return self._write((search, part, new.get(part)) for part in changed)

    def reword(self, folder: int, reworded: Callable[[str], str]) -> None:
        """Change, once, the text of each search that an earlier release stored in a folder."""
        sql = "SELECT id, text FROM searches WHERE folder = ? AND is_old"
        for search, text in self._db.rows(sql, folder):
            sql = "UPDATE searches SET text = ?, is_old = NULL WHERE id = ? AND is_old"
            self._db.rows(sql, reworded(text), search)

    def see(self, search: int, newest_photo: int) -> None:
        """Note that the photos up to this one are not new to a search."""
        self._db.rows("UPDATE searches SET seen_up_to = ? WHERE id = ?", newest_photo, search)

    def name(self, scope: Scope, search: int, name: str | None) -> list[SearchEdit]:
        """Name a search, in place of any other of that name. None deletes it from the list."""
        other = self.named(scope.id).get(name or "", search)
        return self._write([(other, "name", None)] * (other != search) + [(search, "name", name)])

    def show(self, scope: Scope, search: int) -> list[SearchEdit]:
        """Make a search the one that the folder's window shows."""
        old = self.shown(scope.id) or search
        return self._write([(old, "shown", False)] * (old != search) + [(search, "shown", True)])

    def revert(self, edits: list[SearchEdit]) -> list[SearchEdit]:
        """Take edits back, except where a newer one stands. Reverting the result redoes them."""
        return self._write(
            (search, part, before)
            for search, part, before, after in reversed(edits)
            if self._read(search, part) == after
        )

    def hand_over(self, old: int, new: Scope, copy: Callable[[Query], Query] | None = None) -> None:
        """Move a folder's searches to another or, with `copy`, give that one what it returns."""
        shown = self.shown(old)
        for search in filter(None, dict.fromkeys([*self.named(old).values(), shown])):
            if (stored := self.load(search)) is None:
                continue
            name, taken = stored.name, self.named(new.id)
            while name in taken:
                name = f"{name} (2)"
            if copy:
                search = self.add(new, copy(stored.query))
            sql = "UPDATE searches SET folder = ?, name = ? WHERE id = ?"
            self._db.rows(sql, new.id, name, search)
            self._touch(search)
            in_use = self.load(self.shown(new.id) or 0)
            if stored.id == shown and (in_use is None or in_use.query.is_blank):
                self.show(new, search)
        if not copy:
            self._db.rows("UPDATE searches SET folder = ? WHERE folder = ?", new.id, old)
            self._db.rows("UPDATE folders SET search = NULL WHERE id = ?", old)

    def clear_unused(self, before: float) -> None:
        """Delete the searches that have no name and no window, and were last used before then."""
        unused = """(SELECT id FROM searches WHERE name IS NULL AND touched < ?
                     AND id NOT IN (SELECT search FROM folders WHERE search IS NOT NULL))"""
        for table, column in ("marks", "search"), ("examples", "search"), ("searches", "id"):
            self._db.rows(f"DELETE FROM {table} WHERE {column} IN {unused}", before)

    def _write(self, values: Iterable[tuple[int, str | int, Any]]) -> list[SearchEdit]:
        edits = []
        for search, part, value in values:
            if (before := self._read(search, part)) != value:
                self._set(search, part, value)
                edits.append(SearchEdit(search, part, before, value))
        for search in {edit.search for edit in edits}:
            self._touch(search)
        return edits

    def _touch(self, search: int) -> None:
        self._db.rows("UPDATE searches SET touched = ? WHERE id = ?", time.time(), search)
        sql = """UPDATE folders SET search_revision = search_revision + 1
                 WHERE id = (SELECT folder FROM searches WHERE id = ?)"""
        self._db.rows(sql, search)

    def _read(self, search: int, part: str | int) -> Any:
        if isinstance(part, int):
            sql = f"SELECT {_MARK} FROM marks WHERE search = ? AND photo = ?"
            return next(map(list, self._db.rows(sql, search, part)), None)
        if part.startswith(_LOOK):
            looks = json.loads(self._db.value("SELECT looks FROM searches WHERE id = ?", search))
            return looks.get(part.removeprefix(_LOOK))
        if part == "examples":
            sql = "SELECT photo FROM examples WHERE search = ? AND photo ORDER BY rowid"
            return [photo for (photo,) in self._db.rows(sql, search)]
        if part == "shown":
            return bool(self._db.value("SELECT 1 FROM folders WHERE search = ?", search))
        return self._db.value(f"SELECT {_column(part)} FROM searches WHERE id = ?", search)

    def _set(self, search: int, part: str | int, value: Any) -> None:
        if isinstance(part, int) and value is None:
            self._db.rows("DELETE FROM marks WHERE search = ? AND photo = ?", search, part)
        elif isinstance(part, int):
            self._db.rows(f"REPLACE INTO marks VALUES (?{', ?' * 8})", search, part, *value)
        elif part.startswith(_LOOK):
            sql = "UPDATE searches SET looks = json_patch(looks, ?) WHERE id = ?"
            self._db.rows(sql, json.dumps({part.removeprefix(_LOOK): value}), search)
        elif part == "examples":
            self._db.rows("DELETE FROM examples WHERE search = ? AND photo", search)
            sql = "INSERT INTO examples (search, photo) VALUES (?, ?)"
            self._db.many(sql, ((search, photo) for photo in value))
        elif part == "shown":
            sql = """UPDATE folders SET search = ?
                     WHERE id = (SELECT folder FROM searches WHERE id = ?)"""
            self._db.rows(sql, search if value else None, search)
        else:  # An undo may bring back a name that another search has taken since.
            sql = f"UPDATE OR IGNORE searches SET {_column(part)} = ? WHERE id = ?"
            self._db.rows(sql, value, search)


def _column(part: str) -> str:
    return _COLUMNS[_COLUMNS.index(part)]


def _parts(query: Query) -> dict[str | int, Any]:
    parts: dict[str | int, Any] = {
        "examples": list(map(int, query.examples)),
        "text": query.text,
        "tag": query.tag,
        "method": query.method,
        "filter": query.where and dump_filter(query.where),
        "cut": query.cut,
        "round": query.round,
    }
    for photo, (relevant, round, box, seconds) in query.marks.items():
        parts[int(photo)] = [int(relevant), round, *_edges(box), seconds]
    for photo, look in query.looks.items():
        parts[f"{_LOOK}{photo}"] = [*_edges(look.box), *look[1:]]
    return parts


def _answer(values: list[Any]) -> Answer:
    relevant, round, *edges, seconds = values
    return Answer(bool(relevant), round, _box(edges), seconds)


def _edges(box: Box | None) -> tuple[float | None, ...]:
    return astuple(box) if box else (None,) * 4


def _box(edges: Sequence[Any]) -> Box | None:
    return None if None in edges else Box(*edges)
