"""Fetching a model's files. This is the program's only use of the network.

It sends no token and asks for nothing but the files. What has arrived is kept for the next try.
"""

import errno
import os
import re
import time
from pathlib import Path

import httpx

from desktop_cbir.descriptors.profile import Download
from desktop_cbir.errors import ModelError, reason

_HUB = "https://huggingface.co"
_SECONDS_OF_SILENCE, _SECONDS_BETWEEN_TRIES, _FRUITLESS_TRIES = 300, 1, 3
_PASSING_TROUBLE = 429, 500, 502, 503, 504


def download(job: tuple[Download, Path]) -> None:
    """Fetch what a folder still lacks of a model's files. Call it in a worker."""
    model, folder = job
    if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "true", "yes", "on"):
        raise ModelError(f"Cannot download {model.repository}: HF_HUB_OFFLINE forbids it.")
    for name, value in os.environ.items():
        if name.lower().endswith("_proxy"):  # GNOME writes socks:// for SOCKS 5.
            os.environ[name] = re.sub("^socks://", "socks5://", value)
    hub = os.environ.get("HF_ENDPOINT", _HUB).rstrip("/")
    try:
        folder.mkdir(exist_ok=True)
        with httpx.Client(follow_redirects=True, timeout=_SECONDS_OF_SILENCE) as client:
            for file in model.files:
                if not (folder / file).exists():
                    url = f"{hub}/{model.repository_of(file)}/resolve/{model.revision}/{file}"
                    _fetch(client, url, folder / f"{file}.part")
                    (folder / f"{file}.part").rename(folder / file)
    except Exception as error:  # The client's, its proxy library's and the disk's errors.
        raise ModelError(_why_not(model, error)) from error


def _fetch(client: httpx.Client, url: str, path: Path) -> None:
    """Try again for as long as each try gets further."""
    most, fruitless = _size(path), 0
    while True:
        try:
            return _fetch_rest(client, url, path)
        except (httpx.TransportError, httpx.HTTPStatusError) as error:
            refusal = isinstance(error, httpx.HTTPStatusError) and error.response.status_code
            fruitless = 0 if _size(path) > most else fruitless + 1
            most = max(most, _size(path))
            if fruitless == _FRUITLESS_TRIES or (refusal and refusal not in _PASSING_TROUBLE):
                raise
            time.sleep(_SECONDS_BETWEEN_TRIES)


def _fetch_rest(client: httpx.Client, url: str, path: Path) -> None:
    headers = {"Accept-Encoding": "identity"}
    if have := _size(path):
        headers["Range"] = f"bytes={have}-"
    with client.stream("GET", url, headers=headers) as response:
        if have and response.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
            return
        response.raise_for_status()
        resumed = response.status_code == httpx.codes.PARTIAL_CONTENT
        with path.open("ab" if resumed else "wb") as file:
            for piece in response.iter_bytes():
                file.write(piece)
                file.flush()


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _why_not(model: Download, error: Exception) -> str:
    if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
        return f"Too little disk space for {model.repository}: the disk filled during the download."
    if isinstance(error, httpx.HTTPStatusError):
        status = error.response.status_code
        return f"Cannot download {model.repository}: the hub refused it (HTTP {status})."
    cause = reason(error)[:200]
    return f"Cannot download {model.repository}; check the network connection. ({cause})"
