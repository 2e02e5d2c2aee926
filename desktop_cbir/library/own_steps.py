"""The undo of one object, which reaches only what that object did."""

from collections.abc import Callable
from functools import partial

from desktop_cbir.library.editor import Editor

# Given whether to go back, it undoes or redoes one step, and says whether there was anything to do.
Turn = Callable[[bool], bool]


class OwnSteps:
    """A step that someone else has undone or redone through the journal is passed over."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._done: list[Turn] = []
        self._undone: list[Turn] = []

    def add(self, step: int | Turn | None) -> None:
        """Note a step of the journal, or one that lives only in memory."""
        if step is not None:
            self._done.append(partial(self._editor.turn, step) if isinstance(step, int) else step)
            self._undone.clear()

    def turn(self, back: bool) -> bool:
        """Undo the last step, or redo the next. Return whether there was one."""
        source, target = (self._done, self._undone) if back else (self._undone, self._done)
        while source:
            turned = source[-1](back)
            target.append(source.pop())
            if turned:
                return True
        return False
