"""Worker processes in which a crash or a hang costs one job.

`multiprocessing` would import the caller's script again in each worker, and its pools break as a
whole when one worker dies. These workers are plain child processes that exchange pickles.
"""

import faulthandler
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NoReturn, Self, TypeVar, cast

from desktop_cbir.base.log import log
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.errors import CbirError, InputError, reason

Job = TypeVar("Job")
Result = TypeVar("Result")

WORKER_FLAG = "--serve-as-worker"
SECONDS_PER_JOB = 120.0
_LINES_KEPT = 60
_SIGN_OF_LIFE = b"\0still working\n"
_WINDOWS_FLAGS = "CREATE_NO_WINDOW", "BELOW_NORMAL_PRIORITY_CLASS"
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
# Otherwise glibc returns each photo's arrays to the system, and must fault them in for the next.
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": "8000000", "MALLOC_TRIM_THRESHOLD_": "32000000"}


@dataclass(frozen=True)
class Failure:
    """Why a job gave no result. `error` is set when the job raised one on purpose."""

    reason: str
    error: CbirError | None = None
    hung: bool = False


_serving = threading.Event()


def still_working() -> None:
    """From within a long job, have its time limit start again."""
    if _serving.is_set():
        os.write(2, _SIGN_OF_LIFE)


def cores() -> int:
    """Return the number of cores that this process may use."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class _Worker:
    """One child process, and the threads that carry its answers and its output."""

    def __init__(self, answers: "queue.Queue[tuple[_Worker, Any]]") -> None:
        frozen = getattr(sys, "frozen", False)
        start = [sys.executable, "-P", "-c", f"import {__name__} as p; p.serve()"]
        if frozen:  # On Windows the window has an executable of its own, without standard streams.
            console = Path(sys.executable).with_name("desktop-cbir.exe")
            start = [str(console) if console.exists() else sys.executable, WORKER_FLAG]
        imports = {"PYTHONPATH": os.pathsep.join(sys.path)}
        self.process = subprocess.Popen(
            start,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | _ONE_THREAD | _KEEP_FREED_MEMORY | imports,
            creationflags=sum(getattr(subprocess, flag, 0) for flag in _WINDOWS_FLAGS),
        )
        self.requests = cast(IO[bytes], self.process.stdin)
        self.jobs: list[Any] = []
        self.since = 0.0
        self.hung = False
        self.last_output: deque[bytes] = deque(maxlen=_LINES_KEPT)
        self._listeners = [
            threading.Thread(target=self._listen, args=[answers], daemon=True),
            threading.Thread(target=self._keep_output, daemon=True),
        ]
        for listener in self._listeners:
            listener.start()

    def _keep_output(self) -> None:
        with cast(IO[bytes], self.process.stderr) as output:
            for line in output:
                if line.endswith(_SIGN_OF_LIFE):
                    self.since = time.monotonic()
                else:
                    self.last_output.append(line)

    def _listen(self, answers: "queue.Queue[tuple[_Worker, Any]]") -> None:
        with cast(IO[bytes], self.process.stdout) as replies:
            with suppress(EOFError, pickle.UnpicklingError):
                while True:
                    answers.put((self, (pickle.load(replies),)))
            answers.put((self, None))

    def send(self, function: Callable[[Any], Any], job: Any) -> None:
        if not self.jobs:
            self.since = time.monotonic()
        self.jobs.append(job)
        with suppress(OSError):  # A dead worker is reported by its listener.
            pickle.dump((function, job), self.requests)
            self.requests.flush()

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        for listener in self._listeners:
            listener.join()
        with suppress(OSError):
            self.requests.close()


class Pool:
    """Runs module-level functions in up to `size` processes. Use it from one thread at a time."""

    def __init__(self, size: int | None = None, seconds_per_job: float | None = None) -> None:
        self._size = size or cores()
        self._patience = seconds_per_job or SECONDS_PER_JOB
        self._workers: list[_Worker] = []
        self._watched = time.monotonic()
        self._answers: queue.Queue[tuple[_Worker, Any]] = queue.Queue()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the workers at once. The next job starts new ones."""
        while self._workers:
            self._workers.pop().stop()
        self._answers = queue.Queue()

    def call(self, function: Callable[[Job], Result], job: Job, task: Task = UNWATCHED) -> Result:
        """Run one job, and raise if it fails."""
        [(_, result)] = self.map(function, [job], task)
        if isinstance(result, Failure):
            raise result.error or CbirError(result.reason)
        return result

    def map(
        self, function: Callable[[Job], Result], jobs: Iterable[Job], task: Task = UNWATCHED
    ) -> Generator[tuple[Job, Result | Failure], None, None]:
        """Yield each job with its outcome as it ends. At most two jobs a worker are drawn ahead."""
        waiting, again = iter(jobs), list[Job]()
        try:
            while True:
                self._deal(function, again, waiting)
                if not any(worker.jobs for worker in self._workers):
                    return
                worker, answer = self._next_answer(task)
                if answer is None:
                    self._workers.remove(worker)
                    worker.stop()
                    again += worker.jobs[1:]
                    answer = (Failure(self._cause_of_death(worker), hung=worker.hung),)
                    _log_death(worker, function)
                worker.since = time.monotonic()
                if worker.jobs:
                    yield worker.jobs.pop(0), answer[0]
        finally:
            if any(worker.jobs for worker in self._workers):
                self.close()

    def _deal(self, function: Callable[[Job], Any], again: list[Job], jobs: Iterable[Job]) -> None:
        while len(self._workers) < self._size or any(len(w.jobs) < 2 for w in self._workers):
            job = again.pop() if again else next(iter(jobs), None)
            if job is None:
                return
            if len(self._workers) < self._size and all(worker.jobs for worker in self._workers):
                self._workers.append(_Worker(self._answers))
            min(self._workers, key=lambda worker: len(worker.jobs)).send(function, job)

    def _next_answer(self, task: Task) -> tuple[_Worker, Any]:
        while True:
            task.check()
            self._kill_hung()
            with suppress(queue.Empty):
                return self._answers.get(timeout=0.05)

    def _kill_hung(self) -> None:
        before, now = self._watched, time.monotonic()
        self._watched = now
        for worker in self._workers:
            if now - before > 1:  # The caller paused, or the computer slept.
                worker.since = now
            elif worker.jobs and now - worker.since > self._patience:
                worker.hung = True
                worker.process.kill()

    def _cause_of_death(self, worker: _Worker) -> str:
        if worker.hung:
            return f"Reading it took more than {self._patience:g} seconds."
        return "The process that was reading it crashed."


def _doing(function: Callable[[Any], Any], job: object) -> str:
    return f"{function!r} on {job!r:.300}"


def _log_death(worker: _Worker, function: Callable[[Any], Any]) -> None:
    how = "hung" if worker.hung else f"ended with status {worker.process.returncode}"
    where = f"in {_doing(function, worker.jobs[0])}" if worker.jobs else "while idle"
    log(f"A worker {how} {where}", b"".join(worker.last_output).decode(errors="replace"))


def serve() -> NoReturn:
    """Be a worker: answer jobs from standard input until the parent closes it or dies."""
    faulthandler.enable(2)
    _serving.set()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must stay out of the replies.
    # On Windows, loading a native library waits for any read of standard input to end.
    incoming = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    if sys.platform != "win32":
        os.nice(10)
        os.setpgrp()  # Ctrl+C is for the parent, which would otherwise blame the photo in hand.
    requests: queue.Queue[tuple[Callable[[Any], Any], Any]] = queue.Queue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(incoming))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        function, job = requests.get()
        try:
            result = function(job)
        except Exception as error:  # Decoders raise every kind, and one file must not stop all.
            if not isinstance(error, InputError):
                log(f"A worker failed in {_doing(function, job)}", traceback.format_exc())
            result = Failure(reason(error), error if isinstance(error, CbirError) else None)
        pickle.dump(result, replies)
        replies.flush()
