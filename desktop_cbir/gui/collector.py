"""Running Python's garbage collector on the window's thread alone.

It otherwise runs on whichever thread allocates. If that frees a Qt object, it takes one of Qt's
locks and then waits for Python's, which the window's thread holds while it waits for Qt's.
"""

import gc
from typing import ClassVar

from PySide6.QtCore import QObject, QTimer

_MILLISECONDS = 200


class Collector(QTimer):
    """Automatic collection is off from when the first one is made until the last is released."""

    _running: ClassVar[set[int]] = set()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent, interval=_MILLISECONDS)
        self._running.add(id(self))
        gc.disable()
        self.timeout.connect(self._collect)
        self.start()

    def release(self) -> None:
        """Stop, once the window's threads have ended."""
        self.stop()
        self._running.discard(id(self))
        if not self._running:
            gc.enable()

    def _collect(self) -> None:
        counts = enumerate(zip(gc.get_count(), gc.get_threshold(), strict=True))
        if due := [generation for generation, (count, most) in counts if count > most]:
            gc.collect(due[-1])
