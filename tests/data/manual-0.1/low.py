from emu.kernel.model import FIRST_USER_ADDRESS, MemoryModel, Zone


class Low(MemoryModel):
    summary = "Keeps every chunk in the lowest 256 MiB."
    data = threads = Zone("process data", FIRST_USER_ADDRESS, 0x0800_0000)
    shared = Zone("global chunk", 0x0800_0000, 0x0C00_0000, common=True)  # alike in every process
    code = Zone("code", 0x0C00_0000, 0x1000_0000, common=True, packed=True)  # in pages, not MiB
