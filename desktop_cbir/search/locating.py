"""Where and when each photo matched: its box, its face, and its moment if it is a video."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from desktop_cbir import tuning
from desktop_cbir.base.arrays import Floats, Ints, sampled
from desktop_cbir.base.boxes import Place, as_boxes
from desktop_cbir.catalogue.snapshots import Snapshot
from desktop_cbir.learning.feedback.boxes import NO_SPOTS, Spots
from desktop_cbir.learning.feedback.closer import close_up_at, holds
from desktop_cbir.query import WHOLE, Look, Query
from desktop_cbir.records import Box
from desktop_cbir.search.closer import CloseUps, find_spots
from desktop_cbir.search.combining import TermChances
from desktop_cbir.search.expression import Term
from desktop_cbir.search.features import do_faces_lead
from desktop_cbir.search.learner import Learned

Found = TypeVar("Found")


class Moment(NamedTuple):
    """The frame that stands for a video in a round, and the picture that it is stored as."""

    seconds: float
    picture: int


class Salience(NamedTuple):
    """How a photo's best part stands out.

    Its `contrast` to the others is in deviations of the parts of photos that do not match. `extent`
    is the share of the picture in parts that fit at least half as well.
    """

    contrast: float
    extent: float


@dataclass(frozen=True, eq=False)
class Locator:
    """Answers for one `term`, by what was `learned` of it. It takes rows, and answers by id."""

    query: Query
    snapshot: Snapshot
    learned: Learned | None
    term: int = 0

    @property
    def matches_by_part(self) -> bool:
        """Return whether photos match by their parts, rather than as wholes."""
        return bool(self.learned and self.snapshot.channels[self._channel].profile.has_parts)

    @property
    def matches_by_face(self) -> bool:
        """Return whether photos match by a face in them."""
        return bool(self.learned and self._channel == self.snapshot.faces_channel)

    def faces(self, rows: Ints) -> dict[int, Place]:
        """Return the face by which each photo matched, if it `matches_by_face` and has one."""
        if self.learned is None or not self.matches_by_face:
            return {}
        channel = self.snapshot.channels[self._channel]
        faces = self.learned.features.witnesses[self._channel].of(rows)
        ids, faces = self.snapshot.ids[rows[faces >= 0]].tolist(), faces[faces >= 0]
        moments = self.snapshot.frames.seconds[channel.frames_of(faces)].tolist()
        seconds = (None if np.isnan(at) else at for at in moments)
        places = map(Place, as_boxes(channel.vectors.boxes(faces)), seconds)
        found = dict(zip(ids, places, strict=True))
        marks = ((photo, mark) for photo, mark in self.query.marks.items() if photo in found)
        return found | {p: Place(m.box, m.seconds) for p, m in marks if m.box and m.box != WHOLE}

    def moments(self, rows: Ints) -> dict[int, Moment]:
        """Return the frame that stands for each video."""
        frames = self.snapshot.frames
        rows = rows[~np.isnan(frames.seconds[frames.starts[rows]])]
        shown = self._frames(rows)
        found = map(Moment, frames.seconds[shown].tolist(), frames.pictures[shown].tolist())
        return dict(zip(self.snapshot.ids[rows].tolist(), found, strict=True))

    def boxes(self, rows: Ints) -> dict[int, Box | None]:
        """Return where each photo matched, unless it did as a whole."""
        if self.learned and self.matches_by_part:
            ids, spots = self._spots(rows, self.learned.close_ups)
            return dict(zip(ids, spots.boxes(), strict=True))
        return {photo: place.box for photo, place in self.faces(rows).items()}

    def saliences(self, rows: Ints) -> dict[int, Salience]:
        """Return how each photo's best part stands out, if it matches by a part."""
        if not self.matches_by_part:
            return {}
        channel, found = self.snapshot.channels[self._channel], {}
        runs = channel.runs_of(self._frames(rows))
        for photo, start, size in zip(self.snapshot.ids[rows].tolist(), *runs, strict=True):
            if len(fits := self._fits(parts := start + np.arange(size))):
                edges = channel.vectors.locations(parts[fits > fits.max() / 2]).boxes
                found[photo] = Salience(
                    contrast=float(fits.max() - fits.mean()) / self._usual_deviation,
                    extent=float(np.prod(edges[:, 2:] - edges[:, :2], 1).sum()),
                )
        return found

    def looks(self, rows: Ints) -> dict[int, Look]:
        """Return where to look closer. A close-up says nothing more of a face.

        A photo that was looked at already is passed over, unless it now matches somewhere else.
        """
        if self.matches_by_face:
            return {}
        (ids, spots), old = self._spots(rows, None), self.query.looks
        seconds = {photo: moment.seconds for photo, moment in self.moments(rows).items()}
        # A subject that matches as a whole would not fit into the usual close-up.
        side = tuning.CLOSE_UP_SIDE if self.matches_by_part else (1 + tuning.CLOSE_UP_SIDE) / 2
        return {
            photo: Look(close_up_at(point, side), seconds.get(photo), self.query.round, self.term)
            for photo, point in zip(ids, spots.points, strict=True)
            if not (photo in old and (old[photo].term != self.term or holds(old[photo].box, point)))
        }

    def _spots(self, rows: Ints, close_ups: CloseUps | None) -> tuple[list[int], Spots]:
        """Return those of some photos that have parts, and where each matched."""
        if self.learned is None or (at := self.snapshot.parts_channel) is None:
            return [], NO_SPOTS
        direction = self.learned.features.witnesses[at].direction
        return find_spots(self.snapshot, close_ups, rows, self._frames(rows), direction)

    def _fits(self, parts: Ints) -> Floats:
        assert self.learned
        direction = self.learned.features.witnesses[self._channel].direction
        return self.snapshot.channels[self._channel].vectors.products(direction, parts)

    @cached_property
    def _usual_deviation(self) -> float:
        assert self.learned
        rows, calibration = sampled(len(self.snapshot.ids), tuning.SAMPLE), self.learned.calibration
        if calibration:
            rows = rows[calibration.chances_at(calibration.scores[rows]) < 0.5]
        parts = self.snapshot.channels[self._channel].vectors.members(rows)
        fits = self._fits(parts[sampled(len(parts), tuning.SAMPLE)])
        return max(float(fits.std()), 1e-6) if len(fits) else 1

    def _frames(self, rows: Ints) -> Ints:
        """Return each row's frame: that of its mark or its close-up, or else its witness's."""
        snapshot, at = self.snapshot, self._channel
        frames = snapshot.frames.starts[rows]
        for video in np.flatnonzero(snapshot.frames.starts[rows + 1] - frames > 1):
            photo = int(snapshot.ids[rows[video]])
            mark = self.query.marks.get(photo) or self.query.looks.get(photo)
            if mark and mark.seconds is not None:
                frames[video] = snapshot.frame_at(rows[video], mark.seconds)
            elif self.learned:
                witness = self.learned.features.witnesses[at].of(rows[[video]])
                frames[video] = max(frames[video], *snapshot.channels[at].frames_of(witness))
        return frames

    @cached_property
    def _channel(self) -> int:
        """The channel that says where and when photos match: parts, if they count for much."""
        if self.learned is None:
            return 0
        shares, parts = self.learned.features.shares, self.snapshot.parts_channel
        if parts is None or do_faces_lead(self.snapshot, shares):
            return int(np.argmax(shares))
        return parts if shares[parts] > tuning.PART_SHARE_OF_THINGS / 2 else int(np.argmax(shares))


@dataclass(frozen=True, eq=False)
class Locators:
    """One for each of the wanted `terms`. The term that decides a photo's match answers."""

    each: Sequence[Locator]
    chances: TermChances | None = None
    terms: Sequence[Term] = ()

    def find(
        self, photos: Sequence[int] | Ints, ask: Callable[[Locator, Ints], dict[int, Found]]
    ) -> dict[int, Found]:
        """Return the locators' answers for some photos."""
        rows = self.each[0].snapshot.known_rows(photos)
        if self.chances is None or len(self.each) == 1:
            return ask(self.each[0], rows)
        deciding = self.chances.take(rows).deciding(self.terms)
        answers = (ask(locator, rows[deciding == at]) for at, locator in enumerate(self.each))
        return {photo: answer for some in answers for photo, answer in some.items()}
