"""A descriptor that is ready for use, whichever kind it is."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from desktop_cbir.base.arrays import Floats
from desktop_cbir.descriptors import classic, locating, parts
from desktop_cbir.descriptors.neural import lexicon
from desktop_cbir.descriptors.neural.models import CPU, MODELS, Installed, installed
from desktop_cbir.descriptors.parts import Description
from desktop_cbir.records import Box

if TYPE_CHECKING:
    from PIL import Image

_MOST_COPIES, _MOST_COPIES_ON_A_CARD = 8, 4


@dataclass(frozen=True)
class Descriptor:
    """It can be sent to a worker process, which is where its methods should be called."""

    model: Installed | None = None

    @property
    def name(self) -> str:
        """Return the name that the user knows."""
        return self.model.name if self.model else "classic"

    @property
    def key(self) -> str:
        """Return the name and version under which its vectors are stored."""
        return self.model.key if self.model else classic.KEY

    @property
    def parts_key(self) -> str:
        """Return the name under which its parts are stored."""
        return f"{self.key}-parts"

    @property
    def features(self) -> Sequence[tuple[int, float]]:
        """Return the stretches of a vector that must be balanced against each other."""
        return () if self.model else classic.FEATURES

    @property
    def has_parts(self) -> bool:
        """Return whether it describes the things in a picture as well as the whole."""
        return self.model is not None and MODELS[self.name].has_parts

    @property
    def lexicon(self) -> lexicon.Lexicon:
        """Return its everyday words, in any process. Only for a descriptor that `has_parts`."""
        assert self.model is not None
        return lexicon.load(self.model.folder)

    @property
    def known_phrases(self) -> Mapping[str, Floats]:
        """Return the phrases' vectors that need no model to be run."""
        if self.model is None:
            return {}
        phrases = lexicon.load_phrases(self.model.folder)
        return self.lexicon.by_word | phrases if self.has_parts else phrases

    @property
    def has_text(self) -> bool:
        """Return whether it can compare words with pictures."""
        return self.model is not None and MODELS[self.name].has_text

    def sharing(self, cores: int) -> tuple[int, int]:
        """Return how many workers to run it in, and the threads of each, to use all the cores.

        Photos side by side are faster than threads within one, but each worker holds the model.
        """
        if self.model is None:
            return cores, 1
        most = _MOST_COPIES if self.model.provider == CPU else _MOST_COPIES_ON_A_CARD
        threads = math.ceil(cores / most)
        return math.ceil(cores / threads), threads

    def describe(self, image: "Image.Image", threads: int = 1) -> Description:
        """Return an RGB picture's vector, and its parts if it `has_parts`."""
        if self.model is None:
            return Description(classic.describe(image))
        from desktop_cbir.descriptors.neural import runtime

        vectors, attention = runtime.describe_image(self.model, image, threads)
        if not self.has_parts:
            return Description(vectors[0])
        things, members = parts.grouped(vectors[1:], self.lexicon.metric)
        return Description(vectors[0], things, locating.places(members, attention, image))

    def describe_box(self, scene: "Image.Image", box: Box, threads: int = 1) -> Description:
        """Return a scene's vector, with what is in a box as its one part. It needs `has_parts`."""
        from desktop_cbir.descriptors.neural import runtime

        assert self.model is not None
        scene, box = parts.squared(scene, box)
        vectors, _ = runtime.describe_image(self.model, scene, threads)
        return Description(vectors[0], parts.within(vectors[1:], box)[None])

    def describe_phrases(self, phrases: Sequence[str]) -> Floats:
        """Return the phrases' vectors. Only for a descriptor that `has_text`."""
        from desktop_cbir.descriptors.neural import runtime

        assert self.model is not None
        return runtime.describe_phrases(self.model, phrases)


CLASSIC = Descriptor()


def on_disk(name: str) -> Descriptor | None:
    """Return the named descriptor, unless it would have to be downloaded."""
    if name == "classic":
        return CLASSIC
    return Descriptor(model) if (model := installed(name)) else None
