"""An export's report in the making."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

from desktop_cbir.base.processes import Failure
from desktop_cbir.base.text import readable
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.errors import FolderError, InputError, reason
from desktop_cbir.records import ExportReport

Result = TypeVar("Result")
_NO_WRITE_CAN_WORK = (errno.ENOSPC, errno.EROFS, errno.EDQUOT)


def succeeded(outcome: Result | Failure) -> Result:
    """Return a worker's result, or raise why it has none, so that its photo is skipped."""
    if isinstance(outcome, Failure):
        raise InputError(f"{outcome.reason.rstrip('.')}.")
    return outcome


@dataclass
class Tally:
    """The files that were written, and the photos that needed no change or were skipped."""

    scope: Scope
    written: list[str] = field(default_factory=list)
    unchanged: int = 0
    skipped: dict[str, str] = field(default_factory=dict)

    @contextmanager
    def skipping(self, photo: str) -> Iterator[None]:
        """Let trouble with one photo cost only that photo. A full or read-only disk ends all."""
        name = self.scope.relative(photo)
        try:
            yield
        except InputError as error:
            self.skipped[name] = str(error)
        except FolderError:
            raise
        except OSError as error:
            if error.errno in _NO_WRITE_CAN_WORK:
                message = f"Cannot write the keywords of {readable(name)}: {reason(error)}."
                raise FolderError(message) from error
            self.skipped[name] = f"{reason(error).rstrip('.')}."

    def report(self) -> ExportReport:
        """Return the outcome, in order of name."""
        return ExportReport(
            sorted(self.written), self.unchanged, dict(sorted(self.skipped.items()))
        )
