"""Run each case of every bundled scenario, and of every scenario under tests/scenarios."""

from pathlib import Path

import pytest
from support import Run

from emu.base.bundled import bundled
from emu.runs.plan import each_case, prepare
from emu.runs.request import Request, scenario_workload

FILES = [*bundled("scenario").values(), *sorted(Path(__file__).parent.glob("scenarios/**/*.yaml"))]
CASES = [case for path in FILES for case in each_case(Request(scenario_workload(path)))]
LONG = {"binary_trees", "gcbench", "huge_pages", "parallel_marking", "pauses_by_mode", "quicksort"}


def as_param(request):
    name = request.workload.name
    marks = [pytest.mark.once] * (name in LONG)
    return pytest.param(request, marks=marks, id=f"{name}:{request.case or ''}")


@pytest.mark.parametrize("request_", [as_param(case) for case in CASES])
def test_scenario_meets_its_expectations(request_):
    result = Run(prepare(request_)).assert_ok()
    assert result.summary["expectations"], "a scenario that expects nothing tests nothing"
