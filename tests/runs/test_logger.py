"""A user's structlog processors get a run's events."""

import pytest
import structlog
from structlog.testing import LogCapture
from support import one_thread

import emu

SCENARIO = one_thread([{"write": "0x1000"}, {"print": "hello"}], "flat")


@pytest.fixture
def capture():
    capture = LogCapture()
    capture.logger = structlog.wrap_logger(None, [capture], course="os")
    return capture


@pytest.mark.parametrize("out", [None, "run"])
def test_they_get_every_event_with_what_was_bound(capture, out):
    result = emu.run(SCENARIO, logger=capture.logger, out=out)
    assert capture.entries == [e | {"course": "os", "log_level": "info"} for e in result.events()]
    assert result.summary == emu.run(SCENARIO).summary


def test_several_runs_are_told_apart(capture):
    options = {"logger": capture.logger, "log": "print"}
    emu.compare(SCENARIO, config=["arm926", "arm1176"], **options)
    assert [(each["run"], each["text"]) for each in capture.entries] == [(0, "hello"), (1, "hello")]
    emu.sweep(SCENARIO, {"mmu.asids": [0, 4]}, **options)
    assert [each["cell"]["set"]["mmu.asids"] for each in capture.entries[2:]] == [0, 4]
