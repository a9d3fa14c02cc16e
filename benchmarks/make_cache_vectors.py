"""Write pycachesim's counts on random hierarchies to tests/data/vm/pycachesim.json.

Two of its rules differ from emu's, and are worked around here. A store that hits does not renew
its line, so a write is given as a load and then a store. By default a line that is written back
is first loaded by the level where it lands, so the lower levels do not allocate on a store.
"""

import json
import random
from importlib.metadata import version
from pathlib import Path

from peer_caches import hierarchy

OUT = Path(__file__).parent.parent / "tests/data/vm/pycachesim.json"
LEVELS = ("l1d", "l2", "l3")


def random_levels(rng: random.Random) -> dict[str, dict]:
    levels, line = {}, rng.choice([4, 8, 16, 32])
    for depth, name in enumerate(LEVELS[: rng.randint(1, 3)]):
        ways, n_sets = rng.choice([1, 2, 3, 4, 8]), rng.choice([1, 2, 3, 4, 8]) << depth
        policy = rng.choice(["lru", "lru", "fifo"])
        levels[name] = {"size": n_sets * ways * line, "ways": ways, "line": line, "policy": policy}
        line *= rng.choice([1, 1, 2])
    return levels


def random_trace(rng: random.Random) -> list[str]:
    """Extended din records, most of them near an earlier one. Some span several lines."""
    addresses = [0]
    for _ in range(1500):
        near = rng.choice(addresses[-40:]) + rng.randrange(24)
        addresses.append(near if rng.random() < 0.7 else rng.randrange(6000))
    return [f"{rng.choice('rrw')} {at:x} {rng.choice([1, 4, 8, 24]):x}" for at in addresses]


def counts(levels: dict[str, dict], trace: list[str]) -> dict[str, int]:
    peer, caches = hierarchy(levels)
    line = levels["l1d"]["line"]
    for kind, address, size in map(str.split, trace):
        first = int(address, 16)
        for number in range(first // line, (first + int(size, 16) - 1) // line + 1):
            peer.load(number * line)
            if kind == "w":
                peer.store(number * line)
    theirs = {"hits": "HIT_count", "misses": "MISS_count", "writebacks": "EVICT_count"}
    return {
        f"{name}.{ours}": cache.stats()[theirs[ours]]
        for name, cache in caches.items()
        for ours in theirs
    }


def main() -> None:
    rng = random.Random(0)
    trace = random_trace(rng)
    cases = [random_levels(rng) for _ in range(30)]
    rows = [json.dumps({"caches": each, "metrics": counts(each, trace)}) for each in cases]
    head = json.dumps({"pycachesim": version("pycachesim"), "trace": ",".join(trace)})
    OUT.write_text(head[:-1] + ', "cases": [\n' + ",\n".join(rows) + "\n]}\n")


if __name__ == "__main__":
    main()
