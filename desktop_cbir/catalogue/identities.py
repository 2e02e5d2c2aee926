"""Which row is which photo: the evidence, and the writes that follow from weighing it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from desktop_cbir.catalogue.database import AMONG, Database, listed
from desktop_cbir.catalogue.face_regions import FaceRegions
from desktop_cbir.catalogue.files import COVERS, PLACE, RETURNED, STAMP, SUPERSEDED
from desktop_cbir.catalogue.labels import IMPORTED, STARS, TYPED, Edit, Labels
from desktop_cbir.catalogue.ratings import Ratings
from desktop_cbir.catalogue.readings import Readings
from desktop_cbir.catalogue.scopes import GONE, PRESENT, span
from desktop_cbir.catalogue.sidecar_owners import SidecarOwners
from desktop_cbir.media.keywords import Keywords
from desktop_cbir.media.shots import VIDEO

_MOST_TWINS = 16
# The size of a newcomer's row once it has been merged. It stays a while, to point at its heir.
_MERGED = -1
_IS_READ = "json_extract(stages, '$.pixels') IS NOT NULL"
# The photos that a search names, and those that stand for them or are about to.
_MARKED = """(WITH RECURSIVE line(id) AS (
                  SELECT photo FROM marks UNION SELECT photo FROM examples UNION
                  SELECT coalesce(heir, stand_in) FROM line CROSS JOIN photos USING (id))
              SELECT id FROM line WHERE id NOT NULL)"""
# Formats 1 and 2 stored no extras. Until such a file is read again, a likely copy says them.
_EXTRAS = """coalesce({0}.extras, (SELECT twin.extras FROM photos AS twin
             WHERE twin.size = {0}.size AND twin.fingerprint = {0}.fingerprint
             AND twin.extras NOT NULL), 0)"""
_SAME_EXTRAS = f"{_EXTRAS.format('old')} = {_EXTRAS.format('new')}"
_CLUES = f"""id, path, state, size, modified, coalesce(digest, fingerprint), picture,
             {_EXTRAS.format("photos")},
             coalesce((SELECT picture FROM sketches WHERE picture = extras), picture),
             taken, subsecond, camera, document, {SUPERSEDED}, just_gone, coalesce(family, id),
             newcomer"""
_FILE = f"""{PLACE}, {STAMP}, stages, fingerprint, digest, extras, picture, width, height, taken,
            subsecond, camera, document, turn, duration, dated, precision, problem, facts_problem"""


class Clues(NamedTuple):
    """All that can tell which photo a file is. `sketch` is the key under which that is stored.

    A newcomer's `first_of_scan` is above the id of every photo that was known before it.
    """

    id: int
    path: bytes
    state: int
    size: int
    modified: int
    digest: int | None
    picture: int | None
    extras: int
    sketch: int | None
    taken: str | None
    subsecond: str | None
    camera: str | None
    document: str | None
    superseded: bool
    just_gone: bool
    family: int
    first_of_scan: int

    @property
    def content(self) -> object:
        """Return what copies share: all their pixels and tracks or, if none shows, their bytes."""
        if self.picture is not None:
            return self.picture, self.extras
        return self.digest if self.size and self.digest else -self.id


class Identities:
    """Call the writes within a transaction."""

    def __init__(
        self, database: Database, labels: Labels, readings: Readings, owners: SidecarOwners
    ) -> None:
        self._db, self._labels, self._readings, self._owners = database, labels, readings, owners

    def newcomers(self, root: bytes) -> list[Clues]:
        """Return the files that have been read, and not yet compared with the photos known."""
        sql = f"""SELECT {_CLUES} FROM photos INDEXED BY newcomers WHERE newcomer
                  AND state = {PRESENT} AND path > ? AND path < ? AND {_IS_READ} ORDER BY path"""
        return list(map(Clues._make, self._db.stream(sql, *span(root))))

    def suspects(self, disturbed: Iterable[bytes]) -> list[Clues]:
        """Return the photos that a newcomer may be an edit of.

        These have just gone, or else carry the user's work and are gone or lie in a `disturbed`
        folder. A copy that left all its tags to one that is still there is missed by nobody.
        """
        worked_on = f"(EXISTS (SELECT 1 FROM labels WHERE photo = id) OR +id IN {_MARKED})"
        is_replaced = f"""({COVERS.format("stand_in")} AND
            (SELECT state FROM photos AS copy WHERE copy.id = photos.stand_in) = {PRESENT})"""
        found = self._clues(
            f"state = {GONE} AND (+just_gone OR ({worked_on} AND NOT {is_replaced}))"
        )
        for folder in disturbed:
            within = """state < 2 AND path > ?1 AND path < ?2
                        AND folder = (SELECT id FROM folders WHERE path = ?1)"""
            found += self._clues(f"{within} AND {worked_on}", *span(folder))
        return found

    def present(self, root: bytes) -> list[Clues]:
        """Return a folder's photos that are where they were."""
        return self._clues(f"state = {PRESENT} AND path > ? AND path < ?", *span(root))

    def with_content_of(self, newcomers: Sequence[Clues]) -> list[Clues]:
        """Return the photos with these ones' pixels or, where they have none, with their size."""
        pictures = listed({new.picture for new in newcomers if new.picture is not None})
        sizes = listed({new.size for new in newcomers if new.picture is None})
        return self._clues(
            f"picture {AMONG} OR (size {AMONG} AND +picture IS NULL)", pictures, sizes
        )

    def rewritten(self, newcomers: Iterable[int]) -> dict[int, int]:
        """Return, for newcomers with the pixels of the photo that just had their path, that one."""
        sql = f"""SELECT new.id, min(old.id) FROM photos AS new
                  CROSS JOIN photos AS old INDEXED BY photos_listed USING (path, picture)
                  WHERE new.id {AMONG} AND +new.newcomer AND +new.state = {PRESENT}
                  AND old.state = {GONE} AND +old.just_gone AND old.taken IS new.taken
                  AND {_SAME_EXTRAS}
                  AND NOT EXISTS (SELECT 1 FROM photos AS twin WHERE twin.picture = old.picture
                                  AND +twin.just_gone AND twin.id != old.id)
                  GROUP BY new.id"""
        return dict(self._db.rows(sql, listed(newcomers)))

    def sketches(self, pictures: Iterable[int]) -> dict[int, bytes]:
        """Return those of these pictures' sketches that there are."""
        sql = f"SELECT picture, greys FROM sketches WHERE picture {AMONG}"
        return dict(self._db.stream(sql, listed(pictures)))

    def unsketched(self) -> list[int]:
        """Return the pictures that have no sketch."""
        sql = f"""SELECT picture FROM photos WHERE picture NOT NULL AND role != {VIDEO}
                  EXCEPT SELECT picture FROM sketches"""
        return [picture for (picture,) in self._db.rows(sql)]

    def merge(self, pairs: Mapping[int, int]) -> None:
        """Let each newcomer's file be that of an older photo, which keeps its id."""
        ratings = Ratings(self._db, self._labels)
        for new, old in pairs.items():
            ratings.follow(old, *ratings.in_files(new))
            self._readings.compare(old, *self._readings.keywords(new))
            self._db.rows(f"UPDATE photos SET state = {GONE}, heir = ? WHERE id = ?", old, new)
            self._db.rows(
                f"""UPDATE photos SET {RETURNED},
                    ({_FILE}, file_keywords, sidecar_keywords, sidecar_problem) =
                    (SELECT {_FILE}, coalesce(file_keywords, photos.file_keywords),
                            coalesce(sidecar_keywords, photos.sidecar_keywords), sidecar_problem
                     FROM photos AS file WHERE id = ?) WHERE id = ?""",
                *(new, old),
            )
            self._db.rows("DELETE FROM unclear WHERE photo = ?", old)
            self._db.rows("DELETE FROM facts WHERE photo = ?", old)
            self._db.rows("UPDATE facts SET photo = ? WHERE photo = ?", old, new)
            FaceRegions(self._db).hand_over(new, old)
        self._db.rows(
            f"""UPDATE photos SET size = {_MERGED}, picture = NULL, fingerprint = NULL,
                digest = NULL, sidecars = x'', newcomer = 0 WHERE id {AMONG}""",
            listed(pairs),
        )
        self._owners.hand_over(pairs)
        self._move_labels(pairs)
        self.settle(pairs.values())
        self._readings.import_keywords(list(pairs.values()))

    def keep_sidecar_tags(self, photo: int, found_there: Callable[[], Keywords]) -> None:
        """Make a photo's imported tags the user's own, where its new path's sidecars lack them.

        Its own sidecar was then left behind, and the next one would seem to have dropped them.
        """
        own, beside = self._readings.keywords(photo)
        states = self._labels.states([photo])[photo] if beside else {}
        if imported := {tag for tag, state in states.items() if state == IMPORTED}:
            lacking = imported - (own | found_there()).tags(known=imported)
            self._labels.write(Edit(photo, tag, IMPORTED, TYPED) for tag in lacking)

    def inherit(self, sources: Mapping[int, Sequence[int]]) -> None:
        """Give copies what the user decided about their sources. The first source's word stands."""
        states = self._labels.states({*sources, *(s for some in sources.values() for s in some)})
        edits = []
        for photo, some in sources.items():
            decided = {
                tag: state
                for source in reversed(some[:_MOST_TWINS])
                for tag, state in states[source].items()
                if state != IMPORTED and states[photo].get(tag) in (None, IMPORTED)
            }
            edits += [Edit(photo, tag, states[photo].get(tag), new) for tag, new in decided.items()]
        self._labels.write(edits)
        self.relate(sources)

    def relate(self, sources: Mapping[int, Sequence[int]]) -> None:
        """Put copies into the family of their first source, unless they have one."""
        self._db.many(
            """UPDATE photos SET family = (SELECT coalesce(family, id) FROM photos WHERE id = ?2)
               WHERE id = ?1 AND family IS NULL""",
            ((photo, some[0]) for photo, some in sources.items()),
        )

    def succeed(self, heirs: Mapping[int, int]) -> None:
        """Make files the heirs of photos that seem to have left: with their keywords and labels."""
        self._db.many("UPDATE photos SET heir = ?2 WHERE id = ?1", heirs.items())
        self._db.many(
            """UPDATE photos SET (file_keywords, sidecar_keywords) =
               (SELECT coalesce(photos.file_keywords, file_keywords),
                       coalesce(photos.sidecar_keywords, sidecar_keywords)
                FROM photos AS old WHERE id = ?1) WHERE id = ?2""",
            heirs.items(),
        )
        self.inherit({heir: [photo] for photo, heir in heirs.items()})
        self._readings.import_keywords(list(heirs.values()))

    def take_back(self, heirs: Mapping[int, int]) -> None:
        """Give photos that have come back what the user decided meanwhile about their heirs."""
        states = self._labels.states([*heirs, *heirs.values()])
        self._labels.write(
            Edit(photo, tag, states[photo].get(tag), state)
            for photo, heir in heirs.items()
            for tag, state in states[heir].items()
            if state != IMPORTED
        )
        self._db.many("UPDATE photos SET heir = ?1 WHERE id = ?2", heirs.items())

    def last_heirs(self, ids: Iterable[int]) -> dict[int, int]:
        """Return where each photo's line of heirs ends, if it has one."""
        sql = f"""WITH RECURSIVE line(first, id) AS (
                      SELECT id, heir FROM photos WHERE id {AMONG} AND +heir UNION
                      SELECT first, heir FROM line CROSS JOIN photos USING (id) WHERE +heir)
                  SELECT first, id FROM line CROSS JOIN photos USING (id) WHERE +heir IS NULL"""
        return dict(self._db.rows(sql, listed(ids)))

    def stand_in(self, copies: Mapping[int, int]) -> None:
        """Let a copy carry each photo's marks while the photo is gone."""
        self._db.many("UPDATE photos SET stand_in = ?2 WHERE id = ?1", copies.items())

    def settle(self, newcomers: Iterable[int]) -> None:
        """Note that these files have been compared."""
        self._db.rows(f"UPDATE photos SET newcomer = 0 WHERE id {AMONG}", listed(newcomers))

    def departures(self, root: bytes) -> list[int]:
        """Return the photos that have gone from a folder since it was last compared."""
        sql = """SELECT id FROM photos INDEXED BY just_gone_photos
                 WHERE just_gone AND path > ? AND path < ?"""
        return [photo for (photo,) in self._db.rows(sql, *span(root))]

    def close_departures(self, ids: Iterable[int]) -> None:
        """Note that these photos have been compared with the files that came."""
        self._db.rows(f"UPDATE photos SET just_gone = 0 WHERE id {AMONG}", listed(ids))

    def marked_and_gone(self) -> list[int]:
        """Return the gone photos that a search names, and for which no other stands."""
        sql = f"""SELECT id FROM photos WHERE id IN {_MARKED}
                  AND +state = {GONE} AND coalesce(heir, stand_in) IS NULL"""
        return [photo for (photo,) in self._db.rows(sql)]

    def present_copies(self, ids: Iterable[int], root: bytes) -> dict[int, int]:
        """Return a present photo with each one's pixels, if any: one within a folder first."""
        sql = f"""SELECT old.id, new.id FROM photos AS old CROSS JOIN photos AS new USING (picture)
                  WHERE old.id {AMONG} AND +new.state = {PRESENT} AND {_SAME_EXTRAS}
                  ORDER BY new.path > ? AND new.path < ?, new.id DESC"""
        return dict(self._db.stream(sql, listed(ids), *span(root)))

    def present_kin(self, ids: Iterable[int], root: bytes) -> dict[int, int]:
        """Return a present photo of each one's family, if any: one within a folder first."""
        sql = f"""SELECT old.id, new.id FROM photos AS old CROSS JOIN photos AS new
                  ON new.family = coalesce(old.family, old.id) OR new.id = old.family
                  WHERE old.id {AMONG} AND +new.state = {PRESENT}
                  ORDER BY new.path > ? AND new.path < ?, new.id DESC"""
        return dict(self._db.stream(sql, listed(ids), *span(root)))

    def copies_within(self, ids: Iterable[int], root: bytes) -> dict[int, list[tuple[int, bytes]]]:
        """Return the id and path of each photo's heir and copies that are present in a folder."""
        sql = f"""SELECT old.id, new.id, new.path FROM photos AS old CROSS JOIN photos AS new
                  ON new.id = old.heir OR new.picture = old.picture
                  WHERE old.id {AMONG} AND (new.id = old.heir OR {_SAME_EXTRAS})
                  AND +new.state = {PRESENT} AND +new.path > ? AND +new.path < ?"""
        found = defaultdict(list)
        for photo, *copy in self._db.stream(sql, listed(ids), *span(root)):
            found[photo].append((copy[0], copy[1]))
        return dict(found)

    def clear_merged(self, root: bytes) -> None:
        """Delete the rows of merged newcomers, unless a search names them."""
        self._db.rows(
            f"""DELETE FROM photos WHERE size = {_MERGED} AND +path > ? AND +path < ?
                AND NOT EXISTS (SELECT 1 FROM photos AS other WHERE other.heir = photos.id)
                AND +id NOT IN (SELECT photo FROM marks
                                UNION SELECT photo FROM examples WHERE photo)
                AND NOT EXISTS (SELECT 1 FROM labels WHERE photo = id)""",
            *span(root),
        )

    def add_unclear(self, photo: int, candidate: int) -> None:
        """Note a file that a missing photo may have become, for the user to decide."""
        self._db.rows("INSERT OR IGNORE INTO unclear VALUES (?, ?)", photo, candidate)

    def attach(self, photo: int, heir: int) -> tuple[int, int | None, int]:
        """Take the user's word on what a photo has become. Return it, its old heir and the new."""
        before = self._db.value("SELECT heir FROM photos WHERE id = ?", photo)
        self._db.rows("UPDATE photos SET heir = ? WHERE id = ?", heir, photo)
        self._owners.forget_foreign(heir)  # The missing photo's sidecar may now be its own.
        return photo, before, heir

    def dismiss(self, photo: int) -> None:
        """Take the user's word that a missing photo is none of its candidates."""
        self._db.rows("DELETE FROM unclear WHERE photo = ?", photo)

    def missing(self, within: str, only_unclear: bool = False) -> dict[int, list[int]]:
        """Return the gone photos whose tags or marks wait, each with its candidates.

        `within` is SQL for where they were.
        """
        some = "AND id IN (SELECT photo FROM unclear)" * only_unclear
        sql = f"""SELECT id FROM photos WHERE state = {GONE} AND {within} {some}
                  AND NOT {SUPERSEDED} AND (+id IN (SELECT photo FROM unclear) OR
                      NOT {COVERS.format("stand_in")})
                  AND (EXISTS (SELECT 1 FROM tags WHERE photo = id) OR
                      (+id IN (SELECT photo FROM unclear) AND (+id IN {_MARKED} OR
                       EXISTS (SELECT 1 FROM labels WHERE photo = id AND tag = '{STARS}'))))
                  ORDER BY path, id"""
        found: dict[int, list[int]] = {photo: [] for (photo,) in self._db.rows(sql)}
        sql = f"""SELECT photo, candidate FROM unclear JOIN photos ON id = candidate
                  WHERE photo {AMONG} AND +state = {PRESENT} ORDER BY +path"""
        for photo, candidate in self._db.rows(sql, listed(found)):
            found[photo].append(candidate)
        return {photo: some for photo, some in found.items() if some or not only_unclear}

    def _clues(self, condition: str, *parameters: object) -> list[Clues]:
        """Return photos other than newcomers, the newest first."""
        sql = f"""SELECT {_CLUES} FROM photos WHERE ({condition}) AND +size != {_MERGED}
                  AND NOT (+newcomer AND +state = {PRESENT}) ORDER BY +id DESC"""
        return list(map(Clues._make, self._db.stream(sql, *parameters)))

    def _move_labels(self, pairs: Mapping[int, int]) -> None:
        """What the user said of a file before it was recognised is the newer word."""
        states, edits, renamed = self._labels.states([*pairs, *pairs.values()]), [], set()
        for new, old in pairs.items():
            for tag, state in states[new].items():
                edits.append(Edit(new, tag, state, None))
                if state != IMPORTED:
                    edits.append(Edit(old, tag, states[old].get(tag), state))
                    renamed.add(new)
        self._labels.write(edits)
        if renamed:
            sql = f"""UPDATE label_edits SET photo = (SELECT heir FROM photos WHERE id = photo)
                      WHERE photo {AMONG}"""
            self._db.rows(sql, listed(renamed))
