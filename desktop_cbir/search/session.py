"""The public `Search`: rounds by path, with undo."""

import os
from collections.abc import Iterable
from dataclasses import replace

from desktop_cbir.base.arrays import Floats, Ints
from desktop_cbir.base.text import checked_tag, readable, tidy_tag
from desktop_cbir.errors import InputError, require_choice
from desktop_cbir.records import METHODS, Change, Filter, Match, Remaining
from desktop_cbir.search.pictures import picture_from_file
from desktop_cbir.search.query import Query
from desktop_cbir.search.rounds import Round, rank, tag_matches
from desktop_cbir.workspace import AnyPath, Workspace

Paths = Iterable[AnyPath] | AnyPath


class Search:
    """A ranking that learns from marks. It follows the library as photos come and go."""

    def __init__(self, workspace: Workspace, query: Query) -> None:
        self._workspace = workspace
        self._round = rank(workspace, query)
        self._paths: dict[int, str] = {}
        # A step is a query to go back to, or a change of tags to revert.
        self._done: list[Query | Change] = []
        self._undone: list[Query | Change] = []

    def mark(self, relevant: Paths = (), irrelevant: Paths = ()) -> None:
        """Add one round of marks. A later mark on a photo replaces an earlier one."""
        liked, disliked = map(self._workspace.require, (relevant, irrelevant))
        if both := set(liked) & set(disliked):
            name = readable(self._workspace.paths(both)[min(both)])
            raise InputError(f"{name} is marked both relevant and irrelevant.")
        before = self._round.query
        if (after := before.marked(liked, disliked)) != before:
            self._run(replace(after, cut=None))
            self._record(before)

    def questions(self, count: int = 10) -> list[Match]:
        """Return the unmarked photos that are most worth marking next."""
        current = self._current()
        ids = current.questions(count)
        return self._named(ids, current.ranking.scores[current.snapshot.rows(ids)])

    def results(self, limit: int | None = 20) -> list[Match]:
        """Return the examples and relevant photos, the unmarked ones, then the irrelevant ones."""
        return self._named(*self._current().results(limit))

    def matches(self) -> list[Match]:
        """Return the results above the learned cut-off."""
        current = self._current()
        return self._named(*current.results(current.match_count))

    def new_matches(self) -> list[Match]:
        """Return the matches among the photos that were added since the search was last saved."""
        current = self._current()
        ids, scores = current.results(current.match_count)
        new = ids > current.query.seen_up_to
        return self._named(ids[new], scores[new])

    def remaining(self) -> Remaining | None:
        """Return how many matches `matches` probably misses, or None until the marks can tell."""
        current = self._current()
        return current.remaining(current.match_count)

    def tag_matches(self, tag: str) -> int:
        """Tag the matches and return their number. The irrelevant marks reject the tag."""
        current = self._current()
        if change := tag_matches(self._workspace, current, tag):
            self._record(change)
        return current.match_count

    def undo(self) -> bool:
        """Take back the last `mark` or `tag_matches`. Return whether there was one."""
        return self._step(self._done, self._undone)

    def redo(self) -> bool:
        """Repeat what `undo` took back. Return whether there was anything."""
        return self._step(self._undone, self._done)

    def save(self, name: str) -> None:
        """Keep the search and its marks under a name, in place of any other of that name."""
        catalogue = self._workspace.catalogue
        query = replace(self._round.query, seen_up_to=catalogue.photos.newest_id())
        catalogue.searches.save(self._workspace.root, _checked_name(name), query.to_json())
        self._round = replace(self._round, query=query)

    def _run(self, query: Query) -> None:
        before, self._round = self._round, rank(self._workspace, query)
        if self._round.snapshot is not before.snapshot:
            self._paths.clear()

    def _current(self) -> Round:
        if self._round.snapshot is not self._workspace.snapshot():
            self._run(self._round.query)
        return self._round

    def _record(self, step: Query | Change) -> None:
        self._done.append(step)
        self._undone.clear()

    def _step(self, source: list[Query | Change], target: list[Query | Change]) -> bool:
        if not source:
            return False
        step, now = source[-1], self._round.query
        if isinstance(step, Query):
            self._run(replace(step, seen_up_to=now.seen_up_to))
            target.append(now)
        else:
            target.append(self._workspace.catalogue.labels.revert(step))
        source.pop()
        return True

    def _named(self, ids: Ints, scores: Floats) -> list[Match]:
        photos, paths = ids.tolist(), self._paths
        if missing := [photo for photo in photos if photo not in paths]:
            paths.update(self._workspace.paths(missing))
        pairs = zip(photos, scores.tolist(), strict=True)
        return [Match(paths[photo], score) for photo, score in pairs if photo in paths]


def start_search(
    workspace: Workspace,
    like: Paths = (),
    text: str | None = None,
    tag: str | None = None,
    method: str = "plfsvm",
    where: Filter | None = None,
) -> Search:
    """Begin a search by example pictures, by words, by a tag, or by any of them together."""
    require_choice("method", method, METHODS)
    examples, pictures = [], []
    for path in [like] if isinstance(like, str | os.PathLike) else like or ():
        if photo := workspace.find(path):
            examples.append(_with_picture(workspace, photo))
        elif os.path.isfile(workspace.absolute(path)):
            pictures.append(picture_from_file(workspace, path))
        else:
            workspace.require(path)
    query = Query(
        examples=tuple(dict.fromkeys(examples)),
        pictures=tuple(pictures),
        text=(text or "").strip(),
        tag=checked_tag(tag) if tag else "",
        method=method,
        where=where,
        seen_up_to=workspace.catalogue.photos.newest_id(),
    )
    if query.tag and not (examples or pictures or query.text):
        _require_known_tag(workspace, query.tag)
    return Search(workspace, query)


def open_search(workspace: Workspace, name: str) -> Search:
    """Reopen a saved search, on the photos as they are now."""
    searches = workspace.catalogue.searches
    if (content := searches.load(workspace.root, _checked_name(name))) is None:
        known = ", ".join(searches.names(workspace.root)) or "none"
        raise InputError(f"No saved search is named {name!r}. This folder has: {known}.")
    return Search(workspace, Query.from_json(content))


def _checked_name(name: str) -> str:
    if not tidy_tag(name):
        raise InputError("A saved search needs a name.")
    return name.strip().encode(errors="backslashreplace").decode()


def _with_picture(workspace: Workspace, photo: int) -> int:
    row = workspace.catalogue.photos.rows([photo])[photo]
    if row.picture is None and row.problem:
        name = readable(workspace.relative(row.path))
        raise InputError(f"Cannot search by {name}. {row.problem}")
    return photo


def _require_known_tag(workspace: Workspace, tag: str) -> None:
    if not (workspace.descriptor.has_text or workspace.catalogue.labels.branch(tag)):
        raise InputError(f"No photo has the tag {tag!r} yet, so there is nothing to learn from.")
