"""A server that waits for ever leaks the cells that it can no longer reach, and no others."""

from pathlib import Path

import pytest
from support import run

SCENARIO = """\
processes:
  app:
    threads:
      main: {{steps: [sleep: 1ms, {{connect: {{server: s, as: s}}}}, send: s, send: s, send: s]}}
  server:
    globals: {{kept: 0}}
    threads:
      main:
        steps:
        - server.create: s
        - cleanup.create
        - let: {{p: 0}}
        - chunk.create: {{size: 4K, as: c}}
        - repeat:
            while: 1
            as: i
            do:
            - receive: {{as: m}}
            - trap: {{do: [{handler}]}}
            - complete: m
classes: {{Node: {{refs: [next]}}}}
procedures:
  careless:
    steps:
    - alloc: {{size: 8, as: a}}
    - alloc: {{size: 8, as: b}}
    - free: a
    - free: b
"""
ALLOC = "{alloc: {size: 16, as: q}}"
NEW = "{new: {class: Node, as: q}}"
# By what the server does for each of three messages: how many cells it has lost by the end.
HANDLERS = {
    "drops each": ("alloc: 16", 3),
    "keeps the last": (ALLOC, 2),
    "links objects from a global": (NEW + ", let: {q.next: kept, kept: q, q: 0}", 0),
    "links cells through memory": (ALLOC + ", write: {at: q, value: p}, let: {p: q}", 0),
    "loses a linked pair": (ALLOC + ", write: {at: q, value: p}, let: {p: q * (i != 1), q: 0}", 2),
    "notes each in a chunk": (ALLOC + ", write: {at: c.base + 8 * i, value: q}, let: {q: 0}", 0),
    "keeps an inner address": (ALLOC + ", let: {p: q + 15, q: 0}", 2),
    "keeps the address past the end": (ALLOC + ", let: {p: q + 16, q: 0}", 3),
    "keeps a stale pointer": (ALLOC + ", free: q, alloc: 16", 3),
    "makes cycles": (NEW + ", let: {q.next: q, q: 0}", 3),
}


@pytest.mark.parametrize("bits", [32, 48])
@pytest.mark.parametrize("what", HANDLERS)
def test_only_unreachable_cells_are_leaks(what, bits):
    handler, n_lost = HANDLERS[what]
    if bits == 48:
        handler = handler.replace("write: {", "write: {size: 8, ")
    settings = {"mmu.address_bits": 48, "mmu.levels": 4} if bits == 48 else {}
    done = run(SCENARIO.format(handler=handler), set=settings).assert_ok()
    assert done.exit("server/main")[0] == "pending"
    assert done.metrics["heap.leaked_cells"] == n_lost
    assert [(each["kind"], each["line"]) for each in done.findings] == [("leak", 19)] * n_lost


@pytest.mark.parametrize(("collector", "n_lost"), [("refcount", 3), ("mark_sweep", 0)])
def test_cycles_leak_only_if_the_collector_would_never_find_them(collector, n_lost):
    scenario = SCENARIO.format(handler=HANDLERS["makes cycles"][0])
    assert run(scenario, set={"heap.collector": collector}).metrics["heap.leaked_cells"] == n_lost


@pytest.mark.once
def test_oom_finds_a_leak_in_a_server(cli):
    Path("s.yaml").write_text(SCENARIO.format(handler="call: careless"))
    done = cli("oom", "s.yaml", "--json")
    assert done.returncode == 1
    assert "its last reference was lost at line 26" in done.stdout
