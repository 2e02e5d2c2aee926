"""Who is in each photo, by the user's tags under People and by the regions in its files."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from desktop_cbir.base.arrays import Ints
from desktop_cbir.base.boxes import Place
from desktop_cbir.base.text import folded, leaf, tidy_tag
from desktop_cbir.catalogue.database import AMONG, Database, listed
from desktop_cbir.catalogue.face_regions import OURS, FaceRegions, StoredRegion
from desktop_cbir.catalogue.labels import REMOVED, WITHDRAWN, Labels
from desktop_cbir.catalogue.sightings import Naming, Sightings
from desktop_cbir.descriptors.neural.lexicon import everyday_words
from desktop_cbir.media.face_regions import FaceNames, Region, is_same
from desktop_cbir.records import PEOPLE

Photos = Iterable[int] | Ints | None


@cache
def _kinds_of_people() -> set[str]:
    """Return the shipped keywords under People, such as Child. They are nobody's name."""
    return set(map(folded, everyday_words(PEOPLE)))


def _only(photos: Photos) -> tuple[str, list[str]]:
    return ("", []) if photos is None else (f"AND photo {AMONG}", [listed(photos)])


class People:
    """A person is a tag, whose last level is their name. Without photos, a call covers all."""

    def __init__(
        self, database: Database, labels: Labels, sightings: Sightings, regions: FaceRegions
    ) -> None:
        self._regions = regions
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

    def photos_of(self, tag: str) -> list[int]:
        """Return the photos of one person, without reading everybody's."""
        lists = self._db.rows("SELECT DISTINCT people FROM facts WHERE people NOT NULL")
        tag_for = cache(self.tag_for)
        own = [names for (names,) in lists if tag in map(tag_for, names.split("\n"))]
        sql = f"""SELECT photo FROM tags WHERE tag = ?
                  UNION SELECT photo FROM facts WHERE people NOT NULL AND people {AMONG}"""
        return self.photos_by_tag([p for (p,) in self._db.rows(sql, tag, listed(own))])[tag]

    def photos_by_tag(self, photos: Photos = None) -> defaultdict[str, list[int]]:
        """Return the photos of each person, by their tag."""
        found, tag_for, (only, ids) = defaultdict(list), cache(self.tag_for), _only(photos)
        sql, tagged = f"SELECT photo, tag FROM tags WHERE tag {AMONG} {only}", {}
        for photo, tag in self._db.stream(sql, listed(self._known()[0]), *ids):
            tagged[photo, leaf(tag)] = tag  # Two people may have one name.
        for photo, names in self.names(photos).items():
            for name in names:
                found[tagged.get((photo, name)) or tag_for(name)].append(photo)
        return found

    def faces(self, photos: Photos = None) -> defaultdict[int, dict[str, Place]]:
        """Return where each photo's named faces are, by tag.

        The newest word stands, whether it is the user's here or another program's in a file.
        """
        found, tag_for = defaultdict[int, dict[str, Place]](dict), cache(self.tag_for)
        namings, dropped = self._sightings.faces(photos), self._dropped(photos)
        namings += [
            Naming(step, photo, tag_for(name), Place(box))
            for photo, regions in self._regions.of(photos).items()
            for (name, box), step, fits, _ in regions
            if fits and step != OURS and folded(name) not in dropped.get(photo, ())
        ]
        for _, photo, tag, place in sorted(namings, key=lambda naming: naming.step):
            found[photo] = {
                other: there
                for other, there in found[photo].items()
                if other != tag and not (place and place.is_at(there))
            } | ({tag: place} if place else {})
        return found

    def to_write(self, photos: Photos = None) -> dict[int, FaceNames]:
        """Return what the files should say of the still photos in which the user named faces."""
        faces, regions = self.faces(photos), self._regions.of(photos)
        dropped, in_files = self._dropped(photos), self._in_files(photos)
        own = defaultdict[int, dict[str, Region]](dict)
        for _, photo, tag, place in self._sightings.faces(photos):
            if (
                place
                and place.seconds is None
                and tag in faces[photo]
                and place.is_at(faces[photo][tag])
            ):
                own[photo][tag] = Region(leaf(tag), place.box)
        written = (p for p in regions if any(each.step == OURS for each in regions[p]))
        return {
            photo: _names_to_write(
                [*own[photo].values()],
                regions[photo],
                dropped.get(photo, set()),
                in_files.get(photo, []),
            )
            for photo in {*own, *dropped, *written}
        }

    def unwritten(self, photos: Photos = None) -> set[int]:
        """Return the photos whose sidecars were last seen not to say the user's names."""
        regions = self._regions.of(photos)
        return {
            photo
            for photo, wanted in self.to_write(photos).items()
            if wanted.lacking([each.region for each in regions[photo]])
            or any(each.is_beside and wanted.drops(each.region) for each in regions[photo])
        }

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

    def _dropped(self, photos: Photos) -> dict[int, set[str]]:
        """Return the folded names that the user took off faces, whatever the files say.

        A tag that was only a keyword on the photo, and no face's name here, does not count.
        """
        (only, ids), found = _only(photos), defaultdict(set)
        sql = f"""SELECT photo, tag FROM labels JOIN photos ON id = photo
                  WHERE tag {AMONG} AND labels.state IN ('{REMOVED}', '{WITHDRAWN}') {only}
                  AND labels.tag IN (SELECT tag FROM sightings WHERE is_face
                                     AND (photo = labels.photo OR picture = photos.picture))"""
        for photo, tag in self._db.rows(sql, listed(self._known()[0]), *ids):
            found[photo].add(folded(leaf(tag)))
        for photo, held in self._labels.tags(list(found)).items():  # The tag may only have moved.
            found[photo] -= {folded(leaf(tag)) for tag in held if self.is_person(tag)}
        return {photo: names for photo, names in found.items() if names}


def _names_to_write(
    own: list[Region], stored: Sequence[StoredRegion], dropped: set[str], in_files: list[str]
) -> FaceNames:
    """A region is obsolete if its name is now elsewhere, or if it is ours and was taken back."""
    placed = {folded(region.name) for region in own}
    others = [each for each in stored if not any(is_same(each.region, one) for one in own)]
    obsolete = [
        e.region for e in others if folded(e.region.name) in placed or (e.step == OURS and e.fits)
    ]
    names = FaceNames(tuple(own), tuple(obsolete), frozenset(dropped))
    kept = [each.region for each in others if each.fits and not names.drops(each.region)]
    said = dropped | {folded(region.name) for region in [*own, *kept, *obsolete]}
    return replace(
        names, kept=tuple(kept), unplaced=tuple(n for n in in_files if folded(n) not in said)
    )
