"""The whole config."""

from typing import Any

from emu.base.document import Map, as_map
from emu.base.errors import InputError
from emu.base.section import Nested, Section, key
from emu.base.units import Duration, format_size
from emu.config.caches import MAX_LINES, Caches
from emu.config.hardware import Cpu, Limits, Memory
from emu.config.heap import HeapConfig
from emu.config.inject import Inject
from emu.config.kernel import KernelConfig
from emu.config.mmu import MmuConfig
from emu.config.paging import Paging

MAX_TLB_ENTRIES = 1 << 23


class Config(Section):
    cpu: Cpu = key(Nested(Cpu), {}, "The processor.")
    memory: Memory = key(Nested(Memory), {}, "Physical memory.")
    caches: Caches = key(
        Nested(Caches), {}, "The caches. With none, every page accessed has one flat cost."
    )
    mmu: MmuConfig = key(Nested(MmuConfig), {}, "Address translation.")
    paging: Paging = key(Nested(Paging), {}, "Demand paging and swap.")
    kernel: KernelConfig = key(Nested(KernelConfig), {}, "Scheduling and kernel services.")
    heap: HeapConfig = key(Nested(HeapConfig), {}, "Defaults for every user heap.")
    inject: Inject = key(Nested(Inject), {}, "Failures made on purpose.")
    limits: Limits = key(Nested(Limits), {}, "When a run is cut short.")

    @property
    def n_frames(self) -> int:
        return self.memory.ram // self.mmu.page_size

    @property
    def fill_cycles(self) -> int:
        """For filling or copying a page."""
        return -(-self.mmu.page_size // self.memory.copy_bytes_per_cycle)

    @property
    def is_flat(self) -> bool:
        """Whether each access has a fixed cost, and instructions have none."""
        return not self.caches.levels() and self.cpu.window == 1 == self.cpu.width

    def cycles(self, duration: Duration) -> int:
        return duration.cycles(self.cpu.clock)

    def check(self, node: Map) -> None:
        ram, page = format_size(self.memory.ram), format_size(self.mmu.page_size)
        if self.n_frames < 1:
            raise InputError(
                node.where("memory", "mmu"),
                f"memory.ram ({ram}) is less than one page ({page}); raise memory.ram",
            )
        if (self.paging.frames or 0) > self.n_frames:
            raise InputError(
                as_map(node["paging"]).where("frames"),
                f"{ram} of RAM holds only {self.n_frames:,} frames of {page}; "
                "lower paging.frames or raise memory.ram",
            )
        tlbs = [self.mmu.tlb, self.mmu.itlb, self.mmu.l2_tlb]
        n_entries = self.cpu.cores * sum(tlb.entries for tlb in tlbs if tlb)
        if n_entries > MAX_TLB_ENTRIES:
            raise InputError(
                node.where("cpu", "mmu"),
                f"the TLBs of all cores have {n_entries:,} entries, and the most is "
                f"{MAX_TLB_ENTRIES:,}; lower cpu.cores or their entries",
            )

        self._check_caches(node)
        if self.paging.huge != "never" and len(self.mmu.index_bits) == 1:
            raise InputError(
                node.where("paging", "mmu"),
                "a huge page takes the place of a leaf table, so it needs two levels or more; "
                "raise mmu.levels, or set paging.huge to never",
            )

    def _check_caches(self, node: Map) -> None:
        levels, fills = self.caches.levels(), self.paging.fill_through
        for name, cache in (
            ("mmu.walk_through", self.mmu.walk_through),
            ("paging.fill_through", fills),
        ):
            if cache != "none" and cache not in levels:
                message = f"{name} is {cache}, but there is no caches.{cache}; set it to none"
                raise InputError(node.where(name.split(".")[0], "caches"), message)
        if fills != "none" and levels[fills].index == "virtual":
            message = f"the kernel fills frames, and {fills} is virtual; set it to none"
            raise InputError(node.where("paging", "caches"), f"paging.fill_through: {message}")
        if self.memory.line_cycles and self.is_flat:
            message = "memory.line_cycles has no effect on flat costs; add a cache, or set it to 0"
            raise InputError(node.where("memory", "caches"), message)
        n_lines = sum(c.n_lines * (1 if c.shared else self.cpu.cores) for c in levels.values())
        if n_lines > MAX_LINES:
            raise InputError(
                node.where("cpu", "caches"),
                f"the caches of all cores have {n_lines:,} lines, and the most is {MAX_LINES:,}; "
                "lower cpu.cores or their sizes",
            )


def flatten(written: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """A written config by dotted key, as `--set` takes them. A plug-in's key holds its name."""
    flat: dict[str, Any] = {}
    for name, value in written.items():
        if isinstance(value, dict):
            flat |= flatten(value, f"{prefix}{name}.")
        else:
            flat[prefix[:-1] if name == "name" else prefix + name] = value
    return flat
