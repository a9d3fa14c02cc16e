"""Which rows of a large table a description keeps."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import TypeVar

from emu.base.events import Record

MOST_ROWS = 10_000

T = TypeVar("T")


class Window:
    """`near` is an event, or some of the fields of one."""

    def __init__(self, rows: int, near: Record) -> None:
        self.rows = rows
        self.address = int(near.get("address", "0"), 16)
        self.physical = int(near.get("physical", "0"), 16)
        self.thread: str = near.get("thread") or ""
        self.process: str = near.get("process") or self.thread.partition("/")[0]
        self.omitted: dict[str, int] = {}

    def cut(self, part: str, items: Sequence[T], middle: int = 0) -> Sequence[T]:
        """The rows around index `middle`. They move in blocks, so that near ones share a view."""
        if len(items) <= self.rows:
            return items
        self.omitted[part] = self.omitted.get(part, 0) + len(items) - self.rows
        block = max(self.rows // 2, 1)
        start = max(0, min((middle - block // 2) // block * block, len(items) - self.rows))
        return items[start : start + self.rows]

    def around(
        self, part: str, items: Sequence[T], wanted: int, key: Callable[[T], int]
    ) -> Sequence[T]:
        """`cut`, about where `wanted` is or would be. The items are in order of `key`."""
        return self.cut(part, items, bisect_left(items, wanted, key=key))
