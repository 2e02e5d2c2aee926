"""Small things that the user wants back after a restart: settings and saved searches."""

import json
import os
from typing import Any

from desktop_cbir.catalogue.database import Database


class Settings:
    """JSON values by name. A name may hold a path."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def get(self, name: str, default: Any = None) -> Any:
        """Return the stored value, or `default`."""
        text = self._db.value("SELECT value FROM settings WHERE name = ?", os.fsencode(name))
        return default if text is None else json.loads(text)

    def set(self, name: str, value: Any) -> None:
        """Store a value, unless it is stored already."""
        if self.get(name) != value:
            sql = "INSERT OR REPLACE INTO settings VALUES (?, ?)"
            self._db.rows(sql, os.fsencode(name), json.dumps(value))


class SavedSearches:
    """Searches by folder and name, each a JSON object that `search.query` defines."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def names(self, folder: bytes) -> list[str]:
        """Return the names of a folder's searches."""
        sql = "SELECT name FROM searches WHERE folder = ? ORDER BY name"
        return [name for (name,) in self._db.rows(sql, folder)]

    def load(self, folder: bytes, name: str) -> dict[str, Any] | None:
        """Return a search, or None if there is none of that name."""
        sql = "SELECT content FROM searches WHERE folder = ? AND name = ?"
        text = self._db.value(sql, folder, name)
        return dict(json.loads(text)) if text else None

    def save(self, folder: bytes, name: str, content: dict[str, Any]) -> None:
        """Store a search, in place of any other of that name."""
        sql = "INSERT OR REPLACE INTO searches VALUES (?, ?, ?)"
        self._db.rows(sql, folder, name, json.dumps(content))

    def delete(self, folder: bytes, name: str) -> None:
        """Forget a search."""
        self._db.rows("DELETE FROM searches WHERE folder = ? AND name = ?", folder, name)
