"""A model that is ready for use on this computer."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from desktop_cbir.base.arrays import Floats
from desktop_cbir.base.parts import Bag
from desktop_cbir.descriptors.neural import builds, lexicon
from desktop_cbir.descriptors.profile import (
    CPU,
    ChannelProfile,
    Profile,
    Runtime,
    TextProfile,
    profile_of,
)
from desktop_cbir.errors import ModelError
from desktop_cbir.records import Box

if TYPE_CHECKING:
    from PIL.Image import Image

_MOST_COPIES, _MOST_COPIES_ON_A_CARD = 8, 4


@dataclass(frozen=True)
class Descriptor:
    """A model's profile, with its `build` if it needs one. Only workers call `describe`."""

    profile: Profile
    build: builds.Build | None = None

    @property
    def name(self) -> str:
        """Return the name that the user knows."""
        return self.profile.name

    @property
    def key(self) -> str:
        """Return the name under which all that it computes is stored."""
        return self.profile.key + (f"-{self.build.variant}" if self.build else "")

    @property
    def channels(self) -> dict[str, ChannelProfile]:
        """Return its channels by the key of their stored vectors. The first has the model's own."""
        first, *others = self.profile.channels
        return {self.key: first} | {f"{self.key}-{each.name}": each for each in others}

    @property
    def has_parts(self) -> bool:
        """Return whether it describes the things in a picture as well as the whole."""
        return self.profile.has_parts

    @property
    def has_faces(self) -> bool:
        """Return whether it describes the faces in a picture, and nothing else."""
        return self.profile.same_person_above is not None

    @cached_property
    def same_person_above(self) -> float:
        """Return the cosine above which two faces are probably one person's, if it `has_faces`."""
        assert self.profile.same_person_above
        return self.profile.same_person_above(self._runtime().folder)

    @property
    def has_text(self) -> bool:
        """Return whether it can compare words with pictures."""
        return self.profile.text is not None

    @property
    def text(self) -> TextProfile:
        """Return how it reads words. Only for a model that `has_text`."""
        assert self.profile.text
        return self.profile.text

    @property
    def lexicon(self) -> lexicon.Lexicon:
        """Return its everyday words. Only for a model that has both text and parts."""
        return lexicon.load(self._runtime().folder)

    @property
    def known_phrases(self) -> Mapping[str, Floats]:
        """Return the phrases' vectors that were computed when it was built."""
        phrases = lexicon.load_phrases(self._runtime().folder)
        return self.lexicon.by_word | phrases if self.has_parts else phrases

    def sharing(self, cores: int) -> tuple[int, int]:
        """Return how many workers to run it in, and the threads of each, to use all the cores.

        Photos side by side are faster than threads within one, but each worker holds the model.
        """
        if self.build is None:
            return cores, 1
        most = _MOST_COPIES if self.build.provider == CPU else _MOST_COPIES_ON_A_CARD
        threads = math.ceil(cores / most)
        return math.ceil(cores / threads), threads

    def describe(self, image: "Image", threads: int = 1, box: Box | None = None) -> list[Bag]:
        """Return an RGB picture's bag in each channel. With a `box`, that is its only part."""
        if box and self.profile.describe_box:
            return self.profile.describe_box(self._runtime(threads), image, box)
        bags = self.profile.describe(self._runtime(threads), image)
        widths = [each.width for each in self.profile.channels]
        if all(widths) and [bag.vectors.shape[1] for bag in bags] != widths:
            raise ModelError(f"The model {self.name} does not give the channels in its profile.")
        return bags

    def describe_phrases(self, phrases: Sequence[str]) -> Floats:
        """Return the phrases' vectors, which compare with pictures' by the dot product."""
        return self.text.describe(self._runtime().folder, phrases)

    def _runtime(self, threads: int = 1) -> Runtime:
        if self.build is None:
            return Runtime(builds.folder_of(self.profile))
        return Runtime(self.build.folder, self.build.provider, threads)


# The fallback, which needs no download and is computed for every photo.
CLASSIC = Descriptor(profile_of("classic"))


def on_disk(name: str) -> Descriptor | None:
    """Return the named model, unless it would have to be downloaded."""
    if (profile := profile_of(name)).download is None:
        return Descriptor(profile)
    return Descriptor(profile, build) if (build := builds.find(profile)) else None
