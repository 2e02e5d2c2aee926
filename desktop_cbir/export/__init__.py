"""Tags out to tables, sidecars, copies and originals, and in from tables."""

from desktop_cbir.export.formats import export_photos
from desktop_cbir.export.listing import import_table

__all__ = ["export_photos", "import_table"]
