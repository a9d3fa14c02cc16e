import shutil
from pathlib import Path

import pytest
from support import one_thread

import emu
from emu.base.errors import Enough
from emu.runs.api import load
from emu.runs.history import CannotRerun

HIGH = 0xFFFF_FFFF_FF60_0000
PAGES = one_thread([{"replay": {"pages": [1, 2, 1, 3, 2]}}], "flat")
LRU = {"paging.policy": "lru", "paging.frames": 2}


def test_a_run_needs_no_folder():
    result = emu.run(PAGES, set=LRU)
    assert result.ok
    assert result.metrics["paging.faults"] == 4
    assert [event["page"] for event in result.events("page.evict")] == ["0x2", "0x1"]
    assert (result.folder, list(Path().iterdir())) == (None, [])


def test_bad_input_is_an_input_error():
    with pytest.raises(emu.InputError, match="did you mean 'tour'"):
        emu.run("tuor")


def test_a_stored_run_gives_what_a_live_one_does():
    live, kept = emu.run(PAGES, set=LRU, seed=3), emu.run(PAGES, set=LRU, seed=3, out="run")
    shutil.move("run", "moved")
    loaded = load("moved")
    assert loaded.summary == kept.summary == live.summary
    assert loaded.config == live.config
    assert list(loaded.events()) == list(live.events())


def test_a_sink_may_have_had_enough():
    seen = []

    def sink(event):
        seen.append(event["address"])
        if len(seen) == 2:
            raise Enough

    emu.run(PAGES).visit("access", sink)
    assert seen == ["0x1000", "0x2000"]


@pytest.mark.parametrize("out", [None, "run"])
def test_no_event_of_another_run_is_ever_given(out):
    Path("t.lackey").write_text(" L 1000,4\n L 1004,4\n")
    result = emu.replay("t.lackey", out=out, log="off")
    Path("t.lackey").write_text(" L 1000,4\n L 2004,4\n")
    seen = []
    with pytest.raises(CannotRerun):
        result.visit("access", seen.append)
    assert seen == []


def test_cases_are_results_by_name():
    scenario = PAGES | {"cases": [{"name": "small", "set": LRU}, {"name": "large"}]}
    results = emu.run(scenario)
    assert [results[name].metrics["paging.faults"] for name in ("small", "large")] == [4, 3]
    frame = results.metrics_frame().filter(metric="paging.faults")
    assert frame.select("small", "large", "unit").row(0) == (4, 3, "count")


def test_frames_keep_addresses_whole():
    Path("t.lackey").write_text(f" L {HIGH + 1:x},4\n L {HIGH + 9:x},4\n")
    result = emu.replay("t.lackey", set={"mmu.address_bits": 64, "mmu.table_bits": "none"})
    frame = result.events_frame()
    assert frame["seq"].to_list() == list(range(1, result.summary["log"]["events"] + 1))
    accesses = frame.filter(event="access")
    assert accesses["address"].to_list() == [HIGH + 1, HIGH + 9]
    assert accesses["parts.walk"].to_list() == [result.metrics["cycles.walk"], 0]
    assert result.events_frame("heap.alloc").is_empty()
    assert result.threads_frame()["accesses"].sum() == 2


def test_compare_takes_configs_or_results():
    configs = [{"paging": {"policy": name, "frames": 2}} for name in ("lru", "fifo")]
    by_config = emu.compare(PAGES, config=configs)
    by_result = emu.compare(*(emu.run(PAGES, config) for config in configs))
    for comparison in (by_config, by_result):
        assert comparison.config == {"paging.policy": ["lru", "fifo"]}
        assert comparison.metrics["paging.faults"] == [4, 3]
        assert comparison.deltas("paging.faults") == [0, -1]
        assert comparison.metrics_frame().columns[1:3] == comparison.runs
