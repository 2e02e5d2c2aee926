"""All that the user has said in one search, as a value that never changes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

from desktop_cbir.descriptors.encoder import Cutout
from desktop_cbir.records import Box, Filter


class Answer(NamedTuple):
    """A mark on a photo, or on the `box` and moment in it. `round` is the first that it teaches."""

    relevant: bool
    round: int
    box: Box | None = None
    seconds: float | None = None


@dataclass(frozen=True)
class Query:
    """Photos are named by id.

    `pictures` are crops and outside pictures. `cut` is the number of results above the line that
    the user placed. Photos with ids above `seen_up_to` are new since the search was saved.
    With `words_alone`, `text` only describes the picture, whatever names it holds.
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
    words_alone: bool = False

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

    def mark_of(self, photo: int) -> bool | None:
        """Return True for relevant or an example, False for irrelevant, and None for unmarked."""
        if mark := self.marks.get(photo):
            return mark.relevant
        return True if photo in self.examples else None

    def marked(
        self,
        relevant: Iterable[int] = (),
        irrelevant: Iterable[int] = (),
        boxes: Mapping[int, Box] | None = None,
        moments: Mapping[int, float] | None = None,
    ) -> Self:
        """Return the query with more marks, for the next round. A later one replaces an earlier."""
        marks = dict(self.marks)
        for photos, liked in (relevant, True), (irrelevant, False):
            for photo in photos:
                old, box = marks.get(photo), (boxes or {}).get(photo)
                if old is None or (old.relevant, old.box) != (liked, box):
                    marks[photo] = Answer(liked, self.round + 1, box, (moments or {}).get(photo))
        return replace(self, marks=marks)

    def unmarked(self, photos: Iterable[int]) -> Self:
        """Return the query in which these photos are neither marked nor examples."""
        cleared = set(photos)
        return replace(
            self,
            examples=tuple(photo for photo in self.examples if photo not in cleared),
            marks={photo: mark for photo, mark in self.marks.items() if photo not in cleared},
        )

    def with_cut(self, cut: int | None) -> Self:
        """Return the query whose matches end after `cut` results, or where the program would."""
        return replace(self, cut=cut)

    def next_round(self) -> Self:
        """Return the query whose round takes in all its marks."""
        last = max((mark.round for mark in self.marks.values()), default=0)
        return self if last == self.round else replace(self, round=last)

    def as_of(self, round: int) -> Self:
        """Return the query of an earlier round, as far as its marks still stand."""
        marks = {photo: mark for photo, mark in self.marks.items() if mark.round <= round}
        return replace(self, marks=marks, round=round, cut=None)

    def following(self, heirs: Mapping[int, int]) -> Self:
        """Return the query with photos replaced by their heirs. An heir's own mark stands."""
        if not heirs:
            return self
        inherited = {heirs[photo]: mark for photo, mark in self.marks.items() if photo in heirs}
        return replace(
            self,
            examples=tuple(dict.fromkeys(heirs.get(photo, photo) for photo in self.examples)),
            marks=inherited | {p: mark for p, mark in self.marks.items() if p not in heirs},
        )
