"""The undo journal: each thing that the user did to tags or searches, and how to take it back."""

import json
import time
from collections.abc import Sequence
from datetime import datetime

from desktop_cbir.catalogue.database import Database
from desktop_cbir.catalogue.labels import Edit, Labels
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.catalogue.searches import SearchEdit, Searches
from desktop_cbir.records import Step

# A missing photo, and the file that it was taken to have become, before and after.
HeirEdit = tuple[int, int | None, int | None]
# A step is forgotten once it is both this far back and this old.
_STEPS_KEPT, _SECONDS_KEPT = 1000, 30 * 86_400


class Journal:
    """Each folder has its own line of steps. A new step abandons those that were undone."""

    def __init__(self, database: Database, labels: Labels, searches: Searches) -> None:
        self._db, self._labels, self._searches = database, labels, searches

    def record(
        self,
        scope: Scope,
        label: str,
        tags: Sequence[Edit] = (),
        searches: Sequence[SearchEdit] = (),
        heirs: Sequence[HeirEdit] = (),
    ) -> int | None:
        """Note edits as one step, within their transaction. Return its id, if there are any."""
        if not (tags or searches or heirs):
            return None
        self._keep(step := self._add(scope, label), "done", tags, searches, heirs)
        return step

    def begin(self, scope: Scope, label: str) -> int:
        """Note a step whose work is stored elsewhere, and counts while the step is not undone."""
        self._revise(step := self._add(scope, label))
        return step

    def steps(self, scope: Scope) -> list[Step]:
        """Return the steps that can be undone or redone, oldest first."""
        sql = """SELECT label, time, state = 'undone' FROM steps
                 WHERE folder = ? AND state != 'abandoned' ORDER BY id"""
        return [
            Step(label, datetime.fromtimestamp(seconds), bool(undone))
            for label, seconds, undone in self._db.rows(sql, scope.id)
        ]

    def next(self, scope: Scope, undo: bool) -> tuple[int, str] | None:
        """Return the id and label of the step that an undo, or else a redo, would reach."""
        state, order = ("done", "DESC") if undo else ("undone", "")
        sql = f"""SELECT id, label FROM steps WHERE folder = ? AND state = ?
                  ORDER BY id {order} LIMIT 1"""
        return next(iter(self._db.rows(sql, scope.id, state)), None)

    def turn(self, step: int, undo: bool) -> bool:
        """Undo or redo a step. Return False if that has happened already, or it is forgotten."""
        with self._db.transaction():
            sql = "SELECT edits FROM steps WHERE id = ? AND (state = 'done') = ?"
            if (text := self._db.value(sql, step, undo)) is None:
                return False
            sql = "SELECT photo, tag, old, new FROM label_edits WHERE step = ? ORDER BY place"
            tags = self._labels.revert([Edit(*row) for row in self._db.rows(sql, step)])
            edits, heirs = json.loads(text)
            searches = self._searches.revert([SearchEdit(*edit) for edit in edits])
            self._db.many(
                "UPDATE photos SET heir = ?2 WHERE id = ?1 AND heir IS ?3 AND state", heirs
            )
            heirs = [(photo, after, before) for photo, before, after in heirs]
            self._keep(step, "undone" if undo else "done", tags, searches, heirs)
            self._revise(step)
            sql = """SELECT id FROM photos WHERE picture IN (SELECT picture FROM sightings
                     WHERE step = ?1 UNION ALL SELECT picture FROM face_notes WHERE step = ?1)"""
            self._labels.revise([photo for (photo,) in self._db.rows(sql, step)])
        return True

    def _add(self, scope: Scope, label: str) -> int:
        sql = "UPDATE steps SET state = 'abandoned' WHERE folder = ? AND state = 'undone'"
        self._db.rows(sql, scope.id)
        sql = "INSERT INTO steps VALUES (NULL, ?, ?, ?, 'done', '[[], []]')"
        step = self._db.insert(sql, scope.id, label, time.time())
        self._forget_old(step)
        return step

    def _keep(
        self,
        step: int,
        state: str,
        tags: Sequence[Edit],
        searches: Sequence[SearchEdit],
        heirs: Sequence[HeirEdit],
    ) -> None:
        sql = "UPDATE steps SET state = ?, edits = ? WHERE id = ?"
        self._db.rows(sql, state, json.dumps([searches, heirs]), step)
        self._db.rows("DELETE FROM label_edits WHERE step = ?", step)
        rows = ((step, place, *edit) for place, edit in enumerate(tags))
        self._db.many("INSERT INTO label_edits VALUES (?, ?, ?, ?, ?, ?)", rows)

    def _revise(self, step: int) -> None:
        """Let a window see that the journal has moved, even if the step had nothing left to do."""
        sql = """UPDATE folders SET search_revision = search_revision + 1
                 WHERE id = (SELECT folder FROM steps WHERE id = ?)"""
        self._db.rows(sql, step)

    def _forget_old(self, newest: int) -> None:
        sql = "SELECT id, time FROM steps WHERE id <= ? AND time < ? ORDER BY id DESC LIMIT 1"
        for last, then in self._db.rows(sql, newest - _STEPS_KEPT, time.time() - _SECONDS_KEPT):
            self._db.rows("DELETE FROM label_edits WHERE step <= ?", last)
            undone = "SELECT id FROM steps WHERE id <= ? AND state != 'done'"
            for table in "kept_apart", "sightings", "face_notes":
                self._db.rows(f"DELETE FROM {table} WHERE step IN ({undone})", last)
            self._db.rows("DELETE FROM steps WHERE id <= ?", last)
            self._searches.clear_unused(then)
