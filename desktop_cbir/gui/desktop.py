"""Handing photos to the rest of the desktop."""

import os
import sys
from pathlib import Path

from PySide6.QtCore import QMimeData, QProcess, QUrl
from PySide6.QtGui import QDesktopServices

from desktop_cbir.base.text import readable


def file_url(path: str | Path) -> QUrl:
    """Return a file's URL, whatever bytes its name holds."""
    return QUrl.fromEncoded(Path(path).as_uri().encode())


def local_file(content: QMimeData) -> str | None:
    """Return the first local file that is dragged or pasted. Web addresses are never fetched."""
    return next((url.toLocalFile() for url in content.urls() if url.isLocalFile()), None)


def as_files(paths: list[str]) -> QMimeData:
    """Return files in the form that other programs take from a drag or the clipboard."""
    content = QMimeData()
    content.setUrls([file_url(path) for path in paths])
    content.setText("\n".join(readable(os.path.normpath(path)) for path in paths))
    return content


def open_with_default(path: str) -> bool:
    """Open a file in the program that the system has for it."""
    return QDesktopServices.openUrl(file_url(path))


def open_with(program: str, path: str) -> bool:
    """Open a file in a program that the user chose."""
    if program.endswith(".app"):
        return _start("open", "-a", program, path)
    return _start(program, os.path.normpath(path))


def show_in_file_manager(path: str) -> bool:
    """Show a file's folder, with the file selected where the system allows."""
    if sys.platform == "win32":
        return _start("explorer", "/select,", os.path.normpath(path))
    if sys.platform == "darwin":
        return _start("open", "-R", path)
    return open_with_default(os.path.dirname(path))


def _start(program: str, *arguments: str) -> bool:
    return bool(QProcess.startDetached(program, list(arguments))[0])
