"""Short jobs that need a decoder or a model: words, crops and outside pictures into vectors."""

import io
import math
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Protocol, TypeVar

import numpy as np

from desktop_cbir.base.arrays import Floats
from desktop_cbir.base.parts import Bag
from desktop_cbir.base.processes import Failure, Pool, cores
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.base.text import readable
from desktop_cbir.descriptors.descriptor import Descriptor
from desktop_cbir.descriptors.parts import checked_size, scene_around
from desktop_cbir.errors import InputError, ModelError
from desktop_cbir.media.formats import Original, content_key
from desktop_cbir.query import WHOLE, Cutout
from desktop_cbir.records import Box

if TYPE_CHECKING:
    from PIL import Image

Job = TypeVar("Job")
Result = TypeVar("Result")

_LARGEST_SIDE = 4096
_SCENE_SIDE, _PORTRAIT_SIDE, _AROUND_A_FACE = 448, 160, 0.65
_PHRASES_FOR_A_CORE = 8


class Store(Protocol):
    """Where vectors are kept, so that each is computed once."""

    def items(self, kind: str, keys: Iterable[int]) -> dict[int, bytes]:
        """Return those of the items that are stored."""

    def add_items(self, kind: str, items: Mapping[int, bytes]) -> None:
        """Store items by key."""


class Encoder:
    """Owns one worker process, which starts on first use. Any thread may call it."""

    def __init__(self, store: Store) -> None:
        self._store, self._worker, self._lock = store, Pool(1), threading.Lock()

    def close(self) -> None:
        """Stop the worker."""
        self._worker.close()

    def phrases(
        self, descriptor: Descriptor, phrases: Sequence[str], task: Task = UNWATCHED
    ) -> Floats:
        """Return the phrases' vectors."""
        kind, known = f"phrase {descriptor.key}", descriptor.known_phrases
        keys = {
            phrase: content_key(phrase.encode())
            for phrase in phrases
            if phrase.lower() not in known
        }
        stored = self._store.items(kind, keys.values())
        missing = [phrase for phrase, key in keys.items() if key not in stored]
        size = _PHRASES_FOR_A_CORE * cores()
        for at, phrase in enumerate(task.track("Learning the words", missing, len(missing))):
            if keys[phrase] not in stored:
                batch = missing[at : at + size]
                vectors = self._call(descriptor.describe_phrases, batch).astype("<f4")
                new = {keys[p]: vector.tobytes() for p, vector in zip(batch, vectors, strict=True)}
                self._store.add_items(kind, new)
                stored |= new
        found = {phrase: np.frombuffer(stored[key], "<f4") for phrase, key in keys.items()}
        return np.stack([found[p] if p in found else known[p.lower()] for p in phrases])

    def cutout(self, file: Original | bytes, box: Box = WHOLE) -> Cutout:
        """Return a part of a file, or of a thumbnail's JPEG, large enough for any descriptor."""
        try:
            return self._call(_cut_out, (file, box))
        except InputError as error:
            name = readable(file.path) if isinstance(file, Original) else "this picture"
            raise InputError(f"Cannot search by {name}. {error}") from error

    def portrait(self, file: Original | bytes, face: Box) -> bytes:
        """Return a small JPEG of a face and what is around it, from a file or a thumbnail."""
        return self._call(_portrait, (file, face))

    def picture(self, descriptor: Descriptor, cutout: Cutout) -> list[Floats]:
        """Return a cutout's (k, d) vectors in each of a model's channels."""
        if descriptor.profile.describe_box is None:
            cutout = Cutout(cutout.jpeg)
        key = content_key(cutout.jpeg + (cutout.scene or b"") + repr(cutout.box).encode())
        return self._described(descriptor, key, lambda: cutout)

    def part(self, descriptor: Descriptor, file: Original, picture: int, box: Box) -> list[Floats]:
        """Return the same for a box on the photo whose pixels have the key `picture`."""
        key = content_key(f"{picture} {box}".encode())
        return self._described(descriptor, key, lambda: self.cutout(file, box))

    def close_up(self, models: Sequence[Descriptor], file: Original, box: Box) -> dict[str, Bag]:
        """Return a box's bags by channel, as if it were a photo. A file that fails gives none."""
        with self._lock:
            [(_, bags)] = self._worker.map(_describe_close_up, [(models, file, box)])
        if isinstance(bags, Failure) and isinstance(bags.error, ModelError):
            raise bags.error
        return {} if isinstance(bags, Failure) else bags

    def _described(
        self, descriptor: Descriptor, key: int, read: Callable[[], Cutout]
    ) -> list[Floats]:
        kind = f"bags {descriptor.key}"
        if (stored := self._store.items(kind, [key]).get(key)) is None:
            saved = io.BytesIO()
            np.savez(saved, *self._call(_describe, (descriptor, read())))
            self._store.add_items(kind, {key: (stored := saved.getvalue())})
        return list(np.load(io.BytesIO(stored)).values())

    def _call(self, function: Callable[[Job], Result], job: Job) -> Result:
        with self._lock:
            return self._worker.call(function, job)


def _cut_out(job: tuple[Original | bytes, Box]) -> Cutout:
    from desktop_cbir.media import decode  # Only workers load the decoders.

    file, box = job
    image = decode.from_thumbnail(file) if isinstance(file, bytes) else _decoded_for(file, box)
    jpeg = _jpeg(image, box, 8 * decode.INDEX_SIDE)
    if box == WHOLE:
        return Cutout(jpeg, box=box)
    if isinstance(file, Original):
        checked_size(box, *image.size)
    scene, inner = scene_around(box, *image.size)
    return Cutout(jpeg, _jpeg(image, scene, _SCENE_SIDE), box=inner)


def _portrait(job: tuple[Original | bytes, Box]) -> bytes:
    from desktop_cbir.media import decode

    file, face = job
    image = (
        decode.from_thumbnail(file)
        if isinstance(file, bytes)
        else _decoded_for(file, face, _PORTRAIT_SIDE)
    )
    side = max((face.right - face.left) * image.width, (face.bottom - face.top) * image.height)
    across, down = (_AROUND_A_FACE * side / length for length in image.size)
    x, y = (face.left + face.right) / 2, (face.top + face.bottom) / 2
    return _jpeg(
        image, Box(max(x - across, 0), max(y - down, 0), x + across, y + down), _PORTRAIT_SIDE
    )


def _describe_close_up(job: tuple[Sequence[Descriptor], Original, Box]) -> dict[str, Bag]:
    models, file, box = job
    image = _cropped(_decoded_for(file, box), box)
    pairs = (zip(model.channels, model.describe(image, cores()), strict=True) for model in models)
    return dict(chain.from_iterable(pairs))


def _decoded_for(file: Original, box: Box, pixels: int | None = None) -> "Image.Image":
    """Return a picture at such a size that a box of it has these pixels, or those a model needs."""
    from desktop_cbir.media import decode

    side = (pixels or decode.INDEX_SIDE) / min(box.right - box.left, box.bottom - box.top)
    return decode.decode(file, round(min(side, _LARGEST_SIDE))).image


def _cropped(image: "Image.Image", box: Box) -> "Image.Image":
    width, height = image.size
    corner = math.floor(box.left * width), math.floor(box.top * height)
    far = min(math.ceil(box.right * width), width), min(math.ceil(box.bottom * height), height)
    return image.crop((*corner, *far))


def _jpeg(image: "Image.Image", box: Box, side: int) -> bytes:
    part = _cropped(image, box)
    part.thumbnail((side, side))
    buffer = io.BytesIO()
    part.save(buffer, "JPEG", quality=97, subsampling=0)
    return buffer.getvalue()


def _describe(job: tuple[Descriptor, Cutout]) -> list[Floats]:
    from desktop_cbir.media import decode

    descriptor, (jpeg, scene, _, box) = job
    scene = scene if descriptor.profile.describe_box else None
    try:
        image = decode.from_thumbnail(scene or jpeg)
    except OSError as error:
        raise InputError("The example picture is damaged.") from error
    bags = descriptor.describe(image, cores(), box if scene else None)
    return [bag.vectors[:0] if bag.locations and box is None else bag.vectors for bag in bags]
