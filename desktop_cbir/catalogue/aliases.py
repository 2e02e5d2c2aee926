"""Paths that lead to one file, through a link or a second mount."""

from collections import defaultdict
from collections.abc import Sequence

from desktop_cbir.catalogue.database import Database
from desktop_cbir.catalogue.folders import Folders
from desktop_cbir.catalogue.labels import IMPORTED, TYPED, Edit, Labels, is_tag
from desktop_cbir.catalogue.scopes import GONE


class Aliases:
    """Each path has its own row among the photos, so that any folder can be opened alone.

    A library that covers several lists only the first, and `Labels` writes to them all.
    """

    def __init__(self, database: Database, labels: Labels, folders: Folders) -> None:
        self._db, self._labels, self._folders = database, labels, folders

    def candidates(self) -> list[list[int]]:
        """Return the groups of photos that have one inode, the same bytes and the same date."""
        sql = f"""SELECT group_concat(id, ' ') FROM photos INDEXED BY photos_by_inode
                  WHERE state < {GONE} AND inode AND digest NOT NULL
                  GROUP BY inode, digest, modified HAVING count(*) > 1"""
        return [sorted(map(int, ids.split())) for (ids,) in self._db.rows(sql)]

    def groups(self) -> list[list[int]]:
        """Return the photos of each file that has several paths, the one that is listed first."""
        groups = defaultdict(list)
        for photo, file in self._db.rows("SELECT photo, file FROM aliases ORDER BY file, rank"):
            groups[file].append(photo)
        return list(groups.values())

    def replace(self, groups: Sequence[list[int]]) -> None:
        """Store these groups in place of the old ones. A new one's photos get the tags of all."""
        with self._db.transaction():
            changed = {*map(tuple, groups)} ^ (old := {*map(tuple, self.groups())})
            self._db.rows("DELETE FROM aliases")
            self._labels.write(edit for group in changed - old for edit in self._merging(group))
            rows = ((photo, ids[0], rank) for ids in groups for rank, photo in enumerate(ids))
            self._db.many("INSERT INTO aliases VALUES (?, ?, ?)", rows)
            self._folders.revise_photos(photo for group in changed for photo in group)

    def _merging(self, photos: Sequence[int]) -> list[Edit]:
        """Return the edits after which the photos agree. Where they differ, a tag is kept."""
        states, merged = self._labels.states(photos), dict[str, str]()
        for photo in photos:
            merged |= {t: state for t, state in states[photo].items() if not is_tag(merged.get(t))}
        return [
            # An imported tag would leave again at a path that has no sidecar with it.
            Edit(photo, tag, states[photo].get(tag), TYPED if state == IMPORTED else state)
            for photo in photos
            for tag, state in merged.items()
            if not is_tag(states[photo].get(tag))
        ]
