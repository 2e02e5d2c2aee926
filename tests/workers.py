"""Running the workers' jobs in the test's own process, where starting them would take too long."""

from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from desktop_cbir.base.processes import Failure
from desktop_cbir.errors import CbirError, reason

_USERS = (
    *("indexing.runner", "library.comparisons"),
    *("export.copies", "export.originals", "export.share", "export.sidecars"),
)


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
