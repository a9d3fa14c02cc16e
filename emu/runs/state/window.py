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

    def start(self, middle: int) -> int:
        """Of the rows around index `middle`. It moves in blocks, so that near rows share a view."""
        block = max(self.rows // 2, 1)
        return max(0, (middle - block // 2) // block * block)

    def leave_out(self, table: str, n_rows: int) -> None:
        if n_rows > 0:
            self.omitted[table] = self.omitted.get(table, 0) + n_rows

    def cut(self, table: str, items: Sequence[T], middle: int = 0) -> Sequence[T]:
        """The rows around index `middle`."""
        self.leave_out(table, len(items) - self.rows)
        start = max(0, min(self.start(middle), len(items) - self.rows))
        return items[start : start + self.rows]

    def around(
        self, table: str, items: Sequence[T], wanted: int, key: Callable[[T], int]
    ) -> Sequence[T]:
        """`cut`, about where `wanted` is or would be. The items are in order of `key`."""
        return self.cut(table, items, bisect_left(items, wanted, key=key))
