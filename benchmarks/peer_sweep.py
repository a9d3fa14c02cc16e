"""pycachesim over 32 TLBs: the trace is parsed once, and the cells share all cores."""

import json
import multiprocessing
import sys
from itertools import product

from peer_pycachesim import simulator

addresses: list[list[int]] = []


def misses(entries: int, ways: int) -> int:
    peer, tlb = simulator(entries // ways, ways)
    for batch in addresses:
        peer.load(batch, length=1)
    return tlb.stats()["MISS_count"]


if __name__ == "__main__":
    with open(sys.argv[1], "rb") as trace:
        while lines := trace.readlines(1 << 20):
            addresses.append([int(line[3 : line.index(b",")], 16) for line in lines])
    cells = product([8 << n for n in range(8)], [1, 2, 4, 8])
    with multiprocessing.get_context("fork").Pool() as pool:
        print(json.dumps(pool.starmap(misses, cells, chunksize=1)))
