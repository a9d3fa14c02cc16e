"""The chunks that threads create for themselves: RChunk's kinds, rights and error codes."""

from typing import NamedTuple

from emu.base.codes import ACCESS_DENIED, ALREADY_EXISTS, ARGUMENT, GENERAL, NO_MEMORY
from emu.base.errors import GuestError
from emu.base.units import format_size
from emu.kernel.memory.chunk import DATA_RIGHTS, Chunk
from emu.kernel.memory.services import MemoryServices
from emu.kernel.owner import Owner
from emu.vm.access import READ

NORMAL = "normal"
DOUBLE_ENDED = "double_ended"
DISCONNECTED = "disconnected"


class ChunkSpec(NamedTuple):
    name: str
    is_global: bool
    shape: str
    max: int
    reserve: int | None
    fill: int
    read_only: bool  # to other processes
    restricted: bool  # other processes may not resize it
    global_entries: bool
    order: int  # of its pages' size


class UserChunk(Chunk):
    """A process maps it once, for as long as it has any handle to it."""

    def __init__(self, memory: MemoryServices, process: Owner, spec: ChunkSpec) -> None:
        model = memory.model
        if spec.max == 0:
            raise GuestError(ARGUMENT, "a chunk's max cannot be 0")
        if spec.reserve is not None and not 0 <= spec.reserve <= spec.max:
            raise GuestError(ARGUMENT, f"`reserve` is from 0 to the max, not {spec.reserve:,}")
        zone = model.shared if spec.is_global else model.data
        name = spec.name or f"{process.name}/chunk{memory.objects.n_handles + 1}"
        super().__init__(
            memory,
            process,
            name,
            zone,
            spec.max,
            reserve=spec.reserve,
            fill=spec.fill,
            order=spec.order,
            global_entries=spec.global_entries,
        )
        self.spec = spec
        self.creator = process
        self.read_only = spec.read_only and model.enforces_read_only
        self.bottom = 0

    def attach(self, process: Owner) -> None:
        if process not in self.mappings:
            region = self.map(process, READ if self._only_reads(process) else DATA_RIGHTS).region
            address = hex(region.first << self.page_shift)
            fields = {"chunk": self.name, "process": process.name, "address": address}
            self.memory.log.emit("chunk.map", fields)
        self.mappings[process].n_handles += 1

    def detach(self, process: Owner) -> None:
        self.mappings[process].n_handles -= 1
        if self.mappings[process].n_handles == 0:
            self.unmap(process)

    def field(self, process: Owner, name: str) -> int | None:
        if name == "base":
            return self.mappings[process].region.first << self.page_shift
        if name == "top":
            return self.bottom + self.size
        return getattr(self, name) if name in ("size", "max", "bottom", "reserved") else None

    def check_resize(self, process: Owner, shape: str, end: int) -> None:
        """The checks that come before any change: rights, then kind, then range."""
        if process is not self.creator and (self.read_only or self.spec.restricted):
            raise GuestError(ACCESS_DENIED, f"only its creator may resize chunk {self.name}")
        if shape != self.spec.shape:
            raise GuestError(GENERAL, f"chunk {self.name} is {self.spec.shape}, not {shape}")
        if end > self.max:
            limit = f"the max of chunk {self.name}, {format_size(self.max)}"
            raise GuestError(ARGUMENT, f"{end:,} is past {limit}")

    def set_range(self, bottom: int, top: int) -> int:
        """Gives the bottom. Pages outside the range are freed first, and stay so after NoMemory."""
        bottom, top = self._whole_pages(bottom, top)
        self.enlarge(top)
        self.decommit(0, bottom)
        self.decommit(top, self.reserved)
        self.bottom = max(self.bottom, bottom) if self.size else bottom
        self.commit(bottom, top)
        self.bottom = bottom
        return bottom

    def commit_new(self, offset: int, size: int) -> int:
        """All or nothing. Gives the offset."""
        if size == 0:
            return offset
        if self.backing.committed.inside(self.page_at(offset), self.pages(offset + size)):
            raise GuestError(ALREADY_EXISTS, f"part of that range of {self.name} is committed")
        self.enlarge(offset + size)
        self.commit(offset, offset + size)
        return offset

    def find_hole(self, size: int) -> int:
        """The offset of the lowest that fits."""
        if size == 0 and not self.memory.model.allocates_nothing:
            raise GuestError(ARGUMENT, "cannot allocate 0 bytes of a chunk")
        holes = self.backing.committed.outside(0, self.pages(self.max)) if size else [(0, 0)]
        for first, end in holes:
            if end - first >= self.pages(size):
                return first << self.page_shift
        raise GuestError(NO_MEMORY, f"chunk {self.name} has no hole of {format_size(size)}")

    def protect(self, process: Owner, rights: int) -> None:
        """Change what one process may do with it."""
        if rights & ~READ and self._only_reads(process):
            raise GuestError(ACCESS_DENIED, f"chunk {self.name} is read-only")
        self.memory.vm.mappings.protect(self.mappings[process].region, rights)

    def _only_reads(self, process: Owner) -> bool:
        return self.read_only and process is not self.creator

    def _whole_pages(self, bottom: int, top: int) -> tuple[int, int]:
        return self.page_at(bottom) << self.page_shift, self.pages(top) << self.page_shift
