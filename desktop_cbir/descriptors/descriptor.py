"""A descriptor that is ready for use, whichever kind it is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from PIL import Image

from desktop_cbir.base.arrays import Floats
from desktop_cbir.descriptors import classic, locating, parts
from desktop_cbir.descriptors.neural import lexicon
from desktop_cbir.descriptors.neural.models import MODELS, Installed, installed
from desktop_cbir.descriptors.parts import Description
from desktop_cbir.records import Box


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
        return self.lexicon.by_word if self.has_parts else {}

    @property
    def has_text(self) -> bool:
        """Return whether it can compare words with pictures."""
        return self.model is not None and MODELS[self.name].has_text

    def describe(self, image: Image.Image, threads: int = 1) -> Description:
        """Return an RGB picture's vector, and its parts if it `has_parts`."""
        if self.model is None:
            return Description(classic.describe(image))
        from desktop_cbir.descriptors.neural import runtime

        vectors, attention = runtime.describe_image(self.model, image, threads)
        if not self.has_parts:
            return Description(vectors[0])
        things, members = parts.grouped(vectors[1:], self.lexicon.metric)
        return Description(vectors[0], things, locating.places(members, attention, image))

    def describe_box(self, scene: Image.Image, box: Box, threads: int = 1) -> Description:
        """Return a scene's vector, with what is in a box as its one part. It needs `has_parts`."""
        from desktop_cbir.descriptors.neural import runtime

        assert self.model is not None
        scene, box = parts.squared(scene, box)
        vectors, _ = runtime.describe_image(self.model, scene, threads)
        return Description(vectors[0], parts.within(vectors[1:], box)[None])

    def describe_phrase(self, phrase: str, threads: int = 1) -> Floats:
        """Return a phrase's vector. Only for a descriptor that `has_text`."""
        from desktop_cbir.descriptors.neural import runtime

        assert self.model is not None
        return runtime.describe_phrase(self.model, phrase, threads)


CLASSIC = Descriptor()


def on_disk(name: str) -> Descriptor | None:
    """Return the named descriptor, unless it would have to be downloaded."""
    if name == "classic":
        return CLASSIC
    return Descriptor(model) if (model := installed(name)) else None
