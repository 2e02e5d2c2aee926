"""What tells a folder that the user excluded or brought back, should it get another path."""

from typing import NamedTuple

from desktop_cbir.catalogue.database import Database


class FolderSample(NamedTuple):
    """A folder's inode if it is known, and the sizes of a few of its files by relative path."""

    inode: int | None
    sizes: dict[bytes, int]


class FolderSamples:
    """A folder's path is absolute, and ends in "/"."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def all(self) -> dict[bytes, FolderSample]:
        """Return the sample of each folder of which the user has spoken."""
        sql = """SELECT path, inode, name, size FROM folders INDEXED BY unusual_folders
                 LEFT JOIN folder_samples ON folder = id
                 WHERE coalesce(excluded, hidden) NOT NULL AND excluded NOT NULL"""
        samples: dict[bytes, FolderSample] = {}
        for path, inode, name, size in self._db.rows(sql):
            sample = samples.setdefault(path, FolderSample(inode, {}))
            sample.sizes.update({name: size} if name else {})
        return samples

    def set(self, path: bytes, sample: FolderSample) -> None:
        """Store a known folder's sample in place of its last one."""
        with self._db.transaction():
            folder = self._db.value("SELECT id FROM folders WHERE path = ?", path)
            self._db.rows("UPDATE folders SET inode = ? WHERE id = ?", sample.inode, folder)
            self._db.rows("DELETE FROM folder_samples WHERE folder = ?", folder)
            rows = ((folder, *file) for file in sample.sizes.items())
            self._db.many("INSERT INTO folder_samples VALUES (?, ?, ?)", rows)
