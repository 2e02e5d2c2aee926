"""What the user has said about photos and tags."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from desktop_cbir.base.arrays import NO_ROWS, Ints
from desktop_cbir.base.text import checked_tag, folded
from desktop_cbir.catalogue.database import AMONG, Database, listed
from desktop_cbir.catalogue.settings import Settings
from desktop_cbir.errors import InputError

# A tag's origin. Only IMPORTED tags, which come from a photo's own files, ever leave in a scan.
TYPED, TABLE, ACCEPTED, SEARCH, IMPORTED = "typed", "table", "accepted", "search", "imported"
# A tag that the user has confirmed in a review, and which is never doubted again.
VOUCHED = "vouched"
# Not tags: the user took this one off, or turned it down. Both are evidence against it.
DENIED = REMOVED, REJECTED = "removed", "rejected"
# Not a tag, and no evidence: the whole tag was renamed or deleted, or adding it was undone.
WITHDRAWN = "withdrawn"
# These must leave a photo's files at the next export, and no scan brings them back.
TAKEN_OFF = REMOVED, WITHDRAWN
# No tag has this name. Its label holds the photo's rating.
STARS = ""
_UNLEARNED = "unlearned tags"


class Edit(NamedTuple):
    """One photo's relation to one tag, before and after a change. None means no relation."""

    photo: int
    tag: str
    before: str | None
    after: str | None


Change = list[Edit]


def is_tag(state: str | None) -> bool:
    """Return whether a photo in this state carries the tag."""
    return state in (TYPED, TABLE, ACCEPTED, SEARCH, IMPORTED, VOUCHED)


def _despite_export(state: str | None, in_files: bool) -> str | None:
    """Return the state that means the same after an export, which the next scan reads back."""
    if in_files:
        return {None: WITHDRAWN, REJECTED: REMOVED}.get(state, state)
    return TYPED if state == IMPORTED else state


def _is_decision(edit: Edit) -> bool:
    return (edit.after or edit.before) != IMPORTED


def _is_apart(tag: str, other: str) -> bool:
    return not folded(f"{tag}|").startswith(folded(f"{other}|"))


def _rejected(state: str | None) -> str | None:
    return {None: REJECTED, WITHDRAWN: REMOVED}.get(state, state)


_AS_GOOD_AS = {(IMPORTED, TYPED), (REJECTED, REMOVED), (None, WITHDRAWN)}


@dataclass(frozen=True)
class Evidence:
    """For one tag, the ids of the photos that have it and of those that were denied it.

    `vouched` are those among `having` on which the user has confirmed it.
    """

    having: Ints
    denied: Ints
    vouched: Ints = field(default_factory=lambda: NO_ROWS)


class Labels:
    """Every write returns the `Change` that `revert` takes back."""

    def __init__(self, database: Database) -> None:
        self._db, self._settings = database, Settings(database)

    def states(self, photos: Iterable[int] | Ints) -> defaultdict[int, dict[str, str]]:
        """Return each photo's tags and refusals, in alphabetical order."""
        states: defaultdict[int, dict[str, str]] = defaultdict(dict)
        sql = f"SELECT photo, tag, state FROM labels WHERE photo {AMONG} ORDER BY photo, tag"
        for photo, tag, state in self._db.stream(sql, listed(photos)):
            states[photo][tag] = state
        return states

    def tags(self, photos: Iterable[int] | Ints) -> defaultdict[int, list[str]]:
        """Return each photo's tags, in alphabetical order."""
        tags = defaultdict(list)
        sql = f"SELECT photo, tag FROM tags WHERE photo {AMONG} ORDER BY photo, tag"
        for photo, tag in self._db.stream(sql, listed(photos)):
            tags[photo].append(tag)
        return tags

    def counts(self, photos: Ints) -> dict[str, int]:
        """Return how many of these photos carry each tag."""
        sql = f"SELECT tag, count(*) FROM tags WHERE photo {AMONG} GROUP BY tag"
        return dict(self._db.rows(sql, listed(photos)))

    def names(self) -> list[str]:
        """Return every tag in use, in any folder."""
        return [tag for (tag,) in self._db.rows("SELECT DISTINCT tag FROM tags ORDER BY tag")]

    def spellings(self, tag: str) -> list[str]:
        """Return a tag and those below it, in every letter case in which they are stored."""
        sql = """WITH RECURSIVE names (tag) AS (
                     SELECT min(tag) FROM labels UNION ALL
                     SELECT (SELECT min(tag) FROM labels WHERE tag > names.tag) FROM names
                     WHERE tag NOT NULL)
                 SELECT tag FROM names WHERE tag NOT NULL"""
        start = folded(f"{tag}|")
        return [name for (name,) in self._db.rows(sql) if folded(f"{name}|").startswith(start)]

    def evidence(self, tags: Iterable[str] | None = None) -> dict[str, Evidence]:
        """Return what may be learned of the named tags, or of all, in every folder."""
        only = "" if tags is None else f"AND tag {AMONG}"
        sql = f"""SELECT tag, group_concat(CASE WHEN state IN ('{REMOVED}', '{REJECTED}')
                  THEN -photo ELSE photo END, ' '),
                  group_concat(CASE state WHEN '{VOUCHED}' THEN photo END, ' ') FROM labels
                  WHERE state != '{WITHDRAWN}' AND tag != '{STARS}' {only} GROUP BY tag"""
        evidence = {}
        for tag, text, confirmed in self._db.stream(sql, *([] if tags is None else [listed(tags)])):
            signed = np.fromstring(text, np.int64, sep=" ")
            vouched = np.fromstring(confirmed, np.int64, sep=" ") if confirmed else NO_ROWS
            evidence[tag] = Evidence(signed[signed > 0], -signed[signed < 0], vouched)
        return {tag: evidence[tag] for tag in self.learned(evidence)}

    def learned(self, tags: Iterable[str]) -> list[str]:
        """Return those of some tags that may be suggested and reviewed."""
        albums = tuple(folded(f"{tag}|") for tag in self.unlearned())
        return [tag for tag in tags if not folded(f"{tag}|").startswith(albums)]

    def unlearned(self) -> list[str]:
        """Return the tags that are never suggested or reviewed, nor are those below them."""
        tags: list[str] = self._settings.get(_UNLEARNED, [])
        return tags

    def set_learned(self, tag: str, is_learned: bool) -> None:
        """Say whether a tag and those below it may be suggested and reviewed."""
        with self._db.transaction():
            others = [t for t in self.unlearned() if _is_apart(t, tag)]
            if is_learned and (above := next((t for t in others if not _is_apart(tag, t)), None)):
                raise InputError(f"{tag} lies below {above}, which is not learned.")
            self._settings.set(_UNLEARNED, sorted(others + [tag] * (not is_learned)))
            self._db.rows("UPDATE revisions SET value = value + 1 WHERE name = 'labels'")
            self.revise(self.carriers(tag))

    def branch(self, tag: str) -> list[tuple[int, str, str]]:
        """Return (photo, tag, state) for a tag and the tags below it, in every folder."""
        sql = """SELECT photo, tag, state FROM labels
                 WHERE tag = ? OR (tag > ? || '|' AND tag < ? || '}')"""
        return self._db.rows(sql, tag, tag, tag)

    def revision(self) -> int:
        """Return a number that grows whenever any process changes a label in any folder."""
        return int(self._db.value("SELECT value FROM revisions WHERE name = 'labels'"))

    def carriers(self, tag: str) -> set[int]:
        """Return the photos, in every folder, that have a tag or one below it."""
        return {photo for photo, _, state in self.branch(tag) if is_tag(state)}

    def any(self) -> bool:
        """Return whether any photo has any tag."""
        return bool(self._db.value("SELECT 1 FROM tags LIMIT 1"))

    def has(self, tag: str) -> bool:
        """Return whether any photo has a tag or one below it."""
        sql = "SELECT 1 FROM tags WHERE tag = ?1 OR (tag > ?1 || '|' AND tag < ?1 || '}') LIMIT 1"
        return bool(self._db.value(sql, tag))

    def add(self, pairs: Iterable[tuple[int, str]], origin: str) -> Change:
        """Put tags on photos. An imported tag becomes the user's own."""
        return self.decide(pairs, lambda old: old if is_tag(old) and old != IMPORTED else origin)

    def remove(self, pairs: Iterable[tuple[int, str]]) -> Change:
        """Take tags off, and remember it, so that no scan brings them back."""
        return self.decide(pairs, lambda old: REMOVED if is_tag(old) else old)

    def reject(self, pairs: Iterable[tuple[int, str]]) -> Change:
        """Turn suggestions down. A tag that a photo has stays."""
        return self.decide(pairs, _rejected)

    def vouch(self, pairs: Iterable[tuple[int, str]]) -> Change:
        """Confirm tags that photos have."""
        return self.decide(pairs, lambda old: VOUCHED if is_tag(old) else old)

    def rename(self, old: str, new: str) -> Change:
        """Rename a tag and those below it in every folder. An existing name is merged into."""
        with self._db.transaction():
            if not self.has(new):  # The old name stays an album too, for an undo to come back to.
                for album in self.unlearned():
                    if not (_is_apart(album, old) and _is_apart(old, album)):
                        self.set_learned(new + album[len(old) :], False)
            rows = [row for row in self.branch(old) if row[2] != WITHDRAWN]
            moved = [
                (photo, checked_tag(new + tag[len(old) :]), state) for photo, tag, state in rows
            ]
            return [
                *self.write(Edit(*row, None if row[2] == REJECTED else WITHDRAWN) for row in rows),
                *self.add(((photo, tag) for photo, tag, state in moved if is_tag(state)), TYPED),
                *self.vouch((photo, tag) for photo, tag, state in moved if state == VOUCHED),
                *self.reject((photo, tag) for photo, tag, state in moved if not is_tag(state)),
            ]

    def delete(self, tag: str) -> Change:
        """Take a tag and those below it off every photo, in every folder."""
        with self._db.transaction():
            return self.write(Edit(*row, WITHDRAWN) for row in self.branch(tag) if is_tag(row[2]))

    def revert(self, change: Change) -> Change:
        """Take a change back, except where a newer one stands. Reverting the result redoes it."""
        with self._db.transaction():
            photos = {edit.photo for edit in change}
            states, in_files, edits = self.states(photos), self._in_files(photos), []
            for photo, tag, before, after in reversed(change):
                now = states[photo].get(tag) or None
                if now == after or (after, now) in _AS_GOOD_AS:
                    state = _despite_export(before, tag in in_files[photo])
                    states[photo][tag] = state or ""
                    edits.append(Edit(photo, tag, now, state))
            return self.write(edits)

    def decide(
        self, pairs: Iterable[tuple[int, str]], rule: Callable[[str | None], str | None]
    ) -> Change:
        """Give each (photo, tag) the state that `rule` makes of its present one."""
        unique = dict.fromkeys(pairs)
        with self._db.transaction():
            states = self.states({photo for photo, _ in unique})
            befores = ((photo, tag, states[photo].get(tag)) for photo, tag in unique)
            return self.write(Edit(photo, tag, old, rule(old)) for photo, tag, old in befores)

    def write(self, edits: Iterable[Edit]) -> Change:
        """Store the edits that change something. Call it within a transaction."""
        change = [edit for edit in edits if edit.before != edit.after]
        aliases = self._aliases({edit.photo for edit in change})
        last = {
            (photo, edit.tag): edit.after
            for edit in change
            # A path's imported tags go by the sidecars beside it. The user's word is on the file.
            for photo in [edit.photo, *aliases[edit.photo] * _is_decision(edit)]
        }
        gone = (pair for pair, state in last.items() if state is None)
        self._db.many("DELETE FROM labels WHERE photo = ? AND tag = ?", gone)
        kept = ((*pair, state) for pair, state in last.items() if state)
        self._db.many("INSERT OR REPLACE INTO labels VALUES (?, ?, ?)", kept)
        self.revise({photo for photo, _ in last})
        return change

    def revise(self, photos: Collection[int]) -> None:
        """Note that these photos' labels have changed, or their boxes."""
        if photos:
            self._db.rows("UPDATE revisions SET value = value + 1 WHERE name = 'labels'")
            sql = f"""UPDATE folders SET tag_revision = tag_revision + 1
                      WHERE id IN (SELECT folder FROM photos WHERE id {AMONG})"""
            self._db.rows(sql, listed(photos))

    def _aliases(self, photos: Iterable[int]) -> defaultdict[int, list[int]]:
        """Return the photos at the other paths that lead to each photo's file."""
        sql = f"""SELECT one.photo, other.photo FROM aliases AS one
                  JOIN aliases AS other USING (file)
                  WHERE one.photo {AMONG} AND other.photo != one.photo"""
        found = defaultdict(list)
        for photo, other in self._db.rows(sql, listed(photos)):
            found[photo].append(other)
        return found

    def _in_files(self, photos: Iterable[int]) -> defaultdict[int, set[str]]:
        """Return the keywords that each photo's file and sidecars were last known to hold."""
        sql = f"SELECT id, file_keywords, sidecar_keywords FROM photos WHERE id {AMONG}"
        found: defaultdict[int, set[str]] = defaultdict(set)
        for photo, *sources in self._db.stream(sql, listed(photos)):
            for flat, paths, *_ in map(json.loads, filter(None, sources)):
                found[photo].update(flat, paths)
        return found
