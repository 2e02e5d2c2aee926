"""Once new files have been read: which are known photos, rewritten or edited, and which copies."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from functools import cache

from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.identities import Clues
from desktop_cbir.catalogue.scopes import GONE, PRESENT, Scope
from desktop_cbir.descriptors.sketch import details_agree
from desktop_cbir.indexing.lookalikes import Link, choose, doubt_burst_frames, find_links
from desktop_cbir.indexing.scan import matching_alone
from desktop_cbir.indexing.walk import current_stamp, folder_date

_MOST_COPIES = 200


def recognise_newcomers(catalogue: Catalogue, scope: Scope, task: Task) -> None:
    """Settle every newcomer that has been read. What is unclear is left for the user."""
    if catalogue.identities.newcomers(scope.root):
        with matching_alone(catalogue, task):
            weighing = _Recognition(catalogue, scope)
            weighing.settle(*weighing.evidence(task))
    identities = catalogue.identities
    gone, marked = identities.departures(scope.root), identities.marked_and_gone()
    copies = identities.present_kin(marked, scope.root) | identities.present_copies(
        [*gone, *marked], scope.root
    )
    if gone or copies:
        with catalogue.database.transaction():
            identities.stand_in(copies)
            identities.close_departures(gone)


def recognise_alone(catalogue: Catalogue, scope: Scope, photos: Set[int], task: Task) -> bool:
    """Settle some newcomers while others are unread, or return False.

    That is safe only if no missing photo may be one of them: an unread file might fit it better.
    """
    if photos.isdisjoint(new.id for new in catalogue.identities.newcomers(scope.root)):
        return True
    with matching_alone(catalogue, task):
        weighing = _Recognition(catalogue, scope, photos)
        if weighing.fills_a_gap() or any(weighing.evidence(task)):
            return False
        weighing.settle([], [])
    return True


class _Recognition:
    """One weighing of a folder's newcomers, or `only` some, against every earlier photo."""

    def __init__(self, catalogue: Catalogue, scope: Scope, only: Set[int] | None = None) -> None:
        self._catalogue, self._identities, self._root = catalogue, catalogue.identities, scope.root
        newcomers = self._identities.newcomers(scope.root)
        self._newcomers = [new for new in newcomers if only is None or new.id in only]
        self._copied = self._identities.with_content_of(self._newcomers)
        elsewhere = catalogue.folders.dates(outside=scope.root)
        disturbed = (folder for folder, date in elsewhere.items() if folder_date(folder) != date)
        self._suspects = self._identities.suspects(disturbed)
        self._vacated = {old.path: old.id for old in self._suspects if old.just_gone}
        self._is_loose = cache(_is_loose)

    def fills_a_gap(self) -> bool:
        return any(new.path in self._vacated for new in self._newcomers)

    def evidence(self, task: Task) -> tuple[list[Link], list[Link]]:
        """Return the links to missing photos by the same pixels, and those by likeness."""
        twins = _by_content(self._copied)
        same = list(_same_pixels(self._newcomers, twins, self._is_loose))
        # A file whose pixels are known is a copy, unless a photo of that family has just gone.
        bereft = {old.family for old in self._suspects if self._has_just_left(old)}
        kin = {
            new: {old.family for old in twins.get(new.content, [])[:_MOST_COPIES]}
            for new in self._newcomers
        }
        exact = {link.new for link in same if self._has_just_left(link.old)}
        open_ = [new for new in kin if not kin[new] or (kin[new] & bereft and new not in exact)]
        links = [
            link
            for link in self._links(open_, task)
            if not kin[link.new]
            or (self._has_just_left(link.old) and link.old.family in kin[link.new])
        ]
        return same, links

    def settle(self, same: list[Link], links: list[Link]) -> None:
        found = list(filter(self._holds_in_detail, _resolve(same, links, self._is_loose)))
        with self._catalogue.database.transaction():
            self._record(found, same + links)

    def _holds_in_detail(self, link: Link) -> bool:
        """Where sketches alone say that a file is an edit, its thumbnail must say so too."""
        new, old = link.new, link.old
        if link.witnesses or new.picture == old.picture or new.sketch != new.picture:
            return True
        one, other = (self._catalogue.cache.thumbnail(each.picture or 0) for each in (new, old))
        return not (one and other) or details_agree(one, other)

    def _has_just_left(self, old: Clues) -> bool:
        """A photo of another folder may have left before that folder's own scan can say so."""
        return old.just_gone or (old.state == PRESENT and self._is_loose(old))

    def _links(self, newcomers: Sequence[Clues], task: Task) -> list[Link]:
        """Return the links to missing photos and, where one is likely, to its rivals here."""
        sketches: dict[int, bytes] = {}

        def between(new: Sequence[Clues], old: list[Clues], loose: bool) -> list[Link]:
            if not (new and old):
                return []
            keys = {each.sketch for each in (*new, *old) if each.sketch}
            sketches.update(self._identities.sketches(keys))
            return find_links(new, old, lambda each: self._is_loose(each) == loose, sketches, task)

        links = between(newcomers, self._suspects, loose=True)
        likely = list(dict.fromkeys(link.new for link in links if link.suffices))
        rivals = between(likely, self._identities.present(self._root) if likely else [], False)
        return doubt_burst_frames(links, rivals, sketches) + rivals

    def _record(self, found: list[Link], links: list[Link]) -> None:
        identities, settled = self._identities, {p.id for k in found for p in (k.new, k.old)}
        for link in found:
            self._keep_sidecar_tags(link.old, link.new)
        # A photo of another folder may only be away, so it keeps its row and gains an heir.
        here = {
            k.new.id: k.old.id
            for k in found
            if k.old.state == GONE and k.old.path.startswith(self._root)
        }
        identities.merge(here)
        identities.succeed({k.old.id: k.new.id for k in found if k.new.id not in here})
        others = [new for new in self._newcomers if new.id not in settled]
        twins, edits = _by_content([*self._copied, *others]), {k.new.content: k for k in found}
        sources = {new: ids for new in others if (ids := _sources(new, twins, edits))}
        identities.relate({new.id: ids for new, ids in sources.items()})
        # Copies that were found together stay apart, even if one was tagged before it was read.
        earlier = {
            new.id: [i for i in ids if i < new.first_of_scan] for new, ids in sources.items()
        }
        identities.inherit({new: ids for new, ids in earlier.items() if ids})
        chosen = {link.new.id: link for link in found}
        for link in links:
            if link.old.id in settled or not self._is_loose(link.old):
                continue
            if (taken := chosen.get(link.new.id)) is None:
                if link.is_worth_asking:
                    identities.add_unclear(link.old.id, link.new.id)
            elif link.old.family == taken.old.family and link.suffices:
                # Two copies went, and one file came. Unless it has just taken the place of one,
                # it may be either.
                photo = here.get(link.new.id, link.new.id)
                identities.stand_in({link.old.id: photo})
                self._keep_sidecar_tags(link.old, link.new._replace(id=photo))
                is_plain = taken.same_path and taken.old.just_gone
                identities.inherit({} if is_plain else {photo: [link.old.id]})
        # A photo that has given way to a file from nowhere nearby may have been edited into it.
        for new in self._newcomers:
            explained = new.id in chosen and chosen[new.id].old.just_gone
            if not explained and (old := self._vacated.get(new.path)) and old not in settled:
                identities.add_unclear(old, here.get(new.id, new.id))
        identities.settle(new.id for new in self._newcomers)

    def _keep_sidecar_tags(self, old: Clues, new: Clues) -> None:
        if old.path != new.path:
            keywords = self._catalogue.readings.keywords
            self._identities.keep_sidecar_tags(old.id, lambda: keywords(new.id)[1])


def _is_loose(old: Clues) -> bool:
    """Return whether a photo's file is unaccounted for."""
    if old.superseded and not old.just_gone:
        return False
    now = None if old.state == GONE else current_stamp(old.path)
    return now is None or now[:2] != (old.size, old.modified)


def _by_content(photos: Sequence[Clues]) -> dict[object, list[Clues]]:
    groups = defaultdict(list)
    for photo in sorted(photos, key=lambda photo: photo.state):
        groups[photo.content].append(photo)
    return dict(groups)


def _sources(new: Clues, twins: dict[object, list[Clues]], edited: dict[object, Link]) -> list[int]:
    """Return the photos whose labels a copy starts with: those that are still there first."""
    some = twins[new.content][:_MOST_COPIES]
    same = [old for old in some if old != new and not Link(new, old, 1).contradicted]
    link = edited.get(new.content)
    return ([link.old.id] if link else []) + [old.id for old in same]


def _same_pixels(
    newcomers: Sequence[Clues], twins: dict[object, list[Clues]], is_loose: Callable[[Clues], bool]
) -> Iterator[Link]:
    for new in newcomers:
        for old in twins.get(new.content, [])[-_MOST_COPIES:]:
            if is_loose(old) or (old.state == GONE and old.path == new.path):
                yield Link(new, old, 1)


def _resolve(same: list[Link], links: list[Link], is_loose: Callable[[Clues], bool]) -> list[Link]:
    """The same pixels come first, except before an edit that lies in the photo's own place."""
    # So does an edit of a photo that has just gone, before the pixels of one that went long ago.
    claimed = {link.old.id for link in same if link.same_path}
    wanted = {link.old.id for link in same}
    in_place = [
        link
        for link in choose(links, is_loose)
        if link.same_path or (link.old.just_gone and link.old.id not in wanted)
    ]
    found = [link for link in in_place if link.old.id not in claimed]
    taken = {photo.id for link in found for photo in (link.new, link.old)}

    def order(link: Link) -> tuple[int, ...]:
        return (
            *(link.contradicted, -link.witnesses, link.new.digest != link.old.digest),
            *(link.new.modified != link.old.modified, link.remoteness, not link.same_path),
            link.new.path.rpartition(b"/")[2] != link.old.path.rpartition(b"/")[2],
        )

    for link in sorted(same, key=order):
        if not {link.new.id, link.old.id} & taken:
            found.append(link)
            taken |= {link.new.id, link.old.id}
    rest = [link for link in links if link.new.id not in taken]
    return found + choose(rest, lambda old: old.id not in taken and is_loose(old))
