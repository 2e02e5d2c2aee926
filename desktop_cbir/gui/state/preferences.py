"""How the user likes the window: kept between runs, apart from the catalogue."""

import json
from typing import Any

from PySide6.QtCore import QSettings

from desktop_cbir.base.locations import data_folder

_DEFAULTS: dict[str, Any] = {
    "theme": "system",
    "thumbnail_size": 140,
    "details": False,
    "browsing_order": "date",
    "search_order": "relevance",
    "captions": "",
    "sections": ["Folders", "People", "Tags", "Albums", "Searches"],
    "uses_sidecars": False,
    "write_sidecars": False,
    "naming": "auto",
    "export": {},
    "view": {},
    "recent": [],
    "unread_kinds": [],
    "method": "plfsvm",
    "tagger": "auto",
    "largest_regions": False,
    "offer_model": True,
    "offer_parts": True,
    "offer_second_model": True,
    "second_model": False,  # The user has agreed to it, so every folder gets it.
    "writing": True,
    "look_closer": True,
    "zoom_to_boxes": False,
}


class Preferences:
    """JSON values by name."""

    def __init__(self) -> None:
        self._store = QSettings(str(data_folder() / "window.ini"), QSettings.Format.IniFormat)

    def __getitem__(self, name: str) -> Any:
        text = self._store.value(name)
        return json.loads(text) if isinstance(text, str) else _DEFAULTS.get(name)

    def __setitem__(self, name: str, value: Any) -> None:
        self._store.setValue(name, json.dumps(value))

    def save(self) -> None:
        """Write now, instead of at the next idle moment."""
        self._store.sync()
