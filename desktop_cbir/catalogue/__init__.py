"""All SQL and all storage.

The user's work (photos' identities, tags, searches, settings) is one SQLite file. Whatever can be
rebuilt (thumbnails, vectors, regions) lies in a cache folder, keyed by content.
"""

from pathlib import Path

from desktop_cbir.catalogue import schema
from desktop_cbir.catalogue.cache import Cache
from desktop_cbir.catalogue.database import Database
from desktop_cbir.catalogue.labels import Labels
from desktop_cbir.catalogue.ledger import Ledger
from desktop_cbir.catalogue.photos import Photos
from desktop_cbir.catalogue.settings import SavedSearches, Settings


class Catalogue:
    """One user's stores. Any thread may use them, and so may other processes at the same time."""

    def __init__(self, data_folder: Path, cache_folder: Path) -> None:
        self.database = Database(data_folder / "catalogue.sqlite", schema.CATALOGUE, precious=True)
        try:
            self.cache = Cache(cache_folder)
        except BaseException:
            self.database.close()
            raise
        self.labels = Labels(self.database)
        self.photos = Photos(self.database)
        self.ledger = Ledger(self.database, self.labels)
        self.searches = SavedSearches(self.database)
        self.settings = Settings(self.database)

    def close(self) -> None:
        """Release every file. No other thread may be using the catalogue."""
        self.cache.close()
        self.database.close()
