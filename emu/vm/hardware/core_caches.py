# compiled
"""The caches as one core sees them: its own, the shared ones, and other cores' to snoop."""

from typing import Final, final

from mypy_extensions import i64, u64

from emu.base.events import EventLog
from emu.config.schema import Config
from emu.vm.access import FETCH, READ, WRITE
from emu.vm.hardware.cache import Cache, Level
from emu.vm.hardware.cache_sets import NOT_HELD
from emu.vm.hardware.packet import ADDRESS_MASK, Packet


@final
class CoreCaches:
    def __init__(
        self, config: Config, levels: dict[str, Cache], memory: Level, log: EventLog
    ) -> None:
        below_fetch = [cache for name, cache in levels.items() if name != "l1i"]
        data: Level = below_fetch[0] if below_fetch else memory
        self.levels: Final = levels  # by name, from the top
        self.packet: Final[Packet] = memory.packet
        self.data: Final = data  # where a read or write goes first
        self.fetch: Final[Level] = levels.get("l1i") or data
        self.walks_through: Final = levels.get(config.mmu.walk_through)
        self.fills_through: Final = levels.get(config.paging.fill_through)
        self.log: Final = log
        self.peers: list[Cache] = []  # other cores' own caches
        self.shared: Level = memory  # the first level that all cores share
        self.snoop_cycles: i64 = config.memory.snoop_cycles

    def access(self, virtual: i64, physical: i64, kind: i64, by_kernel: bool) -> i64:  # inline
        """Make the access in the packet, within one line, and return its latency.

        The kernel's copies bring nothing into the first level, whose misses are the program's own.
        """
        if kind & FETCH:
            return self.fetch.access(virtual, physical, kind)
        latency: i64 = 0
        if self.peers:
            latency = self._snoop(virtual, physical, kind)
        first = self.data
        if by_kernel and isinstance(first, Cache) and not first.holds(virtual, physical):
            first, self.packet.missed = first.below, True
        return latency + first.access(virtual, physical, kind)

    def read_table(self, physical: i64, now: i64) -> i64:
        """Read a page-table entry through `walks_through`, and return the latency."""
        cache, packet = self.walks_through, self.packet
        assert cache is not None
        packet.address, packet.trains, packet.queued, packet.sent_at = u64(physical), False, 0, now
        return cache.access(physical, physical, READ) + packet.queued

    def fill(self, physical: i64, size: i64, now: i64) -> None:
        """The kernel has written a frame, which leaves its lines in `fills_through`, dirty."""
        cache = self.fills_through
        assert cache is not None
        self.packet.sent_at = now
        for line in range(max(size >> cache.shift, 1)):
            cache.accept(0, physical + (line << cache.shift) & ADDRESS_MASK)

    def flush_virtual(self, now: i64) -> None:
        self.packet.sent_at = now
        for cache in self.levels.values():
            if cache.is_virtual:
                cache.flush()

    def _snoop(self, virtual: i64, physical: i64, kind: i64) -> i64:
        """Keep other cores' caches coherent, and return the cost. A dirty line is in no other."""
        first = self.data
        if isinstance(first, Cache):
            slot = first.sets.find(first.line_of(virtual, physical))
            if slot != NOT_HELD and (kind & WRITE == 0 or first.sets.is_dirty(slot)):
                return 0
        acted = False
        for peer in self.peers:
            acted = peer.snoop(virtual, physical, kind, self.shared) or acted
        return self.snoop_cycles * i64(acted)
