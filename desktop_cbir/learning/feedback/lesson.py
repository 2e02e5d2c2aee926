"""All that a round learns from, and the form in which the methods take it."""

from dataclasses import dataclass
from functools import cached_property

from desktop_cbir.base.arrays import Bools
from desktop_cbir.learning.feedback.bags import POOLING, Bags, Pooling, witnessed
from desktop_cbir.learning.feedback.marks import Marks
from desktop_cbir.learning.feedback.sifted import Sifted
from desktop_cbir.learning.feedback.space import Space, View
from desktop_cbir.learning.feedback.witnessed import Witnessed


@dataclass(frozen=True, eq=False)
class Lesson:
    """The `marks` on whole photos in a `space` and, where photos have parts, their `bags`.

    `listed` are the rows that pass a filter. They matter only if the library `is_sifted`.
    """

    space: Space
    marks: Marks
    bags: Bags | None = None
    pooling: Pooling = POOLING
    listed: Bools | None = None

    @cached_property
    def joined(self) -> tuple[Space | Witnessed, Marks]:
        """Return one vector for each photo and each mark, with its witness if it has one."""
        joined = self.bags and witnessed(self.space, self.marks, self.bags, self.pooling)
        return joined or (self.space, self.marks)

    @cached_property
    def prepared(self) -> tuple[View, Marks]:
        """Return the same as the methods take it."""
        view, marks = self.joined
        return (Sifted(view, marks, self.listed) if self.is_sifted else view), marks

    @property
    def is_sifted(self) -> bool:
        """Return whether the library is so large that a round skips most of it."""
        view = self.joined[0]
        return view.witnesses.parts.is_indexed if isinstance(view, Witnessed) else view.is_coded
