"""A thread that runs plain functions in turn and hands their results to the window's thread."""

import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QThread, Signal

from desktop_cbir.base.log import log
from desktop_cbir.base.tasks import Task
from desktop_cbir.errors import Cancelled, CbirError
from desktop_cbir.records import Progress

T = TypeVar("T")
_SECONDS_BETWEEN_REPORTS = 0.15


@dataclass(eq=False)
class _Job:
    work: Callable[[Task], Any]
    done: Callable[[Any], object] | None
    failed: Callable[[str], object] | None
    key: str | None
    priority: int
    dropped: bool = False
    interrupted: bool = False


class Worker(QThread):
    """A job with a `key` replaces the last one of that key, and closing drops it.

    A job without one saves the user's work, so it always runs to its end, in order.
    """

    progressed = Signal(object)
    failed = Signal(str)
    crashed = Signal(object)
    _ended = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._change = threading.Condition()
        self._waiting: list[_Job] = []
        self._running: _Job | None = None
        self._undelivered: list[_Job] = []
        self._stopping = False
        self._reported = ("", 0.0)
        self._ended.connect(self._deliver)
        self.start()

    def submit(
        self,
        work: Callable[[Task], T],
        done: Callable[[T], object] | None = None,
        key: str | None = None,
        priority: int = 0,
        failed: Callable[[str], object] | None = None,
    ) -> None:
        """Queue a job. It interrupts a keyed job of lower priority, which starts again later."""
        if self._stopping:
            return
        job = _Job(work, done, failed, key, priority)
        with self._change:
            if key:
                self.cancel(key)
            if self._running and self._running.key and self._running.priority < priority:
                self._running.interrupted = True
            self._waiting.append(job)
            self._undelivered.append(job)
            self._change.notify()

    def cancel(self, key: str) -> None:
        """Stop or forget the job of this key. Nothing of it is delivered."""
        for job in self._undelivered:
            job.dropped |= job.key == key

    def is_busy(self, key: str | None = None) -> bool:
        """Return whether a result, of any job or of one key, is still to come."""
        return any(key in (None, job.key) and not job.dropped for job in self._undelivered)

    def stop(self) -> None:
        """Ask the thread to end. Call `wait` before closing what its jobs use."""
        with self._change:
            self._stopping = True
            for job in self._undelivered:
                job.dropped = job.key is not None
            self._change.notify()

    def run(self) -> None:
        while job := self._next():
            self._perform(job)

    def _next(self) -> _Job | None:
        with self._change:
            self._running = None
            self._change.wait_for(lambda: self._waiting or self._stopping)
            if self._waiting:
                self._running = max(self._waiting, key=lambda job: job.priority)
                self._waiting.remove(self._running)
            return self._running

    def _perform(self, job: _Job) -> None:
        task = Task(self._report, lambda: job.dropped or job.interrupted)
        result, error = None, None
        try:
            task.check()
            result = job.work(task)
        except Exception as raised:
            error = raised
        if self._reported[0]:
            self._reported = ("", 0.0)
            self.progressed.emit(None)
        if isinstance(error, Cancelled) and not job.dropped:
            with self._change:
                job.interrupted = False
                self._waiting.insert(0, job)
        else:
            self._ended.emit((job, result, error))

    def _report(self, progress: Progress) -> None:
        stage, at = self._reported
        if stage != progress.stage or time.monotonic() - at > _SECONDS_BETWEEN_REPORTS:
            self._reported = progress.stage, time.monotonic()
            self.progressed.emit(progress)

    def _deliver(self, outcome: tuple[_Job, Any, Exception | None]) -> None:
        job, result, error = outcome
        self._undelivered.remove(job)
        if job.dropped or self._stopping:
            if error and not job.dropped:
                log("While closing", "".join(traceback.format_exception(error)))
        elif error is None:
            if job.done:
                job.done(result)
        elif isinstance(error, CbirError):
            (job.failed or self.failed.emit)(str(error))
        else:
            if job.failed and not job.key:  # Whoever counts the writes must hear of its end.
                job.failed("The last change could not be saved.")
            self.crashed.emit(error)
