"""Random scenarios that use everything at once, misuse included.

Run as a script, it prints whether emu is compiled, and a digest of each given seed's log.
"""

import hashlib
import json
import random
import sys

from support import Run, plan_of

from emu.base.host import is_compiled
from emu.base.plugins import modules_in
from emu.gc.tracing import MODES

POLICIES = ["none", *(name for name in modules_in("emu.vm.policies") if name != "opt")]


def config(rng):
    name = rng.choice(["none", "none", *modules_in("emu.gc.collectors"), "mark_sweep"])
    collector = {"name": name}
    if name not in ("none", "atexit"):
        collector["initial"] = 1500
    if name in ("mark_sweep", "mark_compact", "copying", "generational"):
        collector["workers"] = rng.choice([1, 2])
    if name == "mark_sweep":
        collector |= {"mode": rng.choice(MODES), "slice": 3}
    policy = rng.choice(POLICIES)
    paging = {"policy": policy, "read_time": 300, "write_time": 700, "bandwidth": "1TiB"}
    tlb = {"entries": 4, "ways": 2, "policy": rng.choice(modules_in("emu.vm.tlb_policies"))}
    paging |= {
        "huge": rng.choice(["never", "madvise", "always"]),
        "fault_around": rng.choice([1, 4]),
    }
    cpu = rng.choice([{}, {}, {"width": 2, "window": 16, "outstanding_misses": 4}])
    return {
        "cpu": cpu | {"cores": rng.choice([1, 1, 2, 3])},
        "caches": rng.choice(
            [{}, {"l1d": cache(rng)}, {n: cache(rng) for n in ("l1d", "l2", "l3")}]
        ),
        "memory": {"ram": rng.choice(["128MiB", "128MiB", "160KiB"]), "copy_bytes_per_cycle": 64},
        "mmu": {
            "page_size": rng.choice([1024, 4096]),
            "address_bits": rng.choice([32, 48]),
            "levels": 3,
            "table_bits": rng.choice(["none", 2]),
            "tlb": tlb,
            "l2_tlb": rng.choice(["none", {"entries": 8}]),
        },
        "paging": paging | ({} if policy == "none" else {"frames": rng.choice([8, 20])}),
        "kernel": {
            "memory_model": rng.choice(modules_in("emu.kernel.models")),
            "scheduler": rng.choice(["symbian"] * 4 + modules_in("emu.kernel.schedulers")),
            "timeslice": rng.choice([300, 5000]),
            "jitter": rng.choice([0, 0, 100]),
        },
        "heap": {
            "allocator": rng.choice(modules_in("emu.heap.allocators")),
            "collector": collector,
            "max": rng.choice(["32KiB", "256KiB"]),
            "debug": rng.random() < 0.3,
            "escape_analysis": rng.random() < 0.3,
        },
        "inject": {"fail_allocation": rng.choice(["none", rng.randrange(1, 60)])},
        "limits": {"steps": 20_000},
    }


def cache(rng):
    return {
        "size": rng.choice([256, 2048]),
        "ways": rng.choice([1, 4]),
        "line": 32,
        "write": rng.choice(["back", "back", "through"]),
        "prefetch": rng.choice(["none", *modules_in("emu.vm.prefetchers")]),
        "classify": rng.random() < 0.3,
    }


def unix_steps(rng, depth):
    """Two threads change one range under each other, so that some accesses panic."""
    at = f"1MiB + {rng.randrange(12)} * page_size"
    part = {"at": at, "size": f"{rng.choice([1, 2, 4])} * page_size", "status": "e"}
    backing = rng.choice([{}, {"file": "data"}]) | {"shared": rng.random() < 0.5}
    touch = {
        "at": "1MiB",
        "span": "12 * page_size",
        "count": 20,
        "pattern": "uniform",
        "writes": 0.4,
    }
    choices = [
        [{"touch": touch}],
        [{"write": {"at": at, "value": rng.randrange(99)}}],
        [{"read": {"at": at, "as": "x"}}, {"print": "{x}"}],
        [{"mmap": part | backing}],
        [{"munmap": part}, {"mmap": part}],
        [{"mprotect": part | {"protection": each}} for each in ("r", "rw")],
        [{"madvise": part | {"advice": rng.choice(["dontneed", "huge", "no_huge"])}}],
        [{"sbrk": {"by": rng.choice([-3000, 5000]), "status": "e"}}],
        [{"lock": "m"}, {"compute": rng.randrange(2000)}, {"unlock": "m"}],
    ]
    if depth < 2:
        child = [*unix_block(rng, depth + 1), {"exit": 0}]
        branch = {
            "cond": "child",
            "then": [rng.choice(["yield", {"join": "child"}])],
            "else": child,
        }
        fork = {"fork": {"as": "child", "status": "e"}}
        choices += [[fork, {"if": {"cond": "not e", "then": [{"if": branch}]}}]] * 2
    return rng.choice(choices)


def unix_block(rng, depth):
    return [step for _ in range(rng.randrange(2, 9 - 2 * depth)) for step in unix_steps(rng, depth)]


def unix_process(rng):
    start = [
        {"mmap": {"at": "1MiB", "size": "16 * page_size"}},
        {"spawn": {"thread": "helper", "status": "started"}},
    ]
    main = [
        *start,
        *unix_block(rng, 0),
        {"if": {"cond": "started == 0", "then": [{"join": "helper"}]}},
    ]
    return {
        "layout": "mapped",
        "threads": {"main": {"steps": main}, "helper": {"steps": unix_block(rng, 0)}},
    }


def block(rng, depth):
    return [step for _ in range(rng.randrange(1, 7 - depth)) for step in steps(rng, depth)]


def steps(rng, depth):
    size, a, b = rng.choice([0, 8, 100, 900, 6000]), *rng.sample(["a", "b", "shared"], 2)
    cell = {"alloc": {"size": size + 4, "as": "p"}}
    chunk = {"chunk.create": {"size": "8KiB", "max": "64KiB", "as": "c"}}
    churn = {"count": 20, "status": "e"}
    wide = rng.choice([-1, 1 << 31, 1 << 32, 1 << 63, (1 << 64) + 5])  # where 64-bit code may wrap
    buffer = {"at": "data.base + 64", "size": size}
    choices = [
        [{"compute": rng.randrange(2000)}],
        [rng.choice(["yield", "gc.collect", "heap.compress", {"sleep": rng.randrange(3000)}])],
        [
            {
                "touch": {
                    "at": "data.base",
                    "span": "32KiB",
                    "count": 20,
                    "pattern": "zipf",
                    "writes": 0.4,
                }
            }
        ],
        [{"new": {"class": "Node", "as": a}}, {"let": {f"{a}.next": b}}],
        [{"repeat": {"times": 12, "do": [{"new": {"class": "Node", "as": a, "status": "e"}}]}}],
        [{"new": {"class": "Owner", "count": rng.randrange(3), "as": "o"}}, {"delete": "o"}],
        [{"call": {"procedure": "work", "args": [rng.randrange(4)]}}],
        [
            cell,
            {"write": {"at": "p", "value": 5}},
            {"realloc": {"cell": "p", "size": 700, "as": "p"}},
            {"free": "p"},
        ],
        [
            chunk,
            {"write": "c.base + 5000"},
            {"chunk.adjust": {"chunk": "c", "size": 1}},
            {"close": "c"},
        ],
        [{"churn": churn}],
        [
            {"connect": {"server": "echo", "as": "s"}},
            {"send": {"session": "s", "args": [buffer, wide], "as": "x", "status": "e"}},
            {"print": "{x} {e}"},
            {"close": "s"},
        ],
        [{"if": {"cond": a, "then": [{"let": {f"{a}.n": wide}}, {"print": f"{{{a}.n}}"}]}}],
        [
            cell,
            {"write": {"at": "p", "value": wide}},
            {"read": {"at": "p", "as": "x"}},
            {"print": "{x}"},
            {"free": "p"},
        ],
        [{"print": "{now} {heap.count}"}],
    ]
    if depth < 2:
        choices += [
            [
                {
                    "trap": {
                        "do": [
                            cell,
                            {"cleanup.push": "p"},
                            *block(rng, depth + 1),
                            "cleanup.destroy",
                        ]
                    }
                }
            ],
            [{"trap": {"do": [*block(rng, depth + 1), {"leave": -1}]}}],
            [{"lock": "m"}, {"trap": {"do": block(rng, depth + 1)}}, {"unlock": "m"}],
        ]
    if rng.random() < 0.03:
        choices = [
            [cell, {"free": "p"}, {"free": "p"}],
            [
                cell,
                {"write": {"at": "p - 8", "size": 24, "fill": rng.randrange(256)}},
                {"free": "p"},
            ],
            [{"delete": a}],
            [{"kill": "t1"}],
            [{"exit": 1}],
        ]
    return rng.choice(choices)


def scenario(seed):
    rng = random.Random(seed)
    processes = {}
    for name in ["app", "other"][: rng.randrange(1, 3)]:
        threads = {}
        for i in range(3):
            start = [{"let": {"a": 0, "b": 0}}, {"cleanup.create": {"status": "e"}}]
            guarded = [{"trap": {"do": block(rng, 0)}} for _ in range(3)]
            threads[f"t{i}"] = {"priority": rng.choice([12, 12, 13]), "steps": start + guarded}
        threads["t2"]["heap"] = {"share": "t0"}
        threads["t0"]["steps"] += [{"join": "t1"}, {"join": "t2"}] * (rng.random() < 0.8)
        processes[name] = {"data": "32KiB", "globals": {"shared": 0}, "threads": threads}
    if rng.random() < 0.7:
        processes["unix"] = unix_process(rng)
    serve = [
        {"receive": {"as": "m"}},
        {"message.read": {"message": "m", "at": "data.base", "as": "n", "status": "e"}},
        {"message.write": {"message": "m", "at": "data.base", "size": "n / 2", "status": "e"}},
        {"complete": {"message": "m", "code": "m.args[1]"}},
    ]
    server = [{"server.create": "echo"}, {"repeat": {"while": 1, "do": serve}}]
    main = {"steps": [{"join": name} for name in processes]}
    threads = {"main": main, "server": {"priority": 14, "steps": server}}
    processes = {"echo": {"data": "8KiB", "threads": threads}, **processes}
    work = [
        {"local": {"class": "Owner", "as": "mine"}},
        {"new": {"class": "Node", "as": "scrap"}},
        {"let": {"scrap.n": "n - 1"}},
        {"print": "{scrap.n}"},
        {"if": {"cond": "n", "then": [{"call": {"procedure": "work", "args": ["n - 1"]}}]}},
    ]
    owner = {
        "refs": ["cell"],
        "constructor": [{"alloc": {"size": 40, "as": "this.cell"}}],
        "destructor": [{"free": "this.cell"}],
    }
    return {
        "config": config(rng),
        "files": {"data": {"size": "16KiB", "cached": rng.random() < 0.5}},
        "mutexes": ["m"],
        "classes": {"Node": {"size": 40, "refs": ["next"], "fields": ["n"]}, "Owner": owner},
        "procedures": {"work": {"args": ["n"], "steps": work}},
        "processes": processes,
    }


def digest(seed):
    run = Run(plan_of(scenario(seed), seed=seed))
    return hashlib.sha256(json.dumps([run.events, run.summary]).encode()).hexdigest()


if __name__ == "__main__":
    print(is_compiled(), *(digest(int(seed)) for seed in sys.argv[1:]))
