"""Who is in each photo, by the user's tags under People and by the regions in its files."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from functools import cache
from itertools import takewhile

import numpy as np

from desktop_cbir.base import locations
from desktop_cbir.base.arrays import Ints
from desktop_cbir.base.boxes import Place
from desktop_cbir.base.text import folded, leaf, tidy_tag
from desktop_cbir.catalogue.database import AMONG, Database, listed
from desktop_cbir.catalogue.labels import REMOVED, WITHDRAWN, Labels
from desktop_cbir.catalogue.scopes import GONE
from desktop_cbir.catalogue.sightings import Sightings
from desktop_cbir.media.face_regions import FaceNames, Region
from desktop_cbir.records import PEOPLE, Box

Photos = Iterable[int] | Ints | None
REGION = "name, box_left, box_top, box_right, box_bottom"


@cache
def _kinds_of_people() -> set[str]:
    """Return the shipped keywords under People, such as Child. They are nobody's name."""
    lines = locations.resource("vocabulary.txt").read_text("utf-8").splitlines()
    below = lines[lines.index(f"[{PEOPLE}]") + 1 :]
    return {folded(line.strip()) for line in takewhile(lambda line: line[:1] == "\t", below)}


def _only(photos: Photos) -> tuple[str, list[str]]:
    return ("", []) if photos is None else (f"AND photo {AMONG}", [listed(photos)])


class People:
    """A person is a tag, whose last level is their name. Without photos, a call covers all."""

    def __init__(self, database: Database, labels: Labels, sightings: Sightings) -> None:
        self._db, self._labels, self._sightings = database, labels, sightings
        self._tags: tuple[int, list[str], dict[str, str]] | None = None

    def is_person(self, tag: str) -> bool:
        """Return whether a tag stands for one person."""
        if not folded(tag).startswith(folded(f"{PEOPLE}|")):
            return False
        return folded(leaf(tag)) not in _kinds_of_people() or self._sightings.has_faces(tag)

    def tag_for(self, name: str) -> str:
        """Return the tag of the person with a name, which may be a new one."""
        name = name.replace("|", " ")
        return self._known()[1].get(folded(name)) or tidy_tag(f"{PEOPLE}|{name}")

    def any(self) -> bool:
        """Return whether any photo, anywhere, may show somebody by name."""
        sql = "SELECT 1 FROM facts WHERE people NOT NULL LIMIT 1"
        return bool(self._known()[1] or self._db.value(sql))

    def pictures(self) -> Ints:
        """Return the ids and picture keys, as (2, n), of all the photos with labels or names."""
        sql = """SELECT id, picture FROM photos WHERE id IN (SELECT photo FROM labels
                     UNION ALL SELECT photo FROM facts WHERE people NOT NULL)
                 AND +state < 2 AND +heir IS NULL AND +picture NOT NULL"""
        return np.stack(self._db.columns("id picture", sql))

    def names(self, photos: Photos = None) -> defaultdict[int, list[str]]:
        """Return the names of the people in each photo."""
        (only, ids), found = _only(photos), defaultdict[int, dict[str, str]](dict)
        dropped = self._dropped(photos)
        for photo, names in self._in_files(photos).items():
            found[photo] = {folded(n): n for n in names if folded(n) not in dropped.get(photo, ())}
        sql = f"SELECT photo, tag FROM tags WHERE tag {AMONG} {only}"
        for photo, tag in self._db.stream(sql, listed(self._known()[0]), *ids):
            found[photo][folded(leaf(tag))] = leaf(tag)
        return defaultdict(list, {photo: list(names.values()) for photo, names in found.items()})

    def named_in_files(self) -> set[str]:
        """Return the folded names that any photo's files hold."""
        rows = self._db.rows("SELECT DISTINCT people FROM facts WHERE people NOT NULL")
        return {folded(name) for (names,) in rows for name in names.split("\n")}

    def counts(self, ids: Ints, shown: Ints) -> Counter[str]:
        """Return how many photos show each person. Each of the files `ids` is `shown` by one."""
        covers = dict(zip(ids.tolist(), shown.tolist(), strict=True)) if self.any() else {}
        named = ((covers[p], names) for p, names in self.names().items() if p in covers)
        return Counter(name for _, name in {(p, name) for p, names in named for name in names})

    def photos_by_tag(self) -> defaultdict[str, list[int]]:
        """Return the photos of each person, by their tag."""
        found, tag_for = defaultdict(list), cache(self.tag_for)
        for photo, names in self.names().items():
            for name in names:
                found[tag_for(name)].append(photo)
        return found

    def faces(self, photos: Photos = None) -> defaultdict[int, dict[str, Place]]:
        """Return where each photo's named faces are, by tag. A face has only its newest name."""
        found, tag_for = defaultdict[int, dict[str, Place]](dict), cache(self.tag_for)
        dropped = self._dropped(photos)
        for photo, regions in self._regions(photos).items():
            kept = (each for each in regions if folded(each.name) not in dropped.get(photo, ()))
            found[photo] = {tag_for(name): Place(box) for name, box in kept}
        for photo, tag, place in self._sightings.faces(photos):
            found[photo] = {
                other: there
                for other, there in found[photo].items()
                if other != tag and not (place and place.is_at(there))
            } | ({tag: place} if place else {})
        return found

    def to_write(self, photo: int, size: tuple[int, int]) -> FaceNames:
        """Return what a still photo's files should say, if the user has named faces in it."""
        removed = frozenset(self._dropped([photo]).get(photo, ()))
        if not (removed or self._sightings.faces([photo])):
            return FaceNames()
        faces = self.faces([photo])[photo].items()
        regions = [Region(leaf(tag), place.box) for tag, place in faces if self.is_person(tag)]
        said = removed | {folded(region.name) for region in regions}
        others = [n for n in self._in_files([photo]).get(photo, []) if folded(n) not in said]
        return FaceNames(tuple(regions), tuple(others), removed, size)

    def unwritten(self, photos: Photos = None) -> set[int]:
        """Return the still photos whose files were last seen not to say the user's names."""
        dropped, sighted = self._dropped(photos), self._sightings.faces(photos)
        own = {photo for photo, _, place in sighted if place and place.seconds is None}
        faces, regions, names = self.faces(own), self._regions(own), self._in_files(dropped)
        is_person = cache(self.is_person)

        def is_said(photo: int) -> bool:
            named = [
                Region(leaf(t), place.box) for t, place in faces[photo].items() if is_person(t)
            ]
            wanted = FaceNames(tuple(named), removed=frozenset(dropped.get(photo, ())))
            return wanted.is_said_by(regions.get(photo, []), names.get(photo, []))

        return {photo for photo in own.union(dropped) if not is_said(photo)}

    def record_regions(self, photo: int, regions: Sequence[Region]) -> None:
        """Store the regions that a photo's files hold. Call it within a transaction.

        Each belongs to the picture on which it was first seen, so that a crop or a turn, which the
        program that made it may not have followed, cannot bring it onto another face.
        """
        rows = [(photo, name, *(round(edge, 4) for edge in astuple(box))) for name, box in regions]
        sql = f"SELECT photo, {REGION} FROM face_regions WHERE photo = ? AND is_there"
        if set(self._db.rows(sql, photo)) != set(rows):
            now = self._db.value("SELECT picture FROM photos WHERE id = ?", photo)
            self._db.rows("UPDATE face_regions SET is_there = 0 WHERE photo = ?", photo)
            sql = """INSERT INTO face_regions VALUES (?, ?, ?, ?, ?, ?, ?, 1)
                     ON CONFLICT DO UPDATE SET is_there = 1"""
            self._db.many(sql, [(*row, self._first_seen_on(row[1:], now)) for row in rows])
            sql = """UPDATE folders SET photo_revision = photo_revision + 1
                     WHERE id = (SELECT folder FROM photos WHERE id = ?)"""
            self._db.rows(sql, photo)

    def record_written(self, photo: int, faces: FaceNames) -> None:
        """Note what this program has just written into a photo's files."""
        names = dict.fromkeys([*(region.name for region in faces.regions), *faces.others])
        sql = """INSERT INTO facts (photo, people) VALUES (?1, ?2)
                 ON CONFLICT DO UPDATE SET people = ?2"""
        self._db.rows(sql, photo, "\n".join(names) or None)
        self._db.rows("DELETE FROM face_regions WHERE photo = ?", photo)
        self.record_regions(photo, faces.regions)

    def _first_seen_on(self, region: Sequence[object], now: int | None) -> int | None:
        """Return a new region's picture. One that a missing photo had may have come from there."""
        sql = f"""SELECT picture FROM face_regions WHERE ({REGION}) = (?, ?, ?, ?, ?)
                  AND (SELECT state FROM photos WHERE id = photo) = {GONE}"""
        earlier = [picture for (picture,) in self._db.rows(sql, *region)]
        return now if now in earlier or not earlier else earlier[0]

    def _known(self) -> tuple[list[str], dict[str, str]]:
        """Return the people's tags, even unused ones, and the one in use for each folded name."""
        revision, kept = self._labels.revision(), self._tags
        if kept is None or kept[0] != revision:
            tags = list(filter(self.is_person, self._labels.spellings(PEOPLE)))
            kept = (
                revision,
                tags,
                {folded(leaf(tag)): tag for tag in filter(self._labels.has, tags)},
            )
            if not self._db.is_borrowed():  # A transaction may yet be rolled back.
                self._tags = kept
        return kept[1:]

    def _in_files(self, photos: Photos) -> dict[int, list[str]]:
        only, ids = _only(photos)
        sql = f"SELECT photo, people FROM facts WHERE people NOT NULL {only}"
        return {photo: names.split("\n") for photo, names in self._db.rows(sql, *ids)}

    def _regions(self, photos: Photos) -> dict[int, list[Region]]:
        (only, ids), found = _only(photos), defaultdict(list)
        sql = f"""SELECT photo, face_regions.name, box_left, box_top, box_right, box_bottom
                  FROM face_regions JOIN photos ON id = photo
                  WHERE is_there AND face_regions.picture = photos.picture {only}"""
        for photo, name, *edges in self._db.rows(sql, *ids):
            found[photo].append(Region(name, Box(*edges)))
        return found

    def _dropped(self, photos: Photos) -> dict[int, set[str]]:
        """Return the folded names that the user took off faces, whatever the files say.

        To take off a keyword does not do that, unless faces were named with it here.
        """
        (only, ids), found = _only(photos), defaultdict(set)
        sql = f"""SELECT photo, tag FROM labels JOIN photos ON id = photo
                  WHERE tag {AMONG} AND labels.state IN ('{REMOVED}', '{WITHDRAWN}') {only}
                  AND EXISTS (SELECT 1 FROM sightings WHERE tag = labels.tag AND is_face
                              AND (labels.state = '{REMOVED}' OR picture = photos.picture))"""
        for photo, tag in self._db.rows(sql, listed(self._known()[0]), *ids):
            found[photo].add(folded(leaf(tag)))
        for photo, held in self._labels.tags(list(found)).items():  # The tag may only have moved.
            found[photo] -= {folded(leaf(tag)) for tag in held if self.is_person(tag)}
        return {photo: names for photo, names in found.items() if names}
