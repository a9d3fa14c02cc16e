"""Run each case of every bundled scenario, and of every scenario under tests/scenarios."""

from pathlib import Path

import pytest
from support import Run

from emu.base.bundled import bundled
from emu.runs.plan import each_case, prepare
from emu.runs.request import Request, scenario_workload

FILES = [*bundled("scenario").values(), *sorted(Path(__file__).parent.glob("scenarios/**/*.yaml"))]
CASES = [case for path in FILES for case in each_case(Request(scenario_workload(path)))]


@pytest.mark.parametrize("request_", CASES, ids=lambda r: f"{r.workload.name}:{r.case or ''}")
def test_scenario_meets_its_expectations(request_):
    result = Run(prepare(request_)).assert_ok()
    assert result.summary["expectations"], "a scenario that expects nothing tests nothing"
