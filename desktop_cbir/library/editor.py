"""Changes to tags, by photo id. Each happens whole or not at all, and is one step to undo."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from desktop_cbir.base.arrays import NO_ROWS, Ints, without
from desktop_cbir.base.boxes import Place
from desktop_cbir.base.text import checked_tag, leaf, tidy_tag
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.labels import (
    ACCEPTED,
    DENIED,
    REMOVED,
    SEARCH,
    TABLE,
    TYPED,
    Change,
    is_tag,
)
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.catalogue.stacks import Stacks
from desktop_cbir.errors import InputError, checked_stars
from desktop_cbir.export.tables import read_tag_table
from desktop_cbir.library.names import Names
from desktop_cbir.library.recogniser import Recogniser
from desktop_cbir.records import AnyPath, ImportReport, Step

if TYPE_CHECKING:
    from desktop_cbir.search.rounds import Round

_MOST_SIGHTINGS = 50

Ids = Sequence[int] | Ints
Pairs = Iterable[tuple[int, str]]


class Edited(NamedTuple):
    """The step in the journal, unless nothing changed, and how many photos did."""

    step: int | None
    photos: int


class Boxes(NamedTuple):
    """Where a tag is on some photos. None takes an earlier box away."""

    tag: str
    places: Mapping[int, Place | None]
    is_face: bool = False


def with_tag(ids: Ids, tag: str) -> list[tuple[int, str]]:
    """Return one tag for many photos, as pairs."""
    return [(photo, tag) for photo in np.asarray(ids).tolist()]


class Editor:
    """The other files of a stack get what their photo gets."""

    def __init__(
        self,
        catalogue: Catalogue,
        scope: Scope,
        names: Names,
        stacks: Stacks,
        recogniser: Recogniser,
    ) -> None:
        self._people, self._recogniser = catalogue.people, recogniser
        self._catalogue, self._scope, self._names, self._stacks = catalogue, scope, names, stacks
        self._labels, self._journal = catalogue.labels, catalogue.journal

    def add(self, pairs: Pairs, label: str = "Add Tag", boxes: Sequence[Boxes] = ()) -> Edited:
        """Put tags on photos, some of them perhaps at a box."""
        return self.step(label, lambda: self._labels.add(self.spread(pairs), TYPED), boxes)

    def remove(self, pairs: Pairs, label: str = "Remove Tag") -> Edited:
        """Take tags off photos."""
        return self.step(label, lambda: self._labels.remove(self.spread(pairs)))

    def reject(self, pairs: Pairs) -> Edited:
        """Turn suggestions down."""
        return self.step("Reject Suggestion", lambda: self._labels.reject(self.spread(pairs)))

    def rate(self, stars: Mapping[int, int]) -> Edited:
        """Give photos from 0 to 5 stars."""
        heirs, spread = self._catalogue.photos.heirs(stars), dict[int, int]()
        for number in set(map(checked_stars, stars.values())):
            living = np.array([heirs.get(p, p) for p in stars if stars[p] == number], np.int64)
            spread |= dict.fromkeys(self._stacks.with_companions(living).tolist(), number)
        return self.step("Rate", lambda: self._catalogue.ratings.set(spread))

    def set_learned(self, tag: str, is_learned: bool) -> None:
        """Say whether a tag and those below it may be suggested and reviewed."""
        self._labels.set_learned(checked_tag(tag), is_learned)

    def add_to_album(self, ids: Ids, tag: str) -> Edited:
        """Put a tag on photos, and never suggest it."""
        with self._catalogue.database.transaction():
            self.set_learned(tag, False)
            return self.add(with_tag(ids, tag), "Add to Album")

    def tag_matches(self, tag: str, matches: Ids, irrelevant: Ids, round: "Round | None") -> Edited:
        """Tag a search's matches, and note that its irrelevant marks do not deserve the tag.

        If its `round` sought one thing, where it saw that is kept too, for the tagger to learn
        from. If that was a face, a person's tag names it in all of them.
        """
        tag, boxes = checked_tag(tag), []
        round = round if round and round.is_about_one_thing else None
        if round and round.matches_by_face and self._people.is_person(tag):
            faces, named = round.matched_faces(matches), self._people.faces(np.asarray(matches))
            free = {
                p: at
                for p, at in faces.items()
                if tag not in named[p] and not any(map(at.is_at, named[p].values()))
            }
            boxes = [Boxes(tag, self._recogniser.with_companions(free), True)]
        elif round and not (round.matches_by_face or self._catalogue.sightings.has_faces(tag)):
            best = np.asarray(matches)[:_MOST_SIGHTINGS]
            seen = zip(best.tolist(), round.boxes(best), strict=True)
            boxes = [Boxes(tag, {photo: Place(box) for photo, box in seen if box})]

        def write() -> Change:
            right, wrong = self._sides(tag, matches, irrelevant)
            return self._labels.add(right, SEARCH) + self._labels.reject(wrong)

        return self.step("Tag All", write, boxes)

    def settle(
        self, tag: str, right: Ids, wrong: Ids = NO_ROWS, label: str = "Review Batch"
    ) -> Edited:
        """Give the right photos a tag, or vouch for it where they have it. Deny it the wrong.

        A person's tag names the face that was suggested, and a wrong photo's face loses it.
        """
        tag, named = checked_tag(tag), self._people.faces(np.asarray(wrong, np.int64))
        unnamed = [photo for photo, places in named.items() if tag in places]
        sure = without(np.asarray(right, np.int64), np.asarray(wrong))
        places = self._recogniser.with_companions(self._recogniser.suggested_places(tag, sure))

        def write() -> Change:
            accepted, denied = self._sides(tag, right, wrong)
            held, doubted = self._held(accepted), self._held(denied)
            having = {photo for photo, _ in held}
            return [
                *self._labels.vouch(held),
                *self._labels.add((pair for pair in accepted if pair[0] not in having), ACCEPTED),
                *self.unname(tag, unnamed),
                *self._labels.remove(doubted),
                *self._labels.reject(denied),
            ]

        return self.step(label, write, [self.new_faces(tag, places)])

    def rename(self, old: str, new: str) -> Edited:
        """Rename, move or merge a tag with those below it, in every folder."""
        old, new, people = checked_tag(old), checked_tag(new), self._people
        # A name that only the files' regions hold becomes a tag, so that it too can be changed.
        is_renamed = people.is_person(old) and people.is_person(new) and leaf(old) != leaf(new)
        adopted = people.photos_of(old) if is_renamed else []
        if old == new or not adopted:
            old = self.existing(old)
        places, faces = self._catalogue.sightings.by_tag(), defaultdict[str, dict[int, Place]](dict)
        for photo, named in people.faces().items():
            for tag, place in named.items():
                faces[tag][photo] = place
        boxes = []
        for tag in (t for t in {*places, *faces} if f"{t}|".startswith(f"{old}|") and old != new):
            moved = checked_tag(new + tag[len(old) :])
            boxes += [Boxes(moved, faces[tag], people.is_person(moved)), Boxes(moved, places[tag])]

        def write() -> Change:
            self._adopt(old, adopted)
            return self._labels.rename(old, new) if old != new else []

        return self.step("Rename Tag", write, boxes)

    def delete(self, tag: str) -> Edited:
        """Take a tag and those below it off the photos of every folder."""
        return self.step("Delete Tag", lambda: self._labels.delete(self.existing(tag)))

    def carriers(self, tag: str) -> set[int]:
        """Return the photos, in every folder, that renaming or deleting a tag would change."""
        return self._labels.carriers(tidy_tag(tag))

    def named_in(self, table: AnyPath) -> set[int]:
        """Return the photos that importing a table would change."""
        found = (self._names.find_in_table(row.path) for row in read_tag_table(table))
        return set(filter(None, found))

    def import_table(self, path: AnyPath) -> tuple[ImportReport, Edited]:
        """Add a table's tags to exactly the files that it names. No tag is ever removed."""
        pairs: list[tuple[int, str]] = []
        unknown: dict[str, None] = {}
        for row in read_tag_table(path):
            if (photo := self._names.find_in_table(row.path)) is None:
                unknown[row.path or "(a row without a path)"] = None
            else:
                pairs += [(photo, tag) for tag in row.tags]
        edited = self.step("Import Tags", lambda: self._labels.add(pairs, TABLE))
        return ImportReport(len({photo for photo, _ in pairs}), list(unknown)), edited

    def attach(self, missing: int, photo: int | None) -> Edited:
        """Give a file the tags and marks of a missing photo. None says that it is no candidate."""

        if photo is None:
            self._catalogue.identities.dismiss(missing)
            return Edited(None, 0)
        with self._catalogue.database.transaction():
            heir = self._catalogue.identities.attach(missing, photo)
            change = self._pass_on({missing: photo})
            step = self._journal.record(self._scope, "Attach Tags", change, heirs=[heir])
        return Edited(step, len({edit.photo for edit in change}))

    def pass_on(self, heirs: Mapping[int, int]) -> Edited:
        """Give each photo's tags and refusals to another. A tag that the other has stays."""
        boxes = self.faces_for_copies(heirs.items())
        return self.step("Merge Tags", lambda: self._pass_on(heirs), boxes)

    def conflicts(self) -> list[tuple[int, str]]:
        """Return the tags that another program dropped, and that are kept until the user says."""
        return self._catalogue.drops.conflicts(self._catalogue.scopes.inside(self._scope))

    def settle_conflicts(self, pairs: Sequence[tuple[int, str]], keep: bool) -> Edited:
        """Keep such tags as the user's own, or else take them off as the other program did."""
        if not keep:
            return self.step("Accept Deletions", lambda: self._labels.remove(self.spread(pairs)))
        with self._catalogue.database.transaction():
            self._labels.add(pairs, TYPED)
            self._catalogue.drops.close(pairs)
        return Edited(None, self._catalogue.photos.count_distinct({photo for photo, _ in pairs}))

    def history(self) -> list[Step]:
        """Return this folder's steps, whoever made them, oldest first."""
        return self._journal.steps(self._scope)

    def next_labels(self) -> tuple[str | None, str | None]:
        """Return what an undo and a redo would reach."""
        undo, redo = (self._journal.next(self._scope, back) for back in (True, False))
        return undo and undo[1], redo and redo[1]

    def travel(self, back: bool) -> bool:
        """Undo this folder's last step, or redo the next. Return whether there was one."""
        with self._catalogue.database.transaction():
            step = self._journal.next(self._scope, back)
            return step is not None and self._journal.turn(step[0], back)

    def turn(self, step: int, back: bool) -> bool:
        """Undo or redo one step. Return False if someone else has done so already."""
        return self._journal.turn(step, back)

    def step(self, label: str, write: Callable[[], Change], boxes: Sequence[Boxes] = ()) -> Edited:
        """Write labels and keep boxes, as one step of the journal."""
        sightings = self._catalogue.sightings
        with self._catalogue.database.transaction():
            step = self._journal.record(self._scope, label, change := write())
            if boxed := {photo for each in boxes for photo in each.places}:
                step = step or self._journal.begin(self._scope, label)
                self._labels.revise(boxed)
            if step:
                for each in boxes:
                    sightings.add(step, *each)
                # Otherwise the tag, if it came back, would name the face that it was taken off.
                sightings.take_faces_off(step, (e[:2] for e in change if e.after == REMOVED))
            photos = boxed.union(edit.photo for edit in change)
            return Edited(step, self._catalogue.photos.count_distinct(photos))

    def unname(self, tag: str, photos: Sequence[int]) -> Change:
        """Take a person off photos, even where only a region in their files names them."""
        self._adopt(tag, photos)
        return self._labels.remove(self.spread(with_tag(photos, tag)))

    def new_faces(self, tag: str, places: Mapping[int, Place]) -> Boxes:
        """Return those of some faces that do not have a tag's name already."""
        named = self._people.faces(places) if places else {}
        known = (photo for photo in places if tag in named[photo])
        same = {photo for photo in known if named[photo][tag].is_at(places[photo])}
        return Boxes(tag, {photo: at for photo, at in places.items() if photo not in same}, True)

    def faces_for_copies(self, pairs: Iterable[tuple[int, int]]) -> list[Boxes]:
        """Return the boxes that give the named faces of each pair's first photo to its second."""
        boxes = []
        for photo, copy in pairs:
            named = self._people.faces([photo, copy])
            for tag in named[photo].keys() - named[copy].keys():
                place = self._recogniser.same_face(photo, named[photo][tag], copy)
                if place and not any(map(place.is_at, named[copy].values())):
                    boxes.append(Boxes(tag, {copy: place}, True))
        return boxes

    def _adopt(self, tag: str, photos: Sequence[int]) -> None:
        """Make another program's name the user's own, outside the journal, before it is changed.

        An export may then take it out of the files, and an undo can still bring it back.
        """
        named = self._people.faces(photos)
        self._labels.add(with_tag(photos, tag), TYPED)
        self._catalogue.sightings.add(
            0, tag, {photo: named[photo].get(tag) for photo in photos}, True
        )

    def _pass_on(self, heirs: Mapping[int, int]) -> Change:
        states = self._labels.states(heirs)
        said = [(heirs[photo], *label) for photo in heirs for label in states[photo].items()]
        tags = self.spread((photo, tag) for photo, tag, state in said if is_tag(state))
        refused = ((photo, tag) for photo, tag, state in said if state in DENIED)
        rated = self._catalogue.ratings.own([*heirs, *heirs.values()])
        stars = {heirs[p]: n for p in heirs if (n := rated.get(p)) and not rated.get(heirs[p])}
        change = self._labels.add(tags, TYPED) + self._labels.reject(refused)
        return change + self._catalogue.ratings.set(stars)

    def spread(self, pairs: Pairs) -> list[tuple[int, str]]:
        """Return checked tags, for the files that these ids stand for by now."""
        by_tag = defaultdict(list)
        for photo, tag in pairs:
            by_tag[tag].append(photo)
        heirs = self._catalogue.photos.heirs({p for ids in by_tag.values() for p in ids})
        spread = []
        for tag, ids in by_tag.items():
            living = np.array([heirs.get(photo, photo) for photo in ids], np.int64)
            spread += with_tag(self._stacks.with_companions(living), checked_tag(tag))
        return spread

    def _sides(self, tag: str, right: Ids, wrong: Ids) -> list[list[tuple[int, str]]]:
        """Return the pairs of both. Where two files of a stack disagree, the no wins."""
        tag = checked_tag(tag)
        denied = dict.fromkeys(self.spread(with_tag(wrong, tag)))
        return [
            [pair for pair in self.spread(with_tag(right, tag)) if pair not in denied],
            [*denied],
        ]

    def _held(self, pairs: list[tuple[int, str]]) -> list[tuple[int, str]]:
        """Return the tags by which these photos have each pair's tag: itself, or those below."""
        tags = self._labels.tags([photo for photo, _ in pairs])
        return [(p, t) for p, tag in pairs for t in tags[p] if f"{t}|".startswith(f"{tag}|")]

    def existing(self, tag: str) -> str:
        """Return a tag in its stored form, or refuse one that no photo has."""
        if not self._labels.has(tag := checked_tag(tag)):
            raise InputError(f"Unknown tag: no photo has {tag!r}.")
        return tag
