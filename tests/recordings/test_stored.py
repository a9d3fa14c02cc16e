"""A recording of each released format replays, with no valgrind and none of the program's files."""

import pytest
from support import DATA

import emu


def test_format_2():
    """The heap's totals are memcheck's, and the instructions cachegrind's, for the same build."""
    result = emu.replay(DATA / "recordings/format-2.rec")
    m, threads = result.metrics, result.summary["threads"]
    assert (m["heap.allocs"] + m["heap.reallocs"], m["heap.requested_bytes"]) == (3, 2_900_272)
    parent = result.summary["processes"]["app"]["metrics"]
    assert parent["instructions"] == pytest.approx(145_130, rel=0.02)
    assert {"app/main", "app/thread2", "app.1/main"} <= threads.keys()
    assert 400 <= threads["app/thread2"]["metrics"]["paging.faults"] < 420
