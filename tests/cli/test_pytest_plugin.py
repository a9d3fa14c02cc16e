from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import run_pytest

CASES = """\
params: {n: 1, wanted: 1}
expect: {output: ["{wanted}"]}
cases: [{name: right}, {name: wrong, params: {n: 2}}]
"""
# What was imported shows whether the plug-in stayed light.
REPORT = """\
import sys
def pytest_unconfigure():
    print("loaded:", sorted(m for m in sys.modules if m.startswith(("emu.", "yaml", "click"))))
"""


def pytest_here(*arguments):
    """Gives what it printed, and each test's failure or None."""
    printed = run_pytest("--junitxml=r.xml", *arguments)
    tests = ElementTree.parse("r.xml").iter("testcase")
    return printed, {test.get("name"): test.findtext("failure") for test in tests}


@pytest.mark.once
def test_each_case_and_seed_is_a_test(cli, scenario):
    cli("run", scenario('print: "{n}"', name="lab.yaml", rest=CASES))  # its copies are no tests
    Path("broken.emu.yaml").write_text("processes: [")
    _, failures = pytest_here("--emu-seeds=2")
    assert len(failures) == 6
    assert failures["right[seed=0]"] is failures["right[seed=1]"] is None
    assert "expectation failed at line 8" in failures["wrong[seed=1]"]
    assert "broken.emu.yaml:" in failures["broken.emu[seed=0]"]
    _, failures = pytest_here("lab.yaml", "--emu-param", "wanted=2")
    assert [name for name, failure in failures.items() if failure] == ["right"]


def test_other_yaml_is_left_alone_and_loads_nothing(scenario):
    Path("conftest.py").write_text(REPORT)
    Path("test_compose.yaml").write_text("processes:\n  web: {command: serve}\nexpect: 200\n")
    scenario("compute: 1", name="expects_nothing.yaml")
    printed, failures = pytest_here()
    assert failures == {}
    assert "loaded: ['emu.pytest_plugin']" in printed
