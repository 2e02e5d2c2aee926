"""Questions to the taggers, by photo id."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from desktop_cbir.base.arrays import NO_ROWS, Floats, Ints
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.base.text import checked_tag
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.labels import Evidence
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.catalogue.stacks import Stacks
from desktop_cbir.descriptors.encoder import Encoder
from desktop_cbir.errors import require_choice
from desktop_cbir.library.descriptors import Descriptors
from desktop_cbir.library.recogniser import Recogniser
from desktop_cbir.library.snapshots import Snapshots, mending
from desktop_cbir.records import TAGGERS, AnyPath, Box, Subject, Suggestion, TagSummary
from desktop_cbir.tagging.vocabulary import current_keywords, load_keyword_list

# The learners are slow to import, and listing or tagging needs none.
if TYPE_CHECKING:
    from desktop_cbir.tagging.regions import RegionMap
    from desktop_cbir.tagging.suggester import Suggester
    from desktop_cbir.tagging.training import RegionOptions


class Reviewed(NamedTuple):
    """The photos to review for a tag, in order, and the way to find where they seem to show it.

    `missing` says how many of all the library's photos probably lack the tag.
    """

    photos: Ints
    confidences: Floats
    missing: int
    find_boxes: Callable[[Ints], list[Box | None]]


class Suggestions:
    """It keeps what has been learned. Any thread may ask; one waits while another is answered."""

    def __init__(
        self,
        catalogue: Catalogue,
        scope: Scope,
        stacks: Stacks,
        descriptors: Descriptors,
        snapshots: Snapshots,
        encoder: Encoder,
        recogniser: Recogniser,
    ) -> None:
        self._catalogue, self._scope, self._stacks = catalogue, scope, stacks
        self._descriptors, self._encoder = descriptors, encoder
        self._snapshots, self._recogniser = snapshots, recogniser
        self._suggester: Suggester | None = None
        self._lock = threading.Lock()

    def forget(self) -> None:
        """Let go of what has been learned, and of the vectors' file."""
        self._suggester = None

    @mending
    def for_photos(
        self,
        ids: Sequence[int],
        top: int,
        tagger: str,
        vocabulary: Sequence[str] | None = None,
        task: Task = UNWATCHED,
    ) -> dict[int, list[Suggestion]]:
        """Return the `top` best tags that each photo lacks."""
        with self._asking(tagger, task, bool(vocabulary)) as suggester:
            learned = self._catalogue.labels.learned
            found = suggester.suggest(ids, top, tagger, vocabulary and learned(vocabulary), task)
            # A person's regions or a listed word may still bring up a tag that is not learned.
            kept = set(learned({each.tag for some in found.values() for each in some}))
            return {p: [each for each in some if each.tag in kept] for p, some in found.items()}

    @mending
    def for_tag(
        self, tag: str, doubtful: bool, tagger: str, task: Task, wanted: int | None = None
    ) -> Reviewed:
        """Return the photos that lack a tag, best first, or those that should not have it.

        In a large library, only so many are read that the `wanted` first ones are among them.
        """
        if not self._catalogue.labels.learned([tag := checked_tag(tag)]):
            return Reviewed(NO_ROWS, np.empty(0), 0, lambda photos: [None] * len(photos))
        with self._asking(tagger, task) as suggester:
            if doubtful:
                (ids, confidences), missing = suggester.doubtful(tag, tagger, task), 0
            else:
                ids, confidences, missing = suggester.candidates(tag, tagger, task, wanted)
            find_boxes = suggester.box_finder(tag, tagger, task)
        is_shown = ~np.isin(ids, self._stacks.behind())
        return Reviewed(ids[is_shown], confidences[is_shown], missing, find_boxes)

    @mending
    def summary(self, tagger: str, task: Task) -> list[TagSummary]:
        """Return each tag's state in the folder, with the most missing first."""
        with self._asking(tagger, task) as suggester:
            summaries = {each.tag: each for each in suggester.overview(tagger, task)}
            return [summaries[tag] for tag in self._catalogue.labels.learned(summaries)]

    @mending
    def subjects(self, task: Task) -> dict[str, Subject]:
        """Return the likely photos of each listed word that is not in use, the commonest first."""
        with self._asking("auto", task, new_words=True) as suggester:
            return suggester.subjects(task)

    def regions(self, photo: int, tagger: str, task: Task) -> "RegionMap":
        """Return a photo's regions, and the word that each supports."""
        with self._asking(tagger, task) as suggester:
            return suggester.regions(photo, tagger, task)

    def needs_no_example(self, tag: str, doubtful: bool, tagger: str, task: Task) -> bool:
        """Return whether a tag that no photo has can be reviewed: a listed word, or a person."""
        is_listed = not doubtful and checked_tag(tag) in current_keywords(self._catalogue)
        if is_listed and self._descriptors.chosen.has_text:
            return True
        people = self._recogniser.tagger(task) if tagger == "auto" else None
        return people is not None and checked_tag(tag) in people.columns

    def lacks_regions(self) -> bool:
        """Return whether a tagger of regions would first have to find some."""
        from desktop_cbir.indexing.regions import lacks_regions

        return lacks_regions(self._catalogue, self._catalogue.photos.ids(self._scope))

    def find_regions(self, task: Task) -> None:
        """Find the regions of all the folder's photos now, so that no question waits for them."""
        from desktop_cbir.indexing.regions import compute_regions

        compute_regions(self._catalogue, self._catalogue.photos.ids(self._scope), task)

    def use_keyword_list(self, path: AnyPath | None) -> int:
        """Suggest a file's keywords, or with None the shipped ones. Return how many."""
        return load_keyword_list(self._catalogue, path)

    def taught_with(
        self, evidence: Mapping[str, Evidence] | None, options: "RegionOptions | None" = None
    ) -> "Suggester":
        """Return a suggester of its own, which learns from `evidence`, not the user's tags."""
        from desktop_cbir.tagging.suggester import Suggester

        snapshot = self._snapshots.current()
        return Suggester(self._catalogue, self._encoder, snapshot, evidence, options)

    @contextmanager
    def _asking(self, tagger: str, task: Task, new_words: bool = False) -> Iterator["Suggester"]:
        from desktop_cbir.tagging.suggester import Suggester

        require_choice("tagger", tagger, TAGGERS)
        with task.holding(self._lock):
            needs_text = tagger == "auto" and (new_words or not self._catalogue.labels.any())
            snapshot = self._snapshots.serving(needs_text, task)
            suggester = self._suggester or Suggester(self._catalogue, self._encoder, snapshot)
            self._suggester = suggester
            people = self._recogniser.tagger(task) if tagger == "auto" else None
            suggester.follow(snapshot, self._stacks.behind(), people)
            yield suggester
