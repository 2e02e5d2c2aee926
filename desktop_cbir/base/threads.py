"""Array work that lets go of Python's lock, on all cores."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from desktop_cbir.base.processes import cores

Value = TypeVar("Value", bound=np.generic)

# More threads than this only wait for memory.
_THREADS = min(cores(), 8)
_NAME = "arrays"
_HELPERS = ThreadPoolExecutor(_THREADS, _NAME)


def in_chunks(
    work: Callable[[NDArray[Any]], NDArray[Value]], items: NDArray[Any], size: int
) -> NDArray[Value]:
    """Return `work(items)`, which is done on `size` of them at a time."""

    def do(share: NDArray[Any]) -> list[NDArray[Value]]:
        return [work(share[start : start + size]) for start in range(0, len(share), size)]

    if len(items) <= size:
        return work(items)
    if threading.current_thread().name.startswith(_NAME):  # A helper must not wait for helpers.
        return np.concatenate(do(items))
    own, *others = np.array_split(items, _THREADS)
    helped = _HELPERS.map(do, others)
    return np.concatenate([*do(own), *(piece for share in helped for piece in share)])
