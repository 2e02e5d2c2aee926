"""Sparing the tests the start of workers, each of which takes longer than most tests do."""

import os
import queue
import sys
import threading
from contextlib import ExitStack, contextmanager
from typing import ClassVar
from unittest.mock import patch

import psutil

from desktop_cbir.base import processes
from desktop_cbir.base.processes import Failure
from desktop_cbir.errors import CbirError, reason

_USERS = (
    *("indexing.runner", "library.comparisons"),
    *("export.copies", "export.originals", "export.share", "export.sidecars"),
)


# They differ from test to test, and a worker reads them only when it needs them.
_OF_ONE_TEST = "DESKTOP_CBIR_HOME", "DESKTOP_CBIR_MODELS", "XDG_CACHE_HOME", "PYTEST_CURRENT_TEST"
_MOST_IDLE = 3
_Worker, _HIRING = processes._Worker, threading.Lock()


def _inherited():
    """Return what a process takes from its parent as it starts."""
    variables = {name: value for name, value in os.environ.items() if name not in _OF_ONE_TEST}
    limit = psutil.Process().rlimit(psutil.RLIMIT_FSIZE) if psutil.LINUX else None
    return variables, os.getcwd(), list(sys.path), limit


def _move_in(variables):
    os.environ.update(variables)


class ReusedWorker(_Worker):
    """A real worker which, if it is idle when its pool closes, waits for the next pool."""

    idle: ClassVar = []

    def __init__(self, answers):
        self.answers, self.inherited = answers, _inherited()
        super().__init__(self)

    @classmethod
    def hire(cls, answers):
        inherited = _inherited()
        with _HIRING:
            fitting = [each for each in cls.idle if each.inherited == inherited]
            if not fitting:
                return cls(answers)
            cls.idle.remove(worker := fitting[-1])
        worker.answers = queue.Queue()
        worker.send(_move_in, {name: os.environ.get(name, "") for name in _OF_ONE_TEST})
        worker.answers.get(timeout=60)
        worker.answers, worker.jobs = answers, []
        return worker

    @classmethod
    def dismiss(cls, but=0):
        while len(cls.idle) > but:
            _Worker.stop(cls.idle.pop(0))

    def put(self, answer):
        self.answers.put(answer)

    def stop(self):
        if self.jobs or self.process.poll() is not None:
            return super().stop()
        with _HIRING:
            self.idle.append(self)
            return self.dismiss(but=_MOST_IDLE)

    @classmethod
    def belongings(cls):
        """Return the idle workers' threads and processes."""
        threads = {thread for each in cls.idle for thread in each._listeners}
        return threads | {psutil.Process(each.process.pid) for each in cls.idle}


class InThisProcess:
    """Stands in for a pool of workers."""

    def __init__(self, *_):
        pass

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    close = __exit__

    def map(self, function, jobs, task):
        for job in jobs:
            try:
                yield job, function(job)
            except (OSError, CbirError) as error:
                yield job, Failure(reason(error))


@contextmanager
def in_this_process():
    with ExitStack() as stack:
        for module in _USERS:
            stack.enter_context(patch(f"desktop_cbir.{module}.Pool", InThisProcess))
        yield
