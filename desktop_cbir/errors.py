"""The errors that the program raises on purpose. Each message is one line for the user."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager


class CbirError(Exception):
    """The base of every error that names a cause which the user can act on."""


class InputError(CbirError, ValueError):
    """An argument, a name or a file's content cannot be used."""


class FolderError(CbirError, OSError):
    """A folder or a file cannot be read or written."""


class CatalogueError(CbirError):
    """The catalogue cannot be opened, read or saved."""


class ModelError(CbirError):
    """A neural model cannot be fetched, built or run."""


class Cancelled(CbirError):
    """The caller asked for the work to stop."""

    def __init__(self, message: str = "Cancelled.") -> None:
        super().__init__(message)


def require_choice(kind: str, name: str, choices: Collection[str]) -> None:
    """Refuse a name that is not among `choices`."""
    if name not in choices:
        raise InputError(f"Unknown {kind} {name!r}. Choose from: {', '.join(choices)}.")


def require_count(name: str, count: int | None) -> None:
    """Refuse a negative count, which a slice would silently read from the end."""
    if count is not None and count < 0:
        raise InputError(f"{name} cannot be negative, but is {count}.")


def reason(error: BaseException) -> str:
    """Return one line that says what went wrong, without Python's decoration."""
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return " ".join(text.split())


@contextmanager
def explained(action: str) -> Iterator[None]:
    """Turn the system's refusal into "Cannot <action>: <cause>."."""
    try:
        yield
    except CbirError:
        raise
    except OSError as error:
        raise FolderError(f"Cannot {action}: {reason(error)}.") from error
