"""Collectors on binary trees, `emu oom`, and the interpreter itself, in bare SimPy events."""

import random
from collections.abc import Iterator
from pathlib import Path

from harness import EMU, Row, bare_event, best_time, process

import emu
from emu.runs.plan import prepare
from emu.runs.request import Request, Workload

COLLECTORS = ("refcount", "mark_sweep", "mark_compact", "copying", "generational")

ALLOCATIONS = """\
classes:
  Item: {cbase: true, refs: [next, data], destructor: [{free: this.data}]}
  List:
    cbase: true
    refs: [head]
    destructor:
      - repeat:
          while: this.head
          do: [{let: {item: this.head, this.head: item.next}}, {delete: item}]
processes:
  app:
    kind: gui
    threads:
      main:
        steps:
          - new: {class: List, as: list}
          - cleanup.push: list
          - repeat:
              times: 500
              do:
                - new: {class: Item, as: item}
                - let: {item.next: list.head, list.head: item}
                - alloc: {size: "random(8, 200)", as: item.data}
          - cleanup.destroy
"""

CHAIN = """\
config: {heap: {collector: refcount}}
classes: {Node: {refs: [next]}}
steps:
  - let: {head: null}
  - repeat: {times: 1000000, do: [{new: {class: Node, as: n}}, {let: {n.next: head, head: n}}]}
  - let: {n: null, head: null}
"""

STEPS = """\
params: {rounds: 1}
procedures:
  mix: {args: [a, b], steps: [{return: (a * 31 + b) % 1000}]}
processes:
  app:
    data: 16KiB
    threads:
      main:
        steps:
          - let: {x: 1, base: data.base}
          - repeat:
              times: rounds
              as: i
              do:
                - call: {procedure: mix, args: [x, i], as: x}
                - if: {cond: x % 2, then: [{compute: 10}], else: [{let: {x: x + 1}}]}
                - write: {at: base + x * 8, value: i}
                - read: {at: base + i % 4096 * 4, as: word}
"""


# A round of each of the other kinds of step that do not block, and how many steps it takes.
ROUNDS = {
    "on a chunk and a field": ("write: c.base + i % 4096 * 4, let: {o.n: o.n + 1}", 2),
    "with `p[i]` and a call in an expression": ("let: {'c.base[i % 4096]': twice(i)}", 3),
    "on a mutex and a semaphore": ("lock: m, signal: s, wait: s, unlock: m", 4),
    "on a trap and the cleanup stack": ("trap: {do: [cleanup.push: o, cleanup.pop]}", 3),
    "`alloc` and `free`": ("alloc: {size: 'random(8, 200)', as: p}, free: p", 2),
    "`new` and `delete`": ("new: {class: Item, as: p}, delete: p", 2),
}
AROUND = """\
procedures: {twice: {args: [n], steps: [return: 2 * n]}}
mutexes: [m]
semaphores: {s: 0}
classes: {Item: {cbase: true, fields: [n]}}
processes:
  app:
    kind: gui
    threads:
      main:
        steps:
          - chunk.create: {size: 16KiB, as: c}
          - new: {class: Item, as: o}
          - repeat: {times: 200000, as: i, do: [ROUND]}
          - delete: o
"""


def long_scenario(n_steps: int, seed: int) -> bytes:
    rng = random.Random(seed)
    forms = (
        "alloc: {{size: {}, as: p}}",
        "write: {{at: p + {} % 8, value: 1}}",
        "compute: {}",
        "let: {{x: p * 2 + {}}}",
    )
    steps = [forms[i % 4].format(rng.randrange(8, 4000)) for i in range(n_steps)]
    head = "processes:\n  app:\n    threads:\n      main:\n        steps:\n"
    return (head + "".join(f"          - {step}\n" for step in steps)).encode()


def objects_per_event(collector: str, depth: int, repeats: int) -> float:
    results = []
    options = {
        "params": {"depth": depth},
        "set": {"heap.collector": collector},
    }
    seconds = best_time(lambda: results.append(emu.run("binary_trees", **options)), repeats)
    assert results[0].ok
    return results[0].metrics["heap.allocs"] * bare_event() / seconds


def measure(folder: Path, seed: int) -> Iterator[Row]:
    for collector in COLLECTORS:
        # Depth 14 has 24 times the objects of depth 10, and 16 times as many live.
        small, large = objects_per_event(collector, 10, 3), objects_per_event(collector, 14, 1)
        yield Row(f"Binary trees, depth 14, {collector}", large, "objects per event", low=0.5)
        yield Row("... cost per object, over that at depth 10", small / large, "x", high=1.5)

    (folder / "chain.yaml").write_text(CHAIN)
    megabytes = process([*EMU, "run", "chain.yaml"], folder, 1)[1]
    yield Row("A chain of a million objects, freed by refcount", megabytes, "MB", high=400)

    (folder / "list.yaml").write_text(ALLOCATIONS)
    seconds = process([*EMU, "oom", "list.yaml", "--seed", seed], folder, 1)[0]
    yield Row(
        "`emu oom`, 1,001 allocations", seconds / bare_event() / 1e6, "million events", high=10
    )

    (folder / "steps.yaml").write_text(STEPS)
    rounds = 10**6
    seconds = best_time(lambda: emu.run(folder / "steps.yaml", params={"rounds": rounds}))
    yield Row("Steps that do not block", 6 * rounds * bare_event() / seconds, "per event", low=2)
    for title, (steps, n_steps) in ROUNDS.items():
        (folder / "steps.yaml").write_text(AROUND.replace("ROUND", steps))
        assert emu.run(folder / "steps.yaml").ok
        seconds = best_time(lambda: emu.run(folder / "steps.yaml", seed=seed))
        yield Row(f"... {title}", 200_000 * n_steps * bare_event() / seconds, "per event", low=2)

    for n_steps in (10_000, 100_000):
        texts = iter([long_scenario(n_steps, seed + i) for i in range(3)])
        seconds = best_time(lambda t=texts: prepare(Request(Workload("w", "w", next(t), folder))))
        events = seconds / bare_event() / 1e6
        yield Row(f"Loading {n_steps:,} steps", events, "million events", high=n_steps / 20_000)
