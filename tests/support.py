"""Helpers for tests. Every run that goes through here is checked against the invariants."""

import os
import re
import subprocess
import sys
import textwrap
from collections import Counter
from pathlib import Path

import pytest
import yaml
from vm_audit import audit

import emu
from emu.base import catalog
from emu.base.clock import PARTS
from emu.base.errors import InputError
from emu.base.events import Subscription
from emu.runs import api
from emu.runs.machine import Machine
from emu.runs.plan import prepare
from emu.runs.request import Request, Workload

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests/data"
PUBLIC = ROOT.parent / "shared/data/public"


class Run:
    """A finished run, with its full log."""

    def __init__(self, plan, runs_ahead=True):
        self.events = []
        machine = Machine(plan, [Subscription(self.events.append, ["*"])])
        machine.kernel.simulation.runs_ahead = runs_ahead
        self.plan = plan
        self.kernel = machine.kernel
        self.summary = machine.run()
        self.metrics = self.summary["metrics"]
        self.output = self.summary["output"]
        self.findings = self.summary["findings"]
        self.ok = self.summary["ok"]
        self._check_invariants()

    def of(self, kind):
        return [event for event in self.events if event["event"] == kind]

    def exit(self, thread="app/main"):
        return tuple(self.summary["threads"][thread]["exit"].values())

    def assert_ok(self):
        failed = [each for each in self.summary["expectations"] if not each["ok"]]
        assert self.ok, (failed, self.summary["problems"])
        return self

    def assert_all_is_given_back(self):
        vm, heap = self.kernel.vm, self.kernel.objects.heap
        assert self.summary["end"] == "completed", self.summary["why"]
        assert (vm.frames.n_free, vm.usage.bytes, heap.n_cells) == (vm.frames.total, 0, 0)

    def _check_invariants(self):
        metrics, cores = self.metrics, self.plan.config.cpu.cores
        assert sum(metrics[f"cycles.{part}"] for part in PARTS) == metrics["cycles.total"] * cores
        assert metrics.keys() == catalog.metrics().keys()
        counts = Counter(event["event"] for event in self.events)
        assert counts.keys() <= catalog.events().keys()
        for name, metric in catalog.metrics().items():
            if metric.counts:
                assert metrics[name] == counts[metric.counts], name
        assert [event["seq"] for event in self.events] == list(range(1, len(self.events) + 1))
        assert all(event.get("cause", 0) < event["seq"] for event in self.events)
        if cores == 1:
            cycles = [event["cycle"] for event in self.events]
            assert cycles == sorted(cycles)
        for access in self.of("access"):
            assert sum(access["parts"].values()) == access["cycles"]
            assert min(access["parts"].values(), default=0) >= 0
        audit(self.kernel.vm)
        assert Machine(self.plan).run() == self.summary, "logging changed the result"


def plan_of(scenario, config=(), set=None, params=None, seed=0, plugins=(), case=None):
    """`scenario` is YAML text or a dict."""
    if isinstance(scenario, str):
        workload = Workload("test", "test.yaml", textwrap.dedent(scenario).encode(), Path())
    else:
        workload = api.workload(scenario)
    layers = api.layers(config)
    return prepare(Request(workload, layers, set or {}, params or {}, seed, tuple(plugins), case))


def run(scenario, **options):
    return Run(plan_of(scenario, **options))


def one_thread(steps, layout="symbian", thread=None, **process):
    """The scenario in which app/main takes these steps."""
    main = {**(thread or {}), "steps": list(steps)}
    return {"processes": {"app": {"layout": layout, **process, "threads": {"main": main}}}}


def one_thread_text(*steps):
    """The same as YAML. The first step is on line 6, and its text starts at column 13."""
    head = "processes:\n  app:\n    threads:\n      main:\n        steps:\n"
    return head + "".join(f"          - {step}\n" for step in steps)


def plain_yaml(text):
    """Every scalar stays text, as it does in emu."""
    return yaml.load(text, yaml.CBaseLoader)


def refusal(scenario, **options):
    """The message with which a scenario is refused."""
    with pytest.raises(InputError) as caught:
        plan_of(scenario, **options)
    return str(caught.value)


def blocks(page, language):
    """The code blocks of a page of the manual."""
    text = (ROOT / "docs" / page).read_text("utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def manual_plugin(name):
    """The example that the manual gives as NAME.py."""
    text = (ROOT / "docs/plugins.md").read_text("utf-8")
    return re.search(rf"This is `{name}\.py`.*?```python\n(.*?)```", text, re.DOTALL)[1]


def publish_policy(monkeypatch, entry_point):
    """Install, for this test, a package that has one entry point."""
    (info := Path("published-1.dist-info")).mkdir()
    (info / "METADATA").write_text("Name: published\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[emu.vm.policies]\n{entry_point}\n")
    monkeypatch.syspath_prepend(Path.cwd())


def environment(**more):
    """For a process that must import the same emu as this one."""
    return os.environ | {"PYTHONPATH": str(Path(emu.__file__).parents[1]), **more}


def run_pytest(*arguments):
    """In a process of its own, with emu's plug-in and no other. Gives what it printed."""
    command = [sys.executable, "-m", "pytest", "-p", "emu.pytest_plugin", *arguments]
    only_ours = environment(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    return subprocess.run(command, env=only_ours, capture_output=True, text=True).stdout
