"""The multiple model of ARMv6: a page directory and an ASID for each process."""

from emu.kernel.model import MemoryModel, Zone


class Multiple(MemoryModel):
    summary = "A page directory for each process. With ASIDs, a switch flushes nothing."
    data = Zone("process data", 0x0040_0000, 0x3800_0000)
    code = Zone("code", 0x7000_0000, 0x8000_0000)
