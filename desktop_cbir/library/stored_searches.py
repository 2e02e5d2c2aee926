"""Keeping searches, by photo id."""

from dataclasses import replace

import numpy as np

from desktop_cbir.base.text import tidy_tag
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.catalogue.searches import SearchEdit
from desktop_cbir.catalogue.stacks import Stacks
from desktop_cbir.errors import InputError, checked_text
from desktop_cbir.query import Query, StoredSearch
from desktop_cbir.records import Filter
from desktop_cbir.search.session import Rule


class StoredSearches:
    """A folder's saved searches, and the one that its window shows.

    A change is applied to a search as it is stored at that moment, so none overwrites another's.
    """

    def __init__(self, catalogue: Catalogue, scope: Scope, stacks: Stacks) -> None:
        self._catalogue, self._scope, self._searches = catalogue, scope, catalogue.searches
        self._stacks = stacks

    def names(self) -> list[str]:
        """Return the names of the saved searches."""
        return list(self._searches.named(self._scope.id))

    def named(self, name: str) -> StoredSearch:
        """Return a saved search."""
        search = self._searches.named(self._scope.id).get(_checked_name(name))
        if (stored := self._load(search)) is None:
            known = ", ".join(self.names()) or "none"
            raise InputError(f"No saved search is named {name!r}. This folder has: {known}.")
        return stored

    def shown(self) -> StoredSearch:
        """Return the window's search. One with the id 0 is blank, and is not stored yet."""
        return self._load(self._searches.shown(self._scope.id)) or StoredSearch(0, None, Query())

    def following(self, query: Query) -> Query:
        """Return a query in which each photo has become the one that now stands for it."""
        return query.following(self._stand_ins(query.photos))

    def change_shown(self, label: str | None, rule: Rule) -> int | None:
        """Change the window's search. Return the step in the journal; without a `label`, none."""
        with self._catalogue.database.transaction():
            search = self._searches.shown(self._scope.id) or 0
            if (stored := self._searches.load(search)) is None:
                self._searches.show(self._scope, search := self._searches.add(self._scope, Query()))
            before = stored.query if stored else Query()
            followed = self.following(before)
            if (after := rule(followed)) == followed:
                return None
            edits = self._update(search, before, followed, after)
            self._searches.see(search, self._catalogue.photos.newest_id())
            return self._record(label, edits) if label else None

    def show_new(self, query: Query) -> None:
        """Give the window a new search. A blank one returns it to browsing."""
        with self._catalogue.database.transaction():
            if query.is_blank and (now := self.shown()).query.is_blank and now.name is None:
                return
            edits = self._searches.show(self._scope, self._searches.add(self._scope, query))
            self._record("Clear Search" if query.is_blank else "New Search", edits)

    def show_named(self, name: str) -> StoredSearch:
        """Give the window a saved search. Return it as it was before its new photos were seen."""
        with self._catalogue.database.transaction():
            stored = self.named(name)
            self._record("Open Search", self._searches.show(self._scope, stored.id))
            self._searches.see(stored.id, self._catalogue.photos.newest_id())
            return stored

    def save(self, name: str, query: Query, base: StoredSearch | None) -> StoredSearch:
        """Keep a query under a name, in place of any other search of that name.

        If it grew from `base`, and that has this name or none, only the differences are written.
        """
        with self._catalogue.database.transaction():
            return self._save(_checked_name(name), query, base)

    def save_shown(self, name: str, where: Filter | None) -> None:
        """Name the window's search, with the filter that it shows. Later marks are saved in it."""
        with self._catalogue.database.transaction():
            base = self.shown()
            self._save(_checked_name(name), replace(base.query, where=where), base, show=True)

    def delete(self, name: str) -> None:
        """Take a search off the list. Undo in the journal brings it back."""
        with self._catalogue.database.transaction():
            self._record(
                "Delete Search", self._searches.name(self._scope, self.named(name).id, None)
            )

    def _save(
        self, name: str, query: Query, base: StoredSearch | None, show: bool = False
    ) -> StoredSearch:
        now = base and self._searches.load(base.id)
        if base and now and now.name in (name, None):
            search = base.id
            edits = self._update(search, now.query, self.following(base.query), query)
        else:
            search, edits = self._searches.add(self._scope, query), []
        edits += self._searches.name(self._scope, search, name)
        edits += self._searches.show(self._scope, search) if show else []
        self._searches.see(search, newest := self._catalogue.photos.newest_id())
        # Giving the window's search its first name loses nothing, so Undo passes on to the marks.
        if not (show and all(edit.search == search and edit.before is None for edit in edits)):
            self._record("Save Search", edits)
        return StoredSearch(search, name, replace(query, seen_up_to=newest))

    def _update(self, search: int, stored: Query, before: Query, after: Query) -> list[SearchEdit]:
        """Store what the user changed. A copy that only stands for a photo is not written."""
        cleared = before.marks.keys() - after.marks.keys()
        heirs = self._stand_ins(list(stored.marks))
        behind = stored.unmarked(photo for photo, heir in heirs.items() if heir in cleared)
        edits = self._searches.update(search, stored, behind)
        return edits + self._searches.update(search, before, after)

    def _stand_ins(self, photos: list[int]) -> dict[int, int]:
        """A deleted photo gives way to any copy that it left, and a stacked file to its cover."""
        heirs = self._catalogue.photos.heirs(photos)
        covers = self._stacks.covers(np.array([heirs.get(p, p) for p in photos], np.int64))
        return {old: new for old, new in zip(photos, covers.tolist(), strict=True) if old != new}

    def _load(self, search: int | None) -> StoredSearch | None:
        stored = self._searches.load(search) if search else None
        return stored and replace(stored, query=self.following(stored.query))

    def _record(self, label: str, edits: list[SearchEdit]) -> int | None:
        return self._catalogue.journal.record(self._scope, label, searches=edits)


def _checked_name(name: str) -> str:
    if not tidy_tag(name := checked_text("A search's name", name)):
        raise InputError("A saved search needs a name.")
    return name
