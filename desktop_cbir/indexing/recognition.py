"""Once new files have been read: which are known photos, rewritten or edited, and which copies."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from desktop_cbir.base.processes import Pool
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.folders import Scope
from desktop_cbir.catalogue.identities import Clues
from desktop_cbir.catalogue.photos import GONE
from desktop_cbir.descriptors.sketch import sketch
from desktop_cbir.indexing.lookalikes import Link, choose, find_links
from desktop_cbir.indexing.scan import matching_alone
from desktop_cbir.indexing.walk import current_stamp

_MOST_COPIES = 200


def recognise_newcomers(catalogue: Catalogue, scope: Scope, task: Task) -> None:
    """Settle every newcomer that has been read. What is unclear is left for the user."""
    identities = catalogue.identities
    if not identities.newcomers(scope.root):
        _close_departures(catalogue, scope)
        return
    with matching_alone(catalogue, task):
        newcomers, earlier = identities.newcomers(scope.root), identities.earlier()

        def is_missing_here(old: Clues) -> bool:
            return old.state == GONE and old.path.startswith(scope.root)

        @cache
        def is_loose(old: Clues) -> bool:
            if old.superseded and not old.just_gone:
                return False
            now = None if old.state == GONE else current_stamp(old.path)
            return now is None or now[:2] != (old.size, old.modified)

        twins = _by_content(earlier)
        same = list(_same_pixels(newcomers, twins, is_loose))
        # A file whose pixels are known is a copy, unless a photo of that family has just gone.
        bereft = {old.family for old in earlier if old.just_gone}
        kin = {n: {old.family for old in twins.get(_content(n), [])} for n in newcomers}
        exact = {link.new for link in same if link.old.just_gone}
        open_ = [n for n in newcomers if not kin[n] or (kin[n] & bereft and n not in exact)]
        links = [
            link
            for link in _links(catalogue, open_, earlier, is_loose, task)
            if not kin[link.new] or (link.old.just_gone and link.old.family in kin[link.new])
        ]
        found = _resolve(same, links, is_loose)
        with catalogue.database.transaction():
            identities.merge({k.new.id: k.old.id for k in found if is_missing_here(k.old)})
            identities.succeed({k.old.id: k.new.id for k in found if not is_missing_here(k.old)})
            settled = {photo.id for link in found for photo in (link.new, link.old)}
            others = [new for new in newcomers if new.id not in settled]
            twins = _by_content([*earlier, *others])
            edited = {_content(link.new): link for link in found}
            identities.inherit(
                {new.id: ids for new in others if (ids := _sources(new, twins, edited))}
            )
            identities.add_unclear(
                (link.old.id, link.new.id)
                for link in links
                if not {link.old.id, link.new.id} & settled
                and is_loose(link.old)
                and link.is_worth_asking
            )
            identities.settle(new.id for new in newcomers)
        _close_departures(catalogue, scope)


def _close_departures(catalogue: Catalogue, scope: Scope) -> None:
    if catalogue.identities.has_departures(scope.root):
        with catalogue.database.transaction():
            catalogue.identities.close_departures(scope.root)


def _content(photo: Clues) -> object:
    """Return what copies share: their pixels or, if they cannot be shown, their bytes."""
    if photo.picture is not None:
        return photo.picture
    return (photo.size, photo.fingerprint) if photo.size and photo.fingerprint else -photo.id


def _by_content(photos: Sequence[Clues]) -> dict[object, list[Clues]]:
    groups = defaultdict(list)
    for photo in photos:
        groups[_content(photo)].append(photo)
    return dict(groups)


def _sources(new: Clues, twins: dict[object, list[Clues]], edited: dict[object, Link]) -> list[int]:
    """Return the photos whose labels a copy starts with: those that are still there first."""
    same = [
        old for old in twins[_content(new)] if old != new and not Link(new, old, 1).contradicted
    ]
    same.sort(key=lambda old: old.state)
    link = edited.get(_content(new))
    return ([link.old.id] if link else []) + [old.id for old in same]


def _same_pixels(
    newcomers: Sequence[Clues], twins: dict[object, list[Clues]], is_loose: Callable[[Clues], bool]
) -> Iterator[Link]:
    for new in newcomers:
        for old in twins.get(_content(new), [])[:_MOST_COPIES]:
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
            *(link.contradicted, -link.witnesses, link.new.fingerprint != link.old.fingerprint),
            *(link.new.modified != link.old.modified, link.remoteness, not link.same_path),
            link.new.path.rpartition(b"/")[2] != link.old.path.rpartition(b"/")[2],
        )

    for link in sorted(same, key=order):
        if not {link.new.id, link.old.id} & taken:
            found.append(link)
            taken |= {link.new.id, link.old.id}
    rest = [link for link in links if link.new.id not in taken]
    return found + choose(rest, lambda old: old.id not in taken and is_loose(old))


def _links(
    catalogue: Catalogue,
    newcomers: Sequence[Clues],
    earlier: Sequence[Clues],
    is_loose: Callable[[Clues], bool],
    task: Task,
) -> list[Link]:
    if not (newcomers and earlier):
        return []
    sketches = catalogue.identities.sketches()
    # Format 1 had no sketches. Those of missing photos are made from their thumbnails.
    lacking = {
        old.picture
        for old in earlier
        if old.state == GONE and old.picture is not None and old.picture not in sketches
    }
    jobs = ((key, jpeg) for key in lacking if (jpeg := catalogue.cache.thumbnail(key)))
    with Pool() as pool:
        made = {
            job[0]: each for job, each in pool.map(_sketch, jobs, task) if isinstance(each, bytes)
        }
    with catalogue.database.transaction():
        catalogue.readings.record_sketches(made)
    return find_links(newcomers, earlier, is_loose, sketches | made, task)


def _sketch(job: tuple[int, bytes]) -> bytes:
    from desktop_cbir.media.decode import from_thumbnail  # Only workers load the decoders.

    return sketch(from_thumbnail(job[1]))
