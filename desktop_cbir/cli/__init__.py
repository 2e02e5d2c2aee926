"""The commands: parse, call the library, print. Importing them loads no Qt and no numerics."""

import errno
import gc
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from desktop_cbir.base import processes
from desktop_cbir.cli.common import note
from desktop_cbir.cli.groups import program
from desktop_cbir.errors import CbirError, reason

_INTERRUPTED, _PIPE_CLOSED = 130, 141
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def main() -> NoReturn:
    """Be the `desktop-cbir` command."""
    if getattr(sys, "frozen", False):
        from multiprocessing import freeze_support

        freeze_support()
    if sys.argv[1:2] == [processes.WORKER_FLAG]:  # A bundle has no Python to start but itself.
        processes.serve()
    # A stream that was closed, or that Windows did not give, is None.
    nowhere = open(os.devnull, "w")  # noqa: SIM115
    sys.stdout, sys.stderr = sys.stdout or nowhere, sys.stderr or nowhere
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives a file or a pipe the old code page, though its console takes any text.
            encoding = "utf-8" if sys.platform == "win32" else None
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    # A small command would spend much of its time looking for garbage among its imports.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    status = run(sys.argv[1:])
    gc.freeze()
    if status:
        # Output that could not be written would fail once more, and loudly, when Python exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status. A user's mistake costs one line."""
    try:
        try:
            with program.make_context("desktop-cbir", list(arguments)) as context:
                program.invoke(context)
        finally:
            sys.stdout.flush()
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.ClickException as error:
        note(f"Error: {' '.join(error.format_message().split())}")
        return error.exit_code
    except KeyboardInterrupt:
        note("Stopped. What was finished is saved.")
        return _INTERRUPTED
    except BrokenPipeError:
        return _PIPE_CLOSED
    except (CbirError, OSError) as error:
        # Windows calls a write to a closed pipe an invalid argument.
        if (
            isinstance(error, OSError)
            and (error.errno, error.filename) == (errno.EINVAL, None)
            and os.name == "nt"
        ):
            return _PIPE_CLOSED
        note(f"Error: {reason(error)}")
        return 1
    return 0
