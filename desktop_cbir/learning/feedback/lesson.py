"""All that a round learns from, and the form in which the methods take it."""

from dataclasses import dataclass
from functools import cached_property

from desktop_cbir.learning.feedback.bags import POOLING, Bags, Pooling, witnessed
from desktop_cbir.learning.feedback.marks import Marks
from desktop_cbir.learning.feedback.space import Space, View


@dataclass(frozen=True, eq=False)
class Lesson:
    """The `marks` on whole photos in a `space` and, where photos have parts, their `bags`."""

    space: Space
    marks: Marks
    bags: Bags | None = None
    pooling: Pooling = POOLING

    @cached_property
    def prepared(self) -> tuple[View, Marks]:
        """Return one vector for each photo and each mark, with its witness if it has one."""
        joined = self.bags and witnessed(self.space, self.marks, self.bags, self.pooling)
        return joined or (self.space, self.marks)
