"""Wire each core's port to its own caches, the shared ones and main memory."""

from emu.base.clock import Clock
from emu.base.events import EventLog
from emu.base.rng import Rng
from emu.config.schema import Config
from emu.vm.hardware.cache import Cache, Level
from emu.vm.hardware.core_caches import CoreCaches
from emu.vm.hardware.packet import MAIN_MEMORY, Packet
from emu.vm.hardware.port import Port
from emu.vm.tables.ptes import Ptes


def build_ports(config: Config, ptes: Ptes, log: EventLog, seed: int) -> list[Port]:
    levels = config.caches.levels()
    line_shift = min((each.line for each in levels.values()), default=1).bit_length() - 1
    packet = Packet(line_shift, config.mmu.page_shift, ptes)
    memory = Level(MAIN_MEMORY, config.memory.access_cycles, config.memory.line_cycles, packet)
    shared: dict[str, Cache] = {}
    views = []
    for core in range(config.cpu.cores):
        caches: dict[str, Cache] = {}
        below = memory
        for name, level in reversed(levels.items()):
            rng = Rng(seed, f"{name}/{core}")
            caches[name] = shared.get(name) or Cache(name, level, below, log, rng)
            if level.shared:
                shared[name] = caches[name]
            if not name.startswith("l1"):
                below = caches[name]
        views.append(CoreCaches(config, dict(reversed(caches.items())), memory, log))
    for view in views:
        view.shared = next((shared[n] for n in levels if n in shared and n != "l1i"), memory)
        others = [other.levels for other in views if other is not view]
        view.peers = [caches[name] for caches in others for name in caches if name not in shared]
        for name in view.levels.keys() - shared.keys():
            view.levels[name].peers = view.peers
    return [Port(config, Clock(core), view) for core, view in enumerate(views)]
