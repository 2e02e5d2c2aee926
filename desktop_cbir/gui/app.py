"""Starting the window, and keeping it alive through an unexpected error."""

import gc
import os
import signal
import sys
import traceback
from types import TracebackType

from PySide6.QtCore import QLocale, QTimer
from PySide6.QtWidgets import QApplication

from desktop_cbir.base.log import log, log_file
from desktop_cbir.errors import CbirError, reason
from desktop_cbir.gui.window import MainWindow


def start() -> tuple[QApplication, MainWindow]:
    """Show the window, with no folder open."""
    application = QApplication(["desktop-cbir"])
    application.setApplicationName("Desktop CBIR")
    application.setDesktopFileName("desktop-cbir")
    if not os.environ.get("LANG"):  # On macOS, a program that is opened by a click has none.
        os.environ.setdefault("LANGUAGE", QLocale.system().name())
    window = MainWindow()
    report_errors_in(window)
    window.show()
    gc.freeze()  # Or each full collection would walk every module, and stall the window.
    gc.set_threshold(700)  # Many short collections, unlike a command.
    return application, window


def run(folder: str | None) -> int:
    """Show the window until it is closed, and return the exit status."""
    application, window = start()
    if folder:
        window.open_folder(folder)
    else:
        window.resume()
    for stop in signal.SIGINT, signal.SIGTERM:
        signal.signal(stop, lambda *_: QTimer.singleShot(0, window.close))
    heartbeat = QTimer(application, interval=500)  # Python sees signals only while it runs.
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start()
    return application.exec()


def report_errors_in(window: MainWindow) -> None:
    """Send uncaught errors to the log, and tell the user where it is."""

    def report(_: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if isinstance(error, CbirError):
            window.banner.say(str(error))
        else:
            log("Unexpected error", "".join(traceback.format_exception(error)))
            window.banner.say(
                f"Something went wrong: {reason(error)[:200]}. Details are in {log_file()}."
            )

    sys.excepthook = report
