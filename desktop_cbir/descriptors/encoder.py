"""Short jobs that need a decoder or a model: words, crops and outside pictures into vectors."""

import io
import math
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Protocol, TypeVar

import numpy as np

from desktop_cbir.base.arrays import Floats
from desktop_cbir.base.processes import Pool, cores
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.base.text import readable
from desktop_cbir.descriptors.descriptor import Descriptor
from desktop_cbir.errors import InputError
from desktop_cbir.media.formats import content_key
from desktop_cbir.records import Box

Job = TypeVar("Job")
Result = TypeVar("Result")

WHOLE = Box(0, 0, 1, 1)
_LARGEST_SIDE = 4096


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
        kind = f"phrase {descriptor.key}"
        keys = {phrase: content_key(phrase.encode()) for phrase in phrases}
        stored = self._store.items(kind, keys.values())
        missing = [phrase for phrase, key in keys.items() if key not in stored]
        for phrase in task.track("Learning the words", missing, len(missing)):
            vector = self._call(_describe_phrase, (descriptor, phrase))
            stored[keys[phrase]] = self._keep(kind, keys[phrase], vector)
        return np.stack([np.frombuffer(stored[keys[phrase]], "<f4") for phrase in phrases])

    def jpeg(self, path: str, box: Box = WHOLE) -> bytes:
        """Return a part of a file as a JPEG, large enough for any descriptor."""
        try:
            return self._call(_crop, (path, box))
        except InputError as error:
            raise InputError(f"Cannot search by {readable(path)}. {error}") from error

    def picture(self, descriptor: Descriptor, jpeg: bytes) -> Floats:
        """Return the vector of a JPEG."""
        kind, key = f"example {descriptor.key}", content_key(jpeg)
        if (stored := self._store.items(kind, [key]).get(key)) is None:
            stored = self._keep(kind, key, self._call(_describe, (descriptor, jpeg)))
        return np.frombuffer(stored, "<f4")

    def part(self, descriptor: Descriptor, path: str, picture: int, box: Box) -> Floats:
        """Return the vector of a part of the photo whose pixels have the key `picture`."""
        kind, key = f"part {descriptor.key}", content_key(f"{picture} {box}".encode())
        if (stored := self._store.items(kind, [key]).get(key)) is None:
            stored = self._keep(
                kind, key, self._call(_describe, (descriptor, self.jpeg(path, box)))
            )
        return np.frombuffer(stored, "<f4")

    def _keep(self, kind: str, key: int, vector: Floats) -> bytes:
        content = vector.astype("<f4").tobytes()
        self._store.add_items(kind, {key: content})
        return content

    def _call(self, function: Callable[[Job], Result], job: Job) -> Result:
        with self._lock:
            return self._worker.call(function, job)


def _describe_phrase(job: tuple[Descriptor, str]) -> Floats:
    return job[0].describe_phrase(job[1], cores())


def _crop(job: tuple[str, Box]) -> bytes:
    from desktop_cbir.media import decode  # Only workers load the decoders.

    path, box = job
    side = decode.INDEX_SIDE / min(box.right - box.left, box.bottom - box.top)
    image = decode.decode(path, round(min(side, _LARGEST_SIDE))).image
    width, height = image.size
    corner = math.floor(box.left * width), math.floor(box.top * height)
    part = image.crop((*corner, math.ceil(box.right * width), math.ceil(box.bottom * height)))
    part.thumbnail((8 * decode.INDEX_SIDE, 8 * decode.INDEX_SIDE))
    buffer = io.BytesIO()
    part.save(buffer, "JPEG", quality=97, subsampling=0)
    return buffer.getvalue()


def _describe(job: tuple[Descriptor, bytes]) -> Floats:
    from desktop_cbir.media import decode

    descriptor, jpeg = job
    try:
        image = decode.from_thumbnail(jpeg)
    except OSError as error:
        raise InputError("The example picture is damaged.") from error
    return descriptor.describe(image, cores()).whole
