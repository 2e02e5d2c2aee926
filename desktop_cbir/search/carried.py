"""What one round of a search has worked out, and the next can use again."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Value = TypeVar("Value")


class Carried:
    """One round's values by key. What it does not ask for is not passed on to the next."""

    def __init__(self, earlier: "Carried | None") -> None:
        self._values: dict[Hashable, Any] = {}
        self._earlier = earlier._values if earlier else {}

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """Return this round's value, or else the earlier round's, or else a new one."""
        if key not in self._values:
            self._values[key] = self._earlier[key] if key in self._earlier else make()
        found: Value = self._values[key]
        return found
