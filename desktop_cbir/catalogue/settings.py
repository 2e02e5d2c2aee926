"""Settings that hold for every folder."""

import json
import os
from typing import Any

from desktop_cbir.catalogue.database import Database


class Settings:
    """JSON values by name."""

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
