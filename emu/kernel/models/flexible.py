"""The flexible model of ARMv6 and v7: any memory object at any address of any process."""

from emu.kernel.model import FIRST_USER_ADDRESS, MemoryModel, Zone


class Flexible(MemoryModel):
    summary = "Switches as `multiple` does. Chunks take whole pages, and may be read-only."
    data = threads = shared = code = Zone(
        "process data", FIRST_USER_ADDRESS, 0x7F00_0000, packed=True
    )
    max_stack = 1 << 20
    enforces_read_only = True
    allocates_nothing = True
