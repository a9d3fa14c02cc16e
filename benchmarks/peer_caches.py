"""pycachesim as a hierarchy of caches: `peer_caches.py LEVELS_AS_JSON TRACE.din`."""

import json
import sys
from pathlib import Path

from cachesim import Cache, CacheSimulator, MainMemory


def hierarchy(levels: dict[str, dict]) -> tuple[CacheSimulator, dict[str, Cache]]:
    """`levels` is a `caches` section in which each has `size`, `ways` and `line`."""
    caches: dict[str, Cache] = {}
    memory, below = MainMemory(), None
    for name, level in reversed(levels.items()):
        ways, line = level["ways"], level["line"]
        shape = (level["size"] // line // ways, ways, line, level.get("policy", "lru").upper())
        cache = Cache(name, *shape, write_allocate=name == "l1d", load_from=below, store_to=below)
        if below is None:
            memory.load_to(cache)
            memory.store_from(cache)
        caches[name] = below = cache
    return CacheSimulator(below, memory), dict(reversed(caches.items()))


def din_misses(levels: dict[str, dict], trace: Path) -> int:
    """In the first level. This is its fastest use: all records are loads, and go in by the list."""
    peer, caches = hierarchy(levels)
    with trace.open("rb") as file:
        while lines := file.readlines(1 << 20):
            peer.load([int(line[2:], 16) for line in lines], length=1)
    return caches["l1d"].stats()["MISS_count"]


if __name__ == "__main__":
    print(din_misses(json.loads(sys.argv[1]), Path(sys.argv[2])))
