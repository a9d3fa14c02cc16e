"""pycachesim as a 64-entry, 4-way LRU TLB, fed by a Python parser of a lackey trace."""

import sys

from cachesim import Cache, CacheSimulator, MainMemory


def simulator(sets: int, ways: int, page_size: int = 4096) -> tuple[CacheSimulator, Cache]:
    memory = MainMemory()
    tlb = Cache("tlb", sets, ways, page_size, "LRU")
    memory.load_to(tlb)
    memory.store_from(tlb)
    return CacheSimulator(tlb, memory), tlb


def main() -> None:
    """Its fastest use: sizes are ignored, and addresses go in by the list."""
    peer, tlb = simulator(16, 4)
    with open(sys.argv[1], "rb") as trace:
        while lines := trace.readlines(1 << 20):
            peer.load([int(line[3 : line.index(b",")], 16) for line in lines], length=1)
    print(tlb.stats()["MISS_count"])


if __name__ == "__main__":
    main()
