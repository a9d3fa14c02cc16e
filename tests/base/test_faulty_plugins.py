"""A mistake in a plug-in of any family is reported at its line, and never as a traceback."""

import json
import textwrap
from pathlib import Path

import pytest
from support import publish_policy, refusal

import emu

PAGES = """\
processes: {app: {layout: flat, threads: {main: {steps: [{replay: {pages: [1, 1, 2, 3]}}]}}}}
"""
OBJECTS = """\
classes: {Node: {}}
processes: {app: {threads: {main: {steps: [{new: Node}, gc.collect]}}}}
"""
# By family: the base class, and a command that uses the plug-in.
FAMILIES = {
    "page": ("emu.vm.policy.Policy", "run pages.yaml -s paging.policy=bad -s paging.frames=1"),
    "tlb": (
        "emu.vm.tlb_policy.TlbPolicy",
        "run pages.yaml -s mmu.tlb.policy=bad -s mmu.tlb.entries=2",
    ),
    "collector": ("emu.gc.collector.Collector", "run objects.yaml -s heap.collector=bad"),
    "model": ("emu.kernel.model.MemoryModel", "run objects.yaml -s kernel.memory_model=bad"),
    "format": ("emu.traces.reader.Reader", "replay t --format bad"),
    "detected": ("emu.traces.reader.Reader", "replay t"),
}


@pytest.mark.parametrize(
    ("family", "body", "message"),
    [
        ("page", "def victim(self):\n return 99", "3:1: `victim` of Bad gave 99"),
        ("page", "def victim(self):\n pass", "3:1: `victim` of Bad gave None"),
        ("page", "def victim(self):\n 1 // 0", "4:1: `victim` of Bad raised ZeroDivision"),
        ("page", "def insert(self, frame):\n self.x", "4:1: `insert` of Bad raised Attribute"),
        ("page", "def touch(self):\n pass", "3:1: `touch` of Bad raised TypeError"),
        ("page", "def __init__(self, residents):\n pass", "3:1: `__init__` of Bad must call"),
        ("page", "def victim(self):\n raise SystemExit", "4:1: `victim` of Bad raised SystemExit"),
        ("page", "raise SystemExit", "3:1: the plug-in failed to load: SystemExit"),
        ("page", "pass", "1:1: `victim` of Bad is not implemented"),
        ("page", "options = {'depth': 4}", "1:1: `options` of Bad must be like"),
        ("tlb", "def victim(self, s):\n return 2", "3:1: `victim` of Bad gave 2; return a slot"),
        ("tlb", "def victim(self, s):\n pass", "3:1: `victim` of Bad gave None"),
        ("tlb", "def hit(self, s, slot):\n {}[s]", "4:1: `hit` of Bad raised KeyError"),
        ("tlb", "def __init__(self):\n pass", "3:1: `__init__` of Bad raised TypeError"),
        ("tlb", "def __init__(self, *_):\n pass", "3:1: `__init__` of Bad must call"),
        ("tlb", "pass", "1:1: `victim` of Bad is not implemented"),
        ("collector", "def place(self, task, obj):\n 1 // 0", "4:1: `place` of Bad raised Zero"),
        ("collector", "def place(self):\n pass", "3:1: `place` of Bad raised TypeError"),
        ("collector", "pass", "1:1: `place` of Bad is not implemented"),
        ("model", "pass", "1:1: `data` of Bad is missing"),
        ("format", "def read(self, batch):\n int('x')", "4:1: `read` of Bad raised ValueError"),
        ("format", "pass", "1:1: `read` of Bad is not implemented"),
        ("detected", "def recognises(sample):\n sample.x", "4:1: `recognises` of Bad raised"),
    ],
)
def test_a_mistake_is_reported_at_its_line(cli, family, body, message):
    base, command = FAMILIES[family]
    head = f"import {base.rpartition('.')[0]}\nclass Bad({base}):\n"
    Path("bad.py").write_text(head + textwrap.indent(body, "    "))
    Path("pages.yaml").write_text(PAGES)
    Path("objects.yaml").write_text(OBJECTS)
    Path("t").write_text("1, 1, 2, 3")
    done = cli(*command.split(), "--plugin", "bad.py")
    assert done.returncode == 2
    assert f"bad.py:{message}" in done.stderr


def test_a_sound_tlb_policy_is_obeyed():
    Path("first.py").write_text(
        "from emu.vm.tlb_policy import TlbPolicy\n"
        "class First(TlbPolicy):\n"
        "    def victim(self, set_index):\n"
        "        return set_index * self.n_ways\n"
    )
    Path("t").write_text("1 2 3 4 2")  # 3 and 4 take the first way in turn, so 2 stays
    tlb = {"mmu.tlb.entries": 2, "mmu.tlb.ways": 2, "mmu.tlb.policy": "first"}
    assert emu.replay("t", set=tlb, format="pages", plugins="first.py").metrics["tlb.misses"] == 4


def test_what_a_plugin_prints_stays_out_of_the_json(cli):
    Path("noisy.py").write_text("print('loaded', 1)")
    Path("pages.yaml").write_text(PAGES)
    done = cli("run", "pages.yaml", "--plugin", "noisy.py", "--json")
    assert (json.loads(done.stdout)["ok"], done.stderr) == (True, "loaded 1\n")


def test_a_bug_elsewhere_is_not_blamed_on_a_plugin(cli, monkeypatch):
    Path("fine.py").write_text("from emu.vm.policy import Policy\nclass Fine(Policy): pass")
    Path("pages.yaml").write_text(PAGES)
    monkeypatch.setattr("emu.runs.machine.foresee", lambda *_: 1 // 0)
    done = cli("run", "pages.yaml", "--plugin", "fine.py", "-s", "paging.policy=fine")
    assert done.returncode == 70


@pytest.mark.parametrize(
    ("target", "message"),
    [("no_such_module:Lru", "failed to load: ModuleNotFoundError"), ("os:sep", "name a subclass")],
)
def test_a_broken_entry_point(monkeypatch, target, message):
    publish_policy(monkeypatch, f"broken = {target}")
    assert message in refusal(PAGES, set={"paging.policy": "broken"})
