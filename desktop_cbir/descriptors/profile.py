"""A profile holds all that is particular to a model. No other code asks which model it has."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from desktop_cbir.base.arrays import Floats
from desktop_cbir.base.parts import Bag
from desktop_cbir.records import Box

if TYPE_CHECKING:
    from PIL.Image import Image

CPU = "CPUExecutionProvider"


class Runtime(NamedTuple):
    """How a worker runs a model: its built files, ONNX Runtime's provider, and its threads."""

    folder: Path
    provider: str = CPU
    threads: int = 1


@dataclass(frozen=True)
class ChannelProfile:
    """One of a model's ways of seeing a picture, in vectors of `width` values.

    With `has_parts`, each vector is a part of the picture and has a location, and `width` is even.
    With `has_faces`, each is a face and has a box. The width is None if the build decides it.
    `text_weight` is what the channel counts in a photo's fit to words, which needs unit vectors.
    `groups` are stretches of the vector that are to be balanced against each other: each one's
    length, and its share of the distance.
    """

    name: str
    width: int | None
    has_parts: bool = False
    has_faces: bool = False
    text_weight: float = 0.0
    groups: tuple[tuple[int, float], ...] = ()


class Sigmoid(NamedTuple):
    """A chance that is one half at the fit `middle`, and rises there with `slope`."""

    slope: float
    middle: float


@dataclass(frozen=True)
class TextProfile:
    """How a model reads words. `describe` returns a unit vector for each phrase.

    `prompt` makes a tag into a phrase, and `temperature` a cosine into a logit. `search_chance` is
    a probit over a photo's fit to typed words, and `tag_chance` a logistic over a tag's logit.
    """

    describe: Callable[[Path, Sequence[str]], Floats]
    prompt: str
    temperature: float
    search_chance: Sigmoid
    tag_chance: Sigmoid


@dataclass(frozen=True)
class Download:
    """A publisher's weights at one revision. `files` maps their names to their SHA-256.

    `build` reads them from one folder and writes what is run into another. It returns the variant
    and the provider that it chose for this computer. Files that lie `elsewhere` have a repository
    of their own. A user's folder may offer something else for those that are `replaceable`.
    """

    repository: str
    revision: str
    files: Mapping[str, str]
    megabytes: int
    build: Callable[[Path, Path], tuple[str, str]]
    elsewhere: Mapping[str, str] = field(default_factory=dict)
    replaceable: tuple[str, ...] = ()

    def repository_of(self, file: str) -> str:
        """Return the repository that holds one of its files."""
        return self.elsewhere.get(file, self.repository)


@dataclass(frozen=True, eq=False)
class Profile:
    """A model, whose `name` is its module's. Its functions run in workers, and import lazily.

    `describe` returns a bag for each of the `channels`. A descriptor's first has one vector for the
    whole picture. A model with parts or faces has `describe_box`, which gives only what lies in the
    box. One with faces reads from its folder the cosine that says two are the same person.

    `shorter_side` is for a model that needs more pixels than a thumbnail has. `knows_subjects` is
    false for one that sees only colour and texture. Raise `version` with any change to what it
    returns, since that renames the stored vectors.
    """

    name: str
    title: str
    channels: tuple[ChannelProfile, ...]
    describe: Callable[[Runtime, "Image"], list[Bag]]
    describe_box: Callable[[Runtime, "Image", Box], list[Bag]] | None = None
    text: TextProfile | None = None
    download: Download | None = None
    same_person_above: Callable[[Path], float] | None = None
    shorter_side: int | None = None
    knows_subjects: bool = True
    version: int = 1

    @property
    def key(self) -> str:
        """Return its name with its revision and its version."""
        revision = f"-{self.download.revision[:8]}" if self.download else ""
        return f"{self.name}{revision}-{self.version}"

    @property
    def has_parts(self) -> bool:
        """Return whether it describes the things in a picture as well as the whole."""
        return any(channel.has_parts for channel in self.channels)


@cache
def profile_of(name: str) -> Profile:
    """Return the profile of one of `records.MODELS`."""
    found: Profile = import_module(f"desktop_cbir.descriptors.models.{name}").PROFILE
    return found
