"""All SQL and all storage.

The user's work (photos' identities, tags, searches, settings) is one SQLite file. Whatever can be
rebuilt (thumbnails, vectors, regions, writing) lies in a cache folder, keyed by content.
"""

from pathlib import Path

from desktop_cbir.catalogue.aliases import Aliases
from desktop_cbir.catalogue.apart import KeptApart
from desktop_cbir.catalogue.cache import Cache
from desktop_cbir.catalogue.conditions import Conditions
from desktop_cbir.catalogue.face_notes import FaceNotes
from desktop_cbir.catalogue.face_regions import FaceRegions
from desktop_cbir.catalogue.facts import StoredFacts
from desktop_cbir.catalogue.files import Files
from desktop_cbir.catalogue.folder_samples import FolderSamples
from desktop_cbir.catalogue.folders import Folders
from desktop_cbir.catalogue.identities import Identities
from desktop_cbir.catalogue.journal import Journal
from desktop_cbir.catalogue.labels import Labels
from desktop_cbir.catalogue.people import People
from desktop_cbir.catalogue.photos import Photos
from desktop_cbir.catalogue.ratings import Ratings
from desktop_cbir.catalogue.readings import Readings
from desktop_cbir.catalogue.safekeeping import Safekeeping
from desktop_cbir.catalogue.scopes import Scopes
from desktop_cbir.catalogue.searches import Searches
from desktop_cbir.catalogue.settings import Settings
from desktop_cbir.catalogue.sidecar_owners import SidecarOwners
from desktop_cbir.catalogue.sightings import Sightings


class Catalogue:
    """One user's stores. Any thread may use them, and so may other processes at the same time."""

    def __init__(self, data_folder: Path, cache_folder: Path) -> None:
        self.safekeeping = Safekeeping(data_folder)
        self.database = self.safekeeping.database
        self.folders = Folders(self.database)
        try:
            self.cache = Cache(cache_folder, self.folders.note_damage)
        except BaseException:
            self.safekeeping.release()
            raise
        self.labels = Labels(self.database)
        self.ratings = Ratings(self.database, self.labels)
        self.scopes = Scopes(self.database)
        self.facts = StoredFacts(self.database, self.folders, self.scopes)
        self.sightings = Sightings(self.database)
        self.face_regions = FaceRegions(self.database)
        self.people = People(self.database, self.labels, self.sightings, self.face_regions)
        conditions = Conditions(self.facts, self.cache.ocr, self.labels, self.people)
        self.photos = Photos(self.database, self.scopes, conditions)
        self.files = Files(self.database, self.folders)
        self.readings = Readings(self.database, self.labels)
        self.drops = self.readings.drops
        self.sidecar_owners = SidecarOwners(self.database)
        self.identities = Identities(self.database, self.labels, self.readings, self.sidecar_owners)
        self.aliases = Aliases(self.database, self.labels, self.folders)
        self.folder_samples = FolderSamples(self.database)
        self.searches = Searches(self.database)
        self.face_notes = FaceNotes(self.database)
        self.kept_apart = KeptApart(self.database)
        self.journal = Journal(self.database, self.labels, self.searches)
        self.settings = Settings(self.database)

    def close(self) -> None:
        """Make a backup if one is due, and release every file."""
        self.cache.close()
        self.safekeeping.close()
