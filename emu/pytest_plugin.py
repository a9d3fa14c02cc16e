"""Collect scenario files as tests: one for each case and seed.

This loads in every pytest run of anyone who has emu installed, so it imports the rest of emu only
once it has found a scenario.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from emu.runs.request import Request

_LARGEST_UNASKED = 1 << 20  # bytes
# A file is taken unasked only if it has all of these.
_MARKS = (r"^processes\s*:", r"\bthreads\s*:", r"\bsteps\s*:", r"^(expect|cases)\s*:")
_REPORTED = ("cycles.total", "memory.peak_bytes")  # as properties, which --junitxml keeps
_REPEATED = {
    "config": ("NAME|FILE", "lay a config over each scenario's"),
    "set": ("KEY=VALUE", "set a config key"),
    "param": ("NAME=VALUE", "set a param, which each scenario must have"),
    "plugin": ("FILE.py", "load a plug-in"),
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("emu", "emu scenarios")
    for name, (metavar, meaning) in _REPEATED.items():
        group.addoption(f"--emu-{name}", action="append", default=[], metavar=metavar, help=meaning)
    group.addoption("--emu-seeds", type=int, metavar="N", help="run each with seeds 0 to N - 1")
    parser.addini("emu_scenarios", "globs of files that are scenarios", type="args")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "emu: a test that runs an emu scenario file")
    if config.option.emu_seeds is not None and config.option.emu_seeds < 1:
        raise pytest.UsageError("--emu-seeds must be 1 or more")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> "ScenarioFile | None":
    if file_path.suffix not in (".yaml", ".yml"):
        return None
    globs = ["*.emu.yaml", *parent.config.getini("emu_scenarios")]
    named = parent.session.isinitpath(file_path)
    if any(map(file_path.match, globs)) or _looks_like_a_scenario(file_path, named):
        return ScenarioFile.from_parent(parent, path=file_path)
    return None


def _looks_like_a_scenario(path: Path, named: bool) -> bool:
    """One that was named on the command line need not expect anything."""
    if not named and (
        path.with_name("run.json").exists() or path.stat().st_size > _LARGEST_UNASKED
    ):
        return False  # a run folder's copy is no test
    data = path.read_bytes()
    text = data.decode(json.detect_encoding(data), "replace")
    return all(re.search(mark, text, re.MULTILINE) for mark in _MARKS[: 3 if named else None])


class ScenarioFile(pytest.File):
    def collect(self) -> Iterator["ScenarioTest"]:
        from emu.base.errors import InputError
        from emu.runs.plan import each_case
        from emu.runs.request import Request, scenario_workload

        try:
            cases = [case.case for case in each_case(Request(scenario_workload(self.path)))]
        except InputError:
            cases = [None]  # it fails as a test, so that one bad file does not stop the others
        n_seeds = self.config.option.emu_seeds
        for case in cases:
            for seed in range(n_seeds or 1):
                name = (case or self.path.stem) + (f"[seed={seed}]" if n_seeds else "")
                yield ScenarioTest.from_parent(self, name=name, case=case, seed=seed)


class ScenarioTest(pytest.Item):
    def __init__(self, *, case: str | None, seed: int, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.case = case
        self.seed = seed
        self.add_marker("emu")

    def runtest(self) -> None:
        from emu.base.errors import InputError
        from emu.cli.summary_view import trouble
        from emu.runs.plan import prepare
        from emu.runs.result import run_plans

        try:
            (result,) = run_plans([prepare(self._scenario_request())], None, "off", store=False)
        except InputError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        self.user_properties += [(key, result.metrics[key]) for key in _REPORTED]
        if not result.ok:
            pytest.fail("\n".join(line.plain for line in trouble(result)), pytrace=False)

    def _scenario_request(self) -> "Request":
        from emu.cli import options
        from emu.runs.request import scenario_workload

        given, workload = self.config.option, scenario_workload(self.path)
        plugins = list(map(Path, given.emu_plugin))
        return options.request(
            workload,
            given.emu_config,
            given.emu_set,
            given.emu_param,
            self.seed,
            plugins,
            self.case,
        )

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.path.name}: {self.name}"
