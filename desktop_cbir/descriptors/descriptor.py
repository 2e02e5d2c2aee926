"""A descriptor that is ready for use, whichever kind it is."""

from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image

from desktop_cbir.base.arrays import Floats
from desktop_cbir.descriptors import classic
from desktop_cbir.descriptors.neural.models import MODELS, Installed, installed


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
    def parts(self) -> Sequence[tuple[int, float]]:
        """Return the parts of a vector that must be balanced against each other."""
        return () if self.model else classic.PARTS

    @property
    def has_text(self) -> bool:
        """Return whether it can compare words with pictures."""
        return self.model is not None and MODELS[self.name].has_text

    def describe(self, image: Image.Image, threads: int = 1) -> Floats:
        """Return an RGB picture's vector."""
        if self.model is None:
            return classic.describe(image)
        from desktop_cbir.descriptors.neural import runtime

        return runtime.describe_image(self.model, image, threads)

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
