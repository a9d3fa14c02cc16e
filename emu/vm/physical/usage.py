# compiled
"""How much memory the machine holds."""

from typing import final


@final
class MemoryUsage:
    """The bytes held in frames and page tables, now and at their peak."""

    def __init__(self) -> None:
        self.bytes = 0
        self.table_bytes = 0
        self.peak_bytes = 0
        self.peak_table_bytes = 0

    def add(self, n_bytes: int) -> None:
        self.bytes += n_bytes
        if self.bytes > self.peak_bytes:
            self.peak_bytes = self.bytes

    def add_table(self, n_bytes: int) -> None:
        self.add(n_bytes)
        self.table_bytes += n_bytes
        self.peak_table_bytes = max(self.peak_table_bytes, self.table_bytes)
