"""No config key, and no option of a plug-in, is left unwired: another value gives another run.

Just what each must change is tested beside its own part.
"""

import json
from functools import cache

import pytest
from support import plan_of, refusal

from emu.base.plugins import Plugins, modules_in, options_of
from emu.config.heap import ALLOCATORS, COLLECTORS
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
}
FAMILIES = {
    "paging.policy": (POLICIES, PAGES),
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
    written = flatten(plan_of(PAGES).config.written())
    return [
        key
        for key in written
        if key.startswith(("mmu", "paging", "heap", "inject"))
        and key.rpartition(".")[0] not in FAMILIES
    ]


@pytest.mark.parametrize("key", keys())
def test_a_key(key):
    scenario = CELLS if key.startswith(("heap", "inject")) else PAGES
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
