"""Progress and cancellation for long work, with no knowledge of windows or terminals."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Event, Lock
from typing import TypeVar

from desktop_cbir.errors import Cancelled, InputError
from desktop_cbir.records import Progress

T = TypeVar("T")
OnProgress = Callable[[Progress], object] | None
Cancel = Event | Callable[[], bool] | None


@dataclass(frozen=True)
class Task:
    """The caller's two hooks into a piece of long work."""

    progress: OnProgress = None
    cancel: Cancel = None

    def __post_init__(self) -> None:
        if not (self.progress is None or callable(self.progress)):
            raise InputError("progress must be a function.")
        if self.cancel and not (callable(self.cancel) or hasattr(self.cancel, "is_set")):
            raise InputError("cancel must be a function or a threading.Event.")

    def check(self) -> None:
        """Raise `Cancelled` if the caller wants the work to stop."""
        if self.cancel and (self.cancel() if callable(self.cancel) else self.cancel.is_set()):
            raise Cancelled

    def report(self, stage: str, done: int = 0, total: int = 0, left: float | None = None) -> None:
        """Tell the caller where the work stands, and stop if they ask."""
        if self.progress:
            self.progress(Progress(stage, done, total, left))
        self.check()

    @contextmanager
    def holding(self, lock: Lock) -> Iterator[None]:
        """Hold a lock, but stop waiting for it if the caller asks."""
        while not lock.acquire(timeout=0.05):
            self.check()
        try:
            yield
        finally:
            lock.release()

    def track(self, stage: str, items: Iterable[T], total: int) -> Iterator[T]:
        """Yield the items, and report after each with an estimate of the time left."""
        if total:
            self.report(stage, 0, total)
        started = 0.0
        for done, item in enumerate(items, 1):
            yield item
            # The clock starts after the first item, which also pays for starting up.
            started = started or time.monotonic()
            pace = (time.monotonic() - started) / (done - 1) if done > 1 else None
            self.report(stage, done, total, None if pace is None else pace * (total - done))


UNWATCHED = Task()
