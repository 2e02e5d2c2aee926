"""A folder into the catalogue: incremental, resumable, and one bad file never stops it."""

from desktop_cbir.indexing.indexer import Indexer

__all__ = ["Indexer"]
