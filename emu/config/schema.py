"""The whole config."""

from typing import Any

from emu.base.document import Map, as_map
from emu.base.errors import InputError
from emu.base.section import Section, key
from emu.base.units import Duration, format_size
from emu.config.hardware import Cpu, Limits, Memory
from emu.config.heap import HeapConfig
from emu.config.inject import Inject
from emu.config.kernel import KernelConfig
from emu.config.mmu import MmuConfig
from emu.config.paging import Paging

MAX_TLB_ENTRIES = 1 << 23


class Config(Section):
    cpu: Cpu = key({}, "The processor.")
    memory: Memory = key({}, "Physical memory.")
    mmu: MmuConfig = key({}, "Address translation.")
    paging: Paging = key({}, "Demand paging and swap.")
    kernel: KernelConfig = key({}, "Scheduling and kernel services.")
    heap: HeapConfig = key({}, "Defaults for every user heap.")
    inject: Inject = key({}, "Failures made on purpose.")
    limits: Limits = key({}, "When a run is cut short.")

    @property
    def n_frames(self) -> int:
        return self.memory.ram // self.mmu.page_size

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

    def written(self) -> dict[str, Any]:
        """Every key, as JSON that reads back as this config."""
        written: dict[str, Any] = _spell_none(self.model_dump(by_alias=True))
        return written


def _spell_none(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _spell_none(inner) for name, inner in value.items()}
    return "none" if value is None else value


def flatten(written: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """A written config by dotted key, as `--set` takes them. A plug-in's key holds its name."""
    flat: dict[str, Any] = {}
    for name, value in written.items():
        if isinstance(value, dict):
            flat |= flatten(value, f"{prefix}{name}.")
        else:
            flat[prefix[:-1] if name == "name" else prefix + name] = value
    return flat
