"""The log: what went wrong in detail, from every process, for whoever must find the cause."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from desktop_cbir.base.locations import data_folder

_MOST_BYTES = 1_000_000


def log_file() -> Path:
    """Return where the log is."""
    return data_folder() / "desktop-cbir.log"


def log(what: str, details: str = "") -> None:
    """Append an entry. A log that cannot be written never stops the work."""
    path = log_file()
    # The file is opened for each entry, because several processes write and rotate it.
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(f"{datetime.now():%Y-%m-%d %H:%M:%S} {what}\n{details}".rstrip() + "\n")
        if path.stat().st_size > _MOST_BYTES:
            path.replace(f"{path}.1")
