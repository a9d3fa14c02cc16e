"""No config key, and no option of a plug-in, is left unwired: another value gives another run.

Just what each must change is tested beside its own part.
"""

import json
from functools import cache

import pytest
from support import plan_of, refusal

from emu.base.plugins import Plugins, modules_in, options_of
from emu.config.heap import ALLOCATORS, COLLECTORS
from emu.config.mmu import PREFETCHERS
from emu.config.paging import POLICIES
from emu.config.schema import flatten
from emu.runs.machine import Machine

pytestmark = pytest.mark.once

PAGES = """
    config:
      mmu: {tlb: {entries: 4}, itlb: {entries: 4}, l2_tlb: {entries: 8}}
      paging: {policy: live_list, frames: 12}
      kernel: {timeslice: 1ms}
    processes:
      a: &process
        code: 64KiB
        data: 128KiB
        threads:
          main:
            steps:
              - repeat:
                  times: 5
                  do:
                    - touch: {at: data.base, span: 128KiB, count: 40, pattern: zipf, writes: 50%}
                    - repeat: {times: 12, do: [execute: "code.base + random(0, 5) * 4KiB"]}
      b: *process
"""
CACHES = """
    config:
      cpu: {cores: 2, width: 2, window: 16, outstanding_misses: 2}
      mmu: {tlb: {entries: 4}}
      caches:
        l1i: {size: 256, ways: 2, line: 32}
        l1d: {size: 256, ways: 2, line: 32}
        l2: {size: 1KiB, ways: 2, line: 32}
        l3: {size: 2KiB, ways: 2, line: 32}
    files: {data: {size: 64KiB, cached: true}}
    processes:
      app:
        layout: mapped
        threads:
          main:
            count: 2
            steps:
              - mmap: {at: 8MiB * (replica + 1), size: 4MiB, protection: rwx, as: own}
              - mmap: {size: 64KiB, file: data, shared: true, protection: rwx, as: both}
              - touch: {at: both, span: 64KiB}
              - touch: {at: own, span: 8KiB, stride: 32}
              - touch: {at: own, span: 2KiB, stride: 128}
              - repeat:
                  times: 60
                  do:
                    - touch: {at: own, span: 32K, stride: 544, count: 6, pattern: zipf, writes: .3}
                    - touch: {at: both, span: 512, stride: 16, count: 2, pattern: zipf, writes: 50%}
                    - execute: both + random(0, 20) * 32
              - munmap: {at: own, size: 4MiB}
"""
CELLS = """
    config: {heap: {max: 4MiB}}
    classes: {Node: {size: 16}}
    procedures: {scrap: {steps: [{new: {class: Node, as: n}}, {delete: n}]}}
    processes:
      app:
        threads:
          main:
            steps:
              - call: scrap
              - alloc: {size: 40, as: p}
              - realloc: {cell: p, size: 90, as: p}
              - churn: {count: 150, size: {lognormal: 300, sigma: 1.5}, lifetime: {exponential: 60}}
              - alloc: {size: 200KiB, as: p}
              - free: p
"""
OBJECTS = """
    config: {cpu: {cores: 2, quantum: 1}, heap: {max: 256KiB}}
    classes: {Node: {size: 64, refs: [next, shared]}}
    processes:
      app:
        threads:
          main:
            steps:
              - let: {a: null, b: null}
              - new: {class: Node, as: shared}
              - new: {class: Node, count: 16, as: wide}
              - repeat: {times: 16, as: i, do: [new: {class: Node, as: "wide[i].next"}]}
              - repeat:
                  times: 60
                  do:
                    - new: {class: Node, as: n}
                    - let: {n.next: a, n.shared: shared, a: b, b: n}
                    - new: {class: Node, as: n}
                    - let: {n.next: n, seen: b.next}
"""

# By key: another value than it has in the scenario. A cost needs none, and is raised by 7.
OTHER = {
    "mmu.page_size": "8KiB",
    "mmu.address_bits": 48,
    "mmu.levels": 3,
    "mmu.table_bits": 8,
    "mmu.walk_cache": 4,
    "mmu.asids": 0,
    "mmu.walk_through": "l2",
    "memory.placement": "random",
    "caches.l1i.line_cycles": 900,
    "paging.huge": "always",
    "paging.fill_through": "l2",
    "paging.policy": "fifo",
    "paging.frames": 9,
    "paging.swap": "8KiB",
    "paging.read_time": "1ms",
    "paging.write_time": "1ms",
    "paging.bandwidth": "1MiB",
    "heap.allocator": "buddy",
    "heap.collector": "atexit",
    "heap.min": "64KiB",
    "heap.max": "64KiB",
    "heap.grow_by": "64KiB",
    "heap.align": 64,
    "inject.fail_allocation": 3,
    # By the last part alone.
    "size": "4KiB",
    "set_cycles": 900,
    "bank_cycles": 900,
    "others_ways": 1,
    "set_write_cycles": 900,
    "line": 64,
    "index": "virtual",
    "write": "through",
    "prefetch": "next_line",
    "max_stride": 16,
    "entries": 2,
    "ways": 1,
    "policy": "random",
    "interval": 17,
    "bits": 1,
    "ratio": 1,
    "sweep": 1,
    "window": 3,
    "scan": 1,
    "trim_at": "1MiB",
    "fit": "best",
    "coalesce": "deferred",
    "realloc": "in_place",
    "order": "address",
    "slabs_from": "1MiB",
    "pages_from": "1MiB",
    "classes": 1,
    "probes": 1,
    "initial": "6KiB",
    "growth": 1.1,
    "mode": "concurrent",
    "workers": 3,
    "barrier": "baker",
    "rescan_roots": "true",
    "allocate": "white",
    "slice": 1,
    "nursery": "2KiB",
    "promotion_age": 1,
}
# By key, or by plug-in: what else must be set before it can matter.
NEEDS = {
    "mmu.flush_cycles": {"mmu.asids": 0},
    "aging": {"interval": 5},
    "copying": {"initial": "4KiB", "workers": 2},
    "generational": {"initial": "1KiB", "workers": 2, "nursery": "1KiB"},
    "mark_compact": {"initial": "4KiB", "workers": 2},
    "mark_sweep": {"initial": "4KiB", "workers": 2, "mode": "incremental", "slice": 4},
    "refcount": {"initial": "4KiB", "cycles": True},
    "free_list": {"order": "front"},
    "mmu.shootdown_cycles": {"cpu.cores": 2},
    "caches.l1i.line": {"caches.l2.line": 64, "caches.l3.line": 64},
    "caches.l1d.line": {"caches.l2.line": 64, "caches.l3.line": 64},
    "memory.placement": {"caches.l3.size": "32KiB", "caches.l3.ways": 1},
    "caches.l2.line": {"caches.l3.line": 64},
    "caches.l1i.shared": {"caches.l2.shared": True},
    "caches.l1d.shared": {"caches.l2.shared": True},
    "caches.l2.index": {"caches.l1i.index": "virtual", "caches.l1d.index": "virtual"},
    "caches.l3.index": {f"caches.{name}.index": "virtual" for name in ("l1i", "l1d", "l2")},
}
# The keys that are tried on CACHES, by how they start.
OF_CACHES = (
    *["caches", "cpu.width", "cpu.window", "cpu.outstanding_misses", "memory.line_cycles"],
    *["memory.snoop_cycles", "memory.placement", "mmu.walk_through", "paging.entry_cycles"],
    *["paging.huge", "paging.fault_around", "paging.fill_through"],
)
FAMILIES = {
    "paging.policy": (POLICIES, PAGES),
    "caches.l1d.prefetch": (PREFETCHERS, CACHES),
    "heap.allocator": (ALLOCATORS, CELLS),
    "heap.collector": (COLLECTORS, OBJECTS),
}


@cache
def outcome(scenario, settings):
    plan = plan_of(scenario, set=json.loads(settings))
    return flatten(plan.config.written()), Machine(plan).run()["metrics"]


def assert_it_matters(scenario, settings, key):
    config, before = outcome(scenario, json.dumps(settings))
    other = OTHER.get(key, OTHER.get(key.rpartition(".")[2]))
    if isinstance(config[key], bool):
        other = not config[key]
    elif other is None:
        other = config[key] + 7
    assert outcome(scenario, json.dumps(settings | {key: other}))[1] != before


def keys():
    """tests/kernel/test_config_keys.py has each key of the other sections."""
    paged, cached = (flatten(plan_of(each).config.written()) for each in (PAGES, CACHES))
    return [
        key
        for key in paged | {key: None for key in cached if key.startswith(OF_CACHES)}
        if key.startswith(("mmu", "paging", "heap", "inject", *OF_CACHES))
        and key != "caches.l1i.write"  # nothing writes it, so that is refused
        and key.count(".") > key.startswith("caches")
        and key.rpartition(".")[0] not in FAMILIES
    ]


@pytest.mark.parametrize("key", keys())
def test_a_key(key):
    scenario = CELLS if key.startswith(("heap", "inject")) else PAGES
    scenario = CACHES if key.startswith(OF_CACHES) else scenario
    assert_it_matters(scenario, NEEDS.get(key, {}), key)


def options():
    for key, (family, _) in FAMILIES.items():
        for name in modules_in(family.package):
            for option in options_of(Plugins().find(family, name)):
                yield key, name, option


@pytest.mark.parametrize(("key", "name", "option"), list(options()))
def test_an_option(key, name, option):
    scenario = FAMILIES[key][1]
    settings = {key: name} | {f"{key}.{o}": value for o, value in NEEDS.get(name, {}).items()}
    if name != "mark_sweep" and option in ("mode", "barrier", "rescan_roots", "allocate"):
        assert option in refusal(scenario, set=settings | {f"{key}.{option}": OTHER[option]})
    else:
        assert_it_matters(scenario, settings, f"{key}.{option}")
