"""The multiple model of ARMv6: a page directory and an ASID for each process."""

from emu.kernel.model import FIRST_USER_ADDRESS, MemoryModel, Zone


class Multiple(MemoryModel):
    summary = "A page directory for each process. With ASIDs, a switch flushes nothing."
    data = Zone("process data", FIRST_USER_ADDRESS, 0x3800_0000)
    threads = Zone("process data", FIRST_USER_ADDRESS, 0x4000_0000, packed=True)
    shared = Zone("global chunk", 0x4000_0000, 0x7000_0000, common=True)
    code = Zone("code", 0x7000_0000, 0x8000_0000, common=True, packed=True)
