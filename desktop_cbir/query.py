"""All that the user has said in one search, as a value that never changes."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import NamedTuple, Self

from desktop_cbir.records import Area, Box, Filter

WHOLE = Box(0, 0, 1, 1)


class Cutout(NamedTuple):
    """A crop or an outside picture, kept as pixels so that it outlives a change of model.

    `box` is where the crop lies in `scene`, a JPEG with its surroundings. If the file could not be
    read, it is where the crop lies in the stored `picture`. So it is for a face, which has no
    `jpeg` at all. Without a box, parts play no role.
    """

    jpeg: bytes
    scene: bytes | None = None
    picture: int | None = None
    box: Box | None = None


class Answer(NamedTuple):
    """A mark on a photo, or on a `box` and moment in it. `round` is the first trained on it."""

    relevant: bool
    round: int = 0
    box: Box | None = None
    seconds: float | None = None


class Look(NamedTuple):
    """The box of a photo, and the moment of a video, at which a search looked closer in a round.

    `term` counts, among the terms that are learned, the one for which it looked.
    """

    box: Box
    seconds: float | None = None
    round: int = 0
    term: int = 0


@dataclass(frozen=True)
class Query:
    """Photos are named by id.

    `pictures` are crops and outside pictures. `cut` is the number of results above the line that
    the user placed. Photos with ids above `seen_up_to` are new since the search was saved.
    """

    examples: tuple[int, ...] = ()
    pictures: tuple[Cutout, ...] = ()
    text: str = ""
    tag: str = ""
    marks: Mapping[int, Answer] = field(default_factory=dict)
    method: str = "plfsvm"
    where: Filter | None = None
    cut: int | None = None
    round: int = 0
    seen_up_to: int = 0
    looks: Mapping[int, Look] = field(default_factory=dict)

    @cached_property
    def relevant(self) -> frozenset[int]:
        """Return the photos that are marked yes."""
        return frozenset(photo for photo, mark in self.marks.items() if mark.relevant)

    @cached_property
    def irrelevant(self) -> frozenset[int]:
        """Return the photos that are marked no."""
        return frozenset(self.marks.keys() - self.relevant)

    @property
    def is_blank(self) -> bool:
        """Return whether there is nothing to rank the photos by."""
        return not (self.examples or self.pictures or self.text or self.tag or self.marks)

    @property
    def photos(self) -> list[int]:
        """Return every photo that it names."""
        return [*self.examples, *self.marks, *self.looks]

    def mark_of(self, photo: int) -> bool | None:
        """Return True for relevant or an example, False for irrelevant, and None for unmarked."""
        if mark := self.marks.get(photo):
            return mark.relevant
        return True if photo in self.examples else None

    def marked(self, answers: Mapping[int, Answer]) -> Self:
        """Return the query with more marks, for the next round. A later one replaces an earlier.

        To give the same answer again, without a box, changes nothing: any box that was drawn stays.
        """
        marks = dict(self.marks)
        for photo, new in answers.items():
            old = marks.get(photo)
            if not (old and old.relevant == new.relevant and new.box in (None, old.box)):
                marks[photo] = new._replace(round=self.round + 1)
        return replace(self, marks=marks)

    def unmarked(self, photos: Iterable[int]) -> Self:
        """Return the query in which these photos are neither marked nor examples."""
        cleared = set(photos)
        return replace(
            self,
            examples=tuple(photo for photo in self.examples if photo not in cleared),
            marks={photo: mark for photo, mark in self.marks.items() if photo not in cleared},
        )

    def committed(self) -> Self:
        """Return the query whose round number takes in all its marks."""
        last = max((mark.round for mark in self.marks.values()), default=0)
        return self if last == self.round else replace(self, round=last)

    def as_of(self, round: int) -> Self:
        """Return the query of an earlier round, as far as its marks still stand."""
        marks = {photo: mark for photo, mark in self.marks.items() if mark.round <= round}
        looks = {photo: look for photo, look in self.looks.items() if look.round <= round}
        return replace(self, marks=marks, looks=looks, round=round, cut=None)

    def following(self, heirs: Mapping[int, int]) -> Self:
        """Return the query with photos replaced by their heirs. An heir's own mark stands."""
        if not heirs:
            return self
        inherited = {heirs[photo]: mark for photo, mark in self.marks.items() if photo in heirs}
        return replace(
            self,
            examples=tuple(dict.fromkeys(heirs.get(photo, photo) for photo in self.examples)),
            marks=inherited | {p: mark for p, mark in self.marks.items() if p not in heirs},
            looks={heirs.get(photo, photo): look for photo, look in self.looks.items()},
        )


@dataclass(frozen=True)
class StoredSearch:
    """A search as the catalogue keeps it. It has no name until it is saved."""

    id: int
    name: str | None
    query: Query


def dump_filter(where: Filter) -> str:
    """Return a filter as text to store."""
    return json.dumps(asdict(where), default=date.isoformat)


def load_filter(text: str | None) -> Filter | None:
    """Return a filter that this or an earlier release stored."""
    if text is None:
        return None
    fields = json.loads(text)
    for name in "since", "until":
        fields[name] = fields[name] and date.fromisoformat(fields[name])
    fields["area"] = fields.get("area") and Area(**fields["area"])
    tags = fields.pop("tags")
    return Filter(tags=(tags,) if isinstance(tags, str) else tuple(tags), **fields)
