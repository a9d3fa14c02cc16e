"""The `heap` section: defaults for every user heap, which a thread may override."""

from typing import Annotated

from emu.base.document import Map
from emu.base.errors import InputError
from emu.base.plugins import Chosen, Family
from emu.base.scalars import Cycles, Flag, Size
from emu.base.section import Section, key
from emu.base.units import format_size
from emu.config.plugin_key import PluginKey

ALLOCATORS = Family("allocator", "emu.heap.allocators", "emu.heap.allocator:Allocator")

MAX_HEAP = 1 << 30


class HeapConfig(Section):
    allocator: Annotated[Chosen, PluginKey(ALLOCATORS, "rheap")] = key(
        "rheap", "The design that places cells."
    )
    min: Annotated[int, Size(256, MAX_HEAP)] = key("4KiB", "Committed from the start.")
    max: Annotated[int, Size(256, MAX_HEAP)] = key("1MiB", "The most that the heap can grow to.")
    grow_by: Annotated[int, Size(1, MAX_HEAP)] = key(
        "4KiB", "The step of growth, rounded up to pages."
    )
    align: Annotated[int, Size(4, 4096, power_of_two=True)] = key(8, "Alignment of each payload.")
    debug: Annotated[bool, Flag()] = key(False, "Symbian's debug cell layout and fill bytes.")
    track_accesses: Annotated[bool, Flag()] = key(
        True, "Whether the allocator's own reads and writes go through the MMU."
    )
    call_cycles: Annotated[int, Cycles()] = key(20, "For each allocation, reallocation or free.")
    search_cycles: Annotated[int, Cycles()] = key(4, "For each cell that a search visits.")

    def check(self, node: Map) -> None:
        if self.max < self.min:
            raise InputError(
                node.where("min", "max"),
                f"heap max ({format_size(self.max)}) is below min ({format_size(self.min)}); "
                "raise max or lower min",
            )
