"""The errors that the program raises on purpose. Each message is one line for the user."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from numbers import Real


class CbirError(Exception):
    """The base of every error that names a cause which the user can act on."""


class InputError(CbirError, ValueError):
    """An argument, a name or a file's content cannot be used."""


class FolderError(CbirError, OSError):
    """A folder or a file cannot be read or written."""


class CatalogueError(CbirError):
    """The catalogue cannot be opened, read or saved."""


class DamageError(CatalogueError):
    """One of the program's own files is damaged."""


class ModelError(CbirError):
    """A neural model cannot be fetched, built or run."""


class Cancelled(CbirError):
    """The caller asked for the work to stop."""

    def __init__(self, message: str = "Cancelled.") -> None:
        super().__init__(message)


def require_choice(kind: str, name: str, choices: Collection[str]) -> None:
    """Refuse a name that is not among `choices`."""
    if not isinstance(name, str) or name not in choices:
        raise InputError(f"Unknown {kind} {name!r}. Choose from: {', '.join(choices)}.")


def checked_count(name: str, count: object) -> int:
    """Return a whole number. A negative one is refused: a slice would read it from the end."""
    if not isinstance(count, Real) or not float(count).is_integer():
        raise InputError(f"{name} must be a whole number, not {count!r}.")
    if count < 0:
        raise InputError(f"{name} cannot be negative, but is {count}.")
    return int(min(float(count), 2**31))


def checked_limit(name: str, count: object) -> int | None:
    """Return a count, or None for no limit."""
    return None if count is None else checked_count(name, count)


def checked_stars(stars: object) -> int:
    """Return a rating."""
    if isinstance(stars, bool) or not isinstance(stars, Real) or stars not in range(6):
        raise InputError(f"A rating is a whole number from 0 to 5, not {stars!r}.")
    return int(float(stars))


def checked_share(name: str, share: object) -> float:
    """Return a number from 0 to 1."""
    if not isinstance(share, Real) or not 0 <= float(share) <= 1:
        raise InputError(f"{name} must be a number from 0 to 1, not {share!r}.")
    return float(share)


def checked_text(name: str, text: object) -> str:
    """Return text that can be stored. None is no text."""
    if not isinstance(text, str | None):
        raise InputError(f"{name} must be text, not {type(text).__name__}.")
    return (text or "").strip().encode(errors="backslashreplace").decode()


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
