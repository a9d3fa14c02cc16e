"""Counts against pycachesim's, the cache lab's and a plain model's."""

import json
import random
from pathlib import Path

import pytest
from plain_caches import PlainMachine
from support import DATA, PUBLIC, one_thread, run

import emu

VECTORS = json.loads((DATA / "vm/pycachesim.json").read_text())
COUNTS = ("lookups", "hits", "misses", "evictions", "writebacks", "invalidations")
ONE_PAGE = {"mmu.page_size": "1MiB"}  # in frame 0, so that physical addresses are the virtual ones


@pytest.mark.parametrize("case", VECTORS["cases"])
def test_against_pycachesim(case):
    Path("t.din").write_text(VECTORS["trace"].replace(",", "\n"))
    metrics = emu.replay("t.din", {"caches": case["caches"]}, ONE_PAGE, format="din").metrics
    assert {name: metrics[name] for name in case["metrics"]} == case["metrics"]


@pytest.mark.skipif(not PUBLIC.exists(), reason="the cache lab's traces have no licence")
@pytest.mark.parametrize(
    ("name", "n_sets", "ways", "line", "misses", "evictions"),
    [("yi2", 2, 1, 2, 8, 6), ("yi", 16, 2, 16, 5, 2), ("dave", 4, 1, 16, 3, 1)],
)
def test_against_the_cache_lab(name, n_sets, ways, line, misses, evictions):
    Path("t").write_text((PUBLIC / f"cachelab-{name}.trace").read_text().replace("x", ""))
    l1d = {"size": n_sets * ways * line, "ways": ways, "line": line}
    metrics = emu.replay("t", set={"caches.l1d": l1d}, split=False).metrics
    assert (metrics["l1d.misses"], metrics["l1d.evictions"]) == (misses, evictions)


def random_levels(rng):
    levels, line = {}, rng.choice([2, 8, 16, 32])
    for depth, name in zip((0, 0, 1, 2), ("l1i", "l1d", "l2", "l3"), strict=True):
        if name == "l1d" or rng.random() < 0.6:
            line *= rng.choice([1, 1, 2]) if depth else 1
            ways, n_sets = rng.choice([1, 2, 3, 4, 20]), rng.choice([1, 2, 3, 4, 8]) << depth
            levels[name] = {
                "size": n_sets * ways * line,
                "ways": ways,
                "line": line,
                "policy": rng.choice(["lru", "lru", "fifo"]),
                "write": "back" if name == "l1i" else rng.choice(["back", "back", "through"]),
            }
    return levels


def write_trace(rng, name, start=0, kinds="ILLS"):
    """Over twelve pages of 256 bytes. No access spans two of them."""
    addresses = [0]
    for _ in range(500):
        near = rng.choice(addresses[-30:]) + rng.randrange(12)
        addresses.append((near if rng.random() < 0.75 else rng.randrange(3072)) % 3072)
    sizes = [min(rng.choice([1, 4, 8, 24]), 256 - at % 256) for at in addresses]
    records = zip(addresses, sizes, strict=True)
    Path(name).write_text("".join(f"{rng.choice(kinds)} {start + a:x},{n}\n" for a, n in records))


def assert_counts_are_the_plain_models(result, levels, n_cores=1, by="physical"):
    plain = PlainMachine(levels, n_cores)
    for each in result.of("access"):
        plain.access(each["access"], int(each[by], 16), each["size"], each.get("core", 0))
    names = [f"{level}.{count}" for level in levels for count in COUNTS]
    assert {n: result.metrics[n] for n in names} == {n: plain.counts[n] for n in names}


@pytest.mark.parametrize("seed", range(30))
def test_against_a_plain_model(seed):
    rng = random.Random(seed)
    levels, index = random_levels(rng), rng.choice(["physical", "physical", "virtual"])
    write_trace(rng, "t")
    config = {
        "caches": {name: level | {"index": index} for name, level in levels.items()},
        "cpu": rng.choice([{}, {"width": 2, "window": 16, "outstanding_misses": 4}]),
        "memory": {"placement": "random"},
        "mmu": {"page_size": 256, "tlb": {"entries": 4}},
    }
    result = run(one_thread([{"replay": "t"}], "flat"), config=config)
    assert_counts_are_the_plain_models(result, levels, by=index.replace("virtual", "address"))


@pytest.mark.once
@pytest.mark.parametrize("seed", range(12))
def test_three_cores_against_a_plain_model(seed):
    rng = random.Random(seed)
    levels = random_levels(rng)
    for name in "abc":
        write_trace(rng, name)
    threads = {name: {"steps": [{"replay": name}]} for name in "abc"}
    config = {
        "caches": levels,
        "cpu": {"cores": 3},
        "kernel": {"timeslice": 700},
        "mmu": {"page_size": 256},
    }
    result = run({"processes": {"app": {"layout": "flat", "threads": threads}}}, config=config)
    assert result.metrics["l1d.invalidations"] > 0
    assert_counts_are_the_plain_models(result, levels, 3)
