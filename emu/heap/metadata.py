# compiled
"""An allocator's headers and links: accessed at their guest addresses, and held on the host."""

from typing import Final, final

from mypy_extensions import i64

from emu.heap.arena import Arena
from emu.heap.shadow import Shadow
from emu.vm.access import READ, WRITE


@final
class Metadata:
    """As an arena's `peek`, `load` and `store`, but signed, and safe from the guest's writes."""

    def __init__(self, arena: Arena) -> None:
        self.arena: Final = arena
        self.shadow: Final = Shadow()

    def peek(self, offset: i64) -> i64:  # inline
        return self.shadow.get(offset)

    def load(self, offset: i64) -> i64:
        self.arena.touch(offset, READ)
        return self.shadow.get(offset)

    def store(self, offset: i64, word: i64) -> None:
        self.arena.touch(offset, WRITE)
        self.shadow.put(offset, word)
