"""A collector plug-in that returns the wrong thing is told so at its line."""

import textwrap
from pathlib import Path

import pytest

PLUGIN = """\
from emu.gc.spaces import BumpSpace
from emu.gc.tracing import TracingCollector
class Sound(TracingCollector):
    def place(self, task, obj):
        if not self.spaces:
            self.spaces.append(BumpSpace(self.gc_heap, 4096))
        obj.address = self.spaces[0].take(task.backlog, 0, obj)
        return obj.address
    def trace(self, full):
        yield
class Bad(Sound):
"""
SCENARIO = """\
classes: {Node: {}}
processes: {app: {threads: {main: {steps: [{new: Node}, gc.collect, gc.start]}}}}
"""


def run_with(cli, body):
    Path("bad.py").write_text(PLUGIN + textwrap.indent(body, "    "))
    Path("s.yaml").write_text(SCENARIO)
    return cli("run", "s.yaml", "--plugin", "bad.py", "-s", "heap.collector=bad")


def test_a_sound_one_runs(cli):
    assert run_with(cli, "pass").returncode == 0


@pytest.mark.parametrize(
    ("method", "result", "problem"),
    [
        ("place", None, "returned None, not True or False"),
        ("place", True, "returned True with obj.address 0"),
        ("trace", None, "returned None, not an activity"),
        ("collect", 3, "returned 3, not an activity"),
        ("open_cycle", None, "returned None, not an activity"),
        ("background", 3, "returned 3, not an activity or None"),
        ("extent", "x", "returned 'x', not a number of bytes"),
        ("totals", 3, "returned 3, not a dict"),
        ("close", 3, "returned 3, not None"),
        ("objection", 3, "returned 3, not None or (option, reason)"),
        ("__init__", None, "must call super().__init__"),
    ],
)
def test_a_wrong_result_is_blamed(cli, method, result, problem):
    done = run_with(cli, f"def {method}(*_, **options):\n return {result!r}")
    assert done.returncode == 2
    assert f"bad.py:12:1: `{method}` of Bad {problem}" in done.stderr


def test_a_missing_method_is_not_blamed_on_another_plugin_that_has_it(cli):
    head = "from emu.vm.{0} import {1}\nclass {2}({1}):\n "
    fine = "def victim(self, set_index): return set_index * self.n_ways"
    Path("fine.py").write_text(head.format("tlb_policy", "TlbPolicy", "Fine") + fine)
    Path("bad.py").write_text(head.format("policy", "Policy", "Bad") + "pass")
    Path("t").write_text("1 2 3")
    settings = "-s mmu.tlb.policy=fine -s paging.policy=bad -s paging.frames=2"
    done = cli(*f"replay t --plugin fine.py --plugin bad.py {settings}".split())
    assert "bad.py:1:1: `victim` of Bad is not implemented" in done.stderr
