"""Weighing whether a file whose pixels are new is an edit of a photo that went missing."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue.identities import Clues
from desktop_cbir.catalogue.scopes import GONE
from desktop_cbir.descriptors.sketch import likeness, outlines, turned

# The likeness that an edit needs: by itself, at the photo's own path, when taken in the same
# instant, and with the same XMP document id.
_ALONE, _AT_ITS_PATH, _SAME_INSTANT, _SAME_DOCUMENT = 0.93, 0.85, 0.7, 0.4
# From this likeness on, a file that is not accepted is put before the user.
_WORTH_ASKING = 0.8
# Any other picture must be this many times as unlike as the one that is accepted.
_MARGIN, _LEAST_UNLIKENESS = 2.0, 0.0003
# From this likeness on, a picture is another at a different size or quality, and no other frame.
_MERE_COPY = 0.998
# Only the nearest outlines are compared in full, and only if their cosine reaches this.
_SHORTLIST, _LEAST_COSINE = 6, 0.55
# A photo that is not known to be gone needs this much.
_LEAST_COSINE_UNLESS_GONE = 0.8
_MOST_SHARING, _PRODUCTS_AT_ONCE = 30, 20_000_000


@dataclass(frozen=True)
class Link:
    """A newcomer, an earlier photo, and the likeness of their sketches: 0 if either has none.

    One that `may_be_next_frame` is as like another frame of the photo's burst.
    """

    new: Clues
    old: Clues
    likeness: float
    may_be_next_frame: bool = False

    @property
    def same_path(self) -> bool:
        """Return whether the file lies where the photo did."""
        return self.new.path == self.old.path

    @property
    def remoteness(self) -> int:
        """Return 0 for a photo that has only just left, and more the less likely it is back."""
        return 2 * self.old.superseded + (self.old.state == GONE and not self.old.just_gone)

    @property
    def contradicted(self) -> bool:
        """Return whether the cameras say that these are two shots."""
        new, old = self.new, self.old
        pairs = (new.taken, old.taken), (new.subsecond, old.subsecond), (new.camera, old.camera)
        return any(a and b and a != b for a, b in pairs) and not self.same_document

    @property
    def same_document(self) -> bool:
        """Return whether an editor says that one came from the other."""
        return self.new.document is not None and self.new.document == self.old.document

    @property
    def same_instant(self) -> bool:
        """Return whether both were taken at one time, by no two cameras."""
        return (
            self.new.taken is not None
            and self.new.taken == self.old.taken
            and not self.contradicted
        )

    @property
    def witnesses(self) -> int:
        """Return how much of the metadata says that they are one shot."""
        fractions = (each.subsecond and each.subsecond.strip("0") for each in (self.new, self.old))
        to_a_fraction = self.same_instant and all(fractions)
        return self.same_document + self.same_instant + to_a_fraction

    @property
    def suffices(self) -> bool:
        """Return whether they would be one photo if nothing else were like either."""
        if self.contradicted or self.may_be_next_frame:
            return False
        if self.new.picture is None or self.old.picture is None:
            unseen = self.old.picture is None and self.new.document == self.old.document
            return self.same_path and (unseen or self.witnesses > 0)
        # A date that a person gave to a batch of scans names no camera, or no second.
        clocked = self.new.camera and self.old.camera and not (self.new.taken or "").endswith(":00")
        if self.witnesses > 1 or (self.same_instant and self.same_path and clocked):
            return True
        needs = [_ALONE, *[_AT_ITS_PATH] * self.same_path, *[_SAME_INSTANT] * self.same_instant]
        return self.likeness >= min(*needs, _SAME_DOCUMENT if self.same_document else 1)

    @property
    def is_worth_asking(self) -> bool:
        """Return whether the user should be asked, if they are not taken for one photo."""
        alike = self.same_path or self.witnesses > 0 or self.likeness >= _WORTH_ASKING
        alike |= self.new.picture is not None and self.new.picture == self.old.picture
        return (alike and not self.contradicted) or self.likeness >= _ALONE

    def beats(self, rival: "Link") -> bool:
        """Return whether this is clearly the better reading. The path only breaks a near tie."""
        if rival.contradicted or self.witnesses != rival.witnesses:
            return rival.contradicted or self.witnesses > rival.witnesses
        if self.same_path and self.likeness >= max(rival.likeness, _SAME_INSTANT):
            return True
        return self.is_clearly_closer(rival)

    def is_clearly_closer(self, rival: "Link") -> bool:
        """Return whether the sketches alone prefer this reading."""
        return 1 - rival.likeness > _MARGIN * max(1 - self.likeness, _LEAST_UNLIKENESS)


def find_links(
    newcomers: Sequence[Clues],
    earlier: Sequence[Clues],
    is_wanted: Callable[[Clues], bool],
    sketches: Mapping[int, bytes],
    task: Task,
) -> list[Link]:
    """Return each newcomer's links to those of the earlier photos that it may be."""
    keys: list[Callable[[Clues], Hashable]] = [
        lambda photo: photo.picture,
        lambda photo: photo.taken and (photo.taken,),
        lambda photo: photo.document and (photo.document, 0),
    ]
    sharing: defaultdict[Hashable, list[Clues]] = defaultdict(list)
    at_path = defaultdict(list)
    for old in earlier:
        at_path[old.path].append(old)
        for key in keys:
            sharing[key(old)].append(old)
    sharing.pop(None, None)
    links: list[Link] = []
    nearest = _nearest(newcomers, earlier, sketches)
    for new, near in task.track("Recognising edited photos", nearest, len(newcomers)):
        others = {old: {0} for old in at_path[new.path][:_MOST_SHARING]}
        for key in keys:
            shared = sharing.get(key(new), [])[:_MOST_SHARING]
            possible = [old for old in shared if not Link(new, old, 0).contradicted]
            # A date that many photos share says no more than their outlines do.
            others |= {old: {0} for old in possible if len(possible) <= _SHORTLIST}
        others |= {old: turns | others.get(old, set()) for old, turns in near.items()}
        wanted = filter(is_wanted, others)
        links += [Link(new, old, _likeness(new, old, others[old], sketches)) for old in wanted]
    return links


def doubt_burst_frames(
    links: Iterable[Link], rivals: Iterable[Link], sketches: Mapping[int, bytes]
) -> list[Link]:
    """Return the links, less the say of a path where an undated burst makes it worthless.

    A new frame that takes a deleted frame's name looks like an edit of it. But it is then about as
    like the frames that are still there, which are the `rivals`.
    """
    by_new = defaultdict(list)
    for rival in rivals:
        by_new[rival.new].append(rival)

    def is_doubtful(link: Link) -> bool:
        if link.witnesses or not link.same_path:
            return False
        return any(
            rival.is_worth_asking
            and rival.old.family != link.old.family
            and not link.is_clearly_closer(rival)
            and _likeness(link.old, rival.old, set(range(8)), sketches) < _MERE_COPY
            for rival in by_new[link.new]
        )

    return [replace(link, may_be_next_frame=is_doubtful(link)) for link in links]


def choose(links: Iterable[Link], is_loose: Callable[[Clues], bool]) -> list[Link]:
    """Return the links that suffice and that no other reading of either end comes near."""
    by_new, by_old = defaultdict(list), defaultdict(list)
    for link in links:
        by_new[link.new].append(link)
        by_old[link.old].append(link)
    chosen, taken = [], set[int]()
    contenders = (link for some in by_new.values() for link in some if is_loose(link.old))
    for link in sorted(contenders, key=_preference):
        if link.new.id in taken or link.old.id in taken or not link.suffices:
            continue
        # Copies of one picture are no rivals, and nor is a file that has found its own photo.
        # Photos that are still there show only that one more like them may be a new shot.
        olds = [
            k
            for k in by_new[link.new]
            if k.old.content != link.old.content
            and k.old.family != link.old.family
            and (is_loose(k.old) or not (link.same_path or k.old.superseded))
        ]
        news = [
            k
            for k in by_old[link.old]
            if k.new.content != link.new.content and k.new.id not in taken
        ]
        # Several edits of a photo that is like no other: the one in its place is it.
        if all(map(link.beats, olds)) and (all(map(link.beats, news)) or _alone(link, by_new)):
            chosen.append(link)
            taken |= {link.new.id, link.old.id}
    return chosen


def _alone(link: Link, by_new: Mapping[Clues, list[Link]]) -> bool:
    others = (k for k in by_new[link.new] if k.old.family != link.old.family)
    return link.same_path and link.likeness >= _ALONE and not any(k.suffices for k in others)


def _preference(link: Link) -> tuple[float, ...]:
    """Among copies, the one that just left this very path. Otherwise, the most alike."""
    in_place = link.same_path and link.old.just_gone
    evidence = -link.witnesses, link.likeness < _ALONE, not in_place, link.remoteness
    return *evidence, -link.likeness, link.new.modified


def _likeness(new: Clues, old: Clues, turns: set[int], sketches: Mapping[int, bytes]) -> float:
    one, other = sketches.get(new.sketch or -1), sketches.get(old.sketch or -1)
    return max(likeness(turned(one)[turn], other) for turn in turns) if one and other else 0


def _nearest(
    newcomers: Sequence[Clues], earlier: Sequence[Clues], sketches: Mapping[int, bytes]
) -> Iterator[tuple[Clues, dict[Clues, set[int]]]]:
    """Yield each newcomer with the photos whose outlines are nearest, and the turns that fit."""
    by_picture = defaultdict(list)
    for old in earlier:
        if old.sketch is not None and old.sketch in sketches:
            by_picture[old.sketch].append(old)
    pictures = list(by_picture)
    known = outlines([sketches[picture] for picture in pictures])
    step = max(1, _PRODUCTS_AT_ONCE // (8 * len(known) + 1000))
    for start in range(0, len(newcomers), step):
        some = newcomers[start : start + step]
        drawn = [new for new in some if new.sketch in sketches and pictures]
        ways = [way for new in drawn for way in turned(sketches[new.sketch or 0])]
        cosines = (outlines(ways) @ known.T).reshape(len(drawn), 8, len(known))
        found = {}
        for new, by_turn in zip(drawn, cosines, strict=True):
            best = by_turn.max(0)
            close = np.flatnonzero(best >= _LEAST_COSINE)
            found[new] = {
                old: {
                    int(by_turn[:, place].argmax()),
                    *[0] * bool(by_turn[0, place] >= _LEAST_COSINE),
                }
                for place in close[np.argsort(-best[close])[:_SHORTLIST]]
                for old in by_picture[pictures[place]][:_MOST_SHARING]
                if old.state == GONE or best[place] >= _LEAST_COSINE_UNLESS_GONE
            }
        yield from ((new, found.get(new, {})) for new in some)
