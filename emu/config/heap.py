"""The `heap` section: defaults for every user heap, which a thread may override."""

from emu.base.document import Map
from emu.base.errors import InputError
from emu.base.plugins import Chosen, Family
from emu.base.scalars import Cycles, Flag, OrWord, Size
from emu.base.section import Section, key
from emu.base.units import format_size
from emu.config.plugin_key import PluginKey

ALLOCATORS = Family(
    "allocator",
    "emu.heap.allocators",
    "emu.heap.allocator:Allocator",
    "emu.heap.contract:AllocatorContract",
    nothing="recorded",
)
COLLECTORS = Family(
    "collector",
    "emu.gc.collectors",
    "emu.gc.collector:Collector",
    "emu.gc.contract:CollectorContract",
)

MAX_HEAP = 1 << 30
WORD_ALIGN = 4
USUAL_LEAST_BYTES = 256


class HeapConfig(Section):
    allocator: Chosen = key(
        PluginKey(ALLOCATORS, "rheap", optional=True),
        "rheap",
        "The allocator, which chooses where each cell goes. With `recorded`, a recording's "
        "cells stay where the real program put them.",
    )
    collector: Chosen = key(
        PluginKey(COLLECTORS, "none", optional=True),
        "none",
        "The garbage collector. With `none`, the program must free its own objects.",
    )
    min: int = key(Size(1, MAX_HEAP), "4KiB", "The heap's size at the start.")
    given_max: int | None = key(
        OrWord("auto", Size(1, MAX_HEAP)),
        "auto",
        "The most that the heap can grow to. `auto` is 1 MiB, or 64 MiB under a collector.",
        name="max",
    )
    grow_by: int = key(
        Size(1, MAX_HEAP), "4KiB", "The heap grows by multiples of this, rounded up to whole pages."
    )
    align: int = key(
        Size(1, 4096, power_of_two=True), 8, "The address of each allocation is a multiple of this."
    )
    debug: bool = key(
        Flag(),
        False,
        "Whether to use Symbian's debug heap, which has longer headers and fills cells with "
        "marker bytes.",
    )
    escape_analysis: bool = key(
        Flag(),
        False,
        "Whether an object goes on the stack if it cannot outlive the procedure that makes it.",
    )
    track_accesses: bool = key(
        Flag(),
        True,
        "Whether the allocator's and collector's own reads and writes go through the MMU.",
    )
    call_cycles: int = key(Cycles(), 20, "The cycles for each allocation, reallocation or free.")
    search_cycles: int = key(
        Cycles(), 4, "The cycles for each cell that the allocator looks at in a search."
    )

    @property
    def max(self) -> int:
        return self.given_max or (1 << 20 if self.collector.kind is None else 64 << 20)

    def check(self, node: Map) -> None:
        if self.max < self.min:
            raise InputError(
                node.where("min", "max"),
                f"heap max ({format_size(self.max)}) is below min ({format_size(self.min)}); "
                "raise max or lower min",
            )
        if self.allocator.kind is None:
            return
        for name, value, least, usual in (
            ("min", self.min, self.allocator.kind.least_bytes, USUAL_LEAST_BYTES),
            ("align", self.align, self.allocator.kind.least_align, WORD_ALIGN),
        ):
            if value < least:
                advice = "or choose the allocator free_list, which takes any"
                message = f"{self.allocator.name} needs a heap {name} of at least {least}"
                raise InputError(node.where(name), f"{message}; raise it, {advice}")
            if value < usual and self.collector.kind is not None:
                message = f"a collector needs a heap {name} of at least {usual}"
                raise InputError(node.where(name), f"{message}; raise it, or remove the collector")
