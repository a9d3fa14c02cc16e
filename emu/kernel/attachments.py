"""State that a higher layer keeps with a kernel, a process or a thread."""

from collections.abc import Callable
from typing import Any, Self, TypeVar

T = TypeVar("T")


class Attachments:
    def __init__(self) -> None:
        self.attachments: dict[object, Any] = {}

    def attached(self, make: Callable[[Self], T]) -> T:
        """The one `make(self)`, made when it is first asked for."""
        if make not in self.attachments:
            self.attachments[make] = make(self)
        found: T = self.attachments[make]
        return found
