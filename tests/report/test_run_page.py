"""The data in a run's page."""

import json
import re
from pathlib import Path

import pytest
from support import one_thread

from emu.report.panels.timeline import Pauses

pytestmark = pytest.mark.once


@pytest.fixture
def data_of(cli):
    def read(folder, *options):
        done = cli("report", folder, "-o", "page.html", *options)
        assert done.returncode == 0, done.stderr
        text = Path("page.html").read_text("utf-8")
        assert len(text.encode()) < 10_000_000
        data, events = map(json.loads, re.findall(r'application/json">(.*?)</script>', text))
        return data | {"events": events, "text": text, "stderr": done.stderr}

    return read


def test_charts_count_every_event_beyond_the_cap(stored, data_of):
    touch = {"touch": {"span": "6000 * 4K", "count": 13_000}}
    metrics = stored(one_thread([touch], "flat"), "run", "-c", "replay")["metrics"]
    data = data_of("run")
    (heat,) = data["heat"]
    for kind, total in (("access", 13_000), ("tlb.miss", 13_000), ("page.fault", 6000)):
        assert sum(data["counts"][kind]) == total == data["events"]["totals"][kind]
        assert list(map(sum, zip(*heat["counts"][kind], strict=True))) == data["counts"][kind]
    assert (heat["rows"][0][0], heat["rows"][-1][1]) == ("0x0", hex(6000 * 4096 - 1))
    listed = [row for row in data["events"]["rows"] if row[2] == "access"]
    assert len(listed) < 13_000
    assert listed[-1][1] > 0.99 * metrics["cycles.total"]


def test_counting_accesses_without_their_events_changes_nothing(stored, data_of, monkeypatch):
    monkeypatch.setattr("emu.report.run_page._FEW_ACCESSES", 10**9)
    touch = {"touch": {"span": "1MiB", "count": 13_000, "pattern": "zipf", "writes": 0.5}}
    scenario = one_thread([touch, {"read": 2**32 - 1}], "flat")
    # An expectation on events has every record built, whatever the filter takes.
    for name, expect in (("plain", {}), ("watched", {"events": [{"event": "access", "size": 9}]})):
        stored(scenario | {"expect": expect}, name, "--log", "all")
    before = [data_of(name) for name in ("plain", "watched")]
    monkeypatch.setattr("emu.report.run_page._FEW_ACCESSES", 0)
    for name, expected in zip(("plain", "watched"), before, strict=True):
        Path(name, "events.jsonl").write_text("damaged\n")  # so the events must come from a rerun
        assert data_of(name) == expected


@pytest.mark.parametrize("most_slices", [20_000, 50])
def test_the_timeline_gives_each_thread_its_cycles(cli, data_of, monkeypatch, most_slices):
    monkeypatch.setattr("emu.report.panels.timeline._MOST_SLICES", most_slices)
    done = cli("run", "tour", "-p", "shots=1", "--json")
    threads = json.loads(done.stdout)["threads"]
    timeline = data_of("latest")["timeline"]
    ran = {lane["name"]: sum(each[2] for each in lane["slices"]) for lane in timeline["lanes"]}
    for name, thread in threads.items():
        spent = sum(n for key, n in thread["metrics"].items() if key.startswith("cycles."))
        assert ran.get(name, 0) == spent, name
    assert timeline["merged"] == (most_slices == 50)


def test_the_timeline_covers_every_core(cli, data_of):
    cli("run", "tour", "-p", "shots=1", "-s", "cpu.cores=3")
    data = data_of("latest")
    slices = [each for lane in data["timeline"]["lanes"] for each in lane["slices"]]
    assert sum(each[2] for each in slices) == 3 * data["total"]


def test_a_large_heap_is_drawn_in_blocks(stored, data_of):
    steps = [{"repeat": {"times": 6500, "do": [{"alloc": 28}]}}]
    stored(one_thread(steps), "run", "-s", "heap.track_accesses=false", "--log", "off")
    (heap,) = data_of("run")["heaps"]
    assert heap["frames"][-1][2:] == [6500 * 28, 6500]
    for (_, _, _, n_cells), picture in zip(heap["frames"], heap["raster"], strict=True):
        assert picture.count("9") * heap["bucket"] == pytest.approx(
            32 * n_cells, abs=2 * heap["bucket"]
        )


def test_the_frames_of_a_busy_heap_show_the_cells_that_were_live(stored, data_of):
    turn = [{"alloc": {"size": "i % 90 + 1", "as": "b"}}, {"free": "a"}, {"let": {"a": "b"}}]
    steps = [{"alloc": {"size": 8, "as": "a"}}, {"repeat": {"times": 1200, "as": "i", "do": turn}}]
    stored(one_thread(steps), "run", "-s", "heap.track_accesses=false")
    (heap,) = data_of("run")["heaps"]
    assert len(heap["frames"]) < 1200
    for call, _, payload, n_cells in heap["frames"]:
        live = [cell[2] for cell in heap["cells"] if cell[4] <= call < cell[5]]
        assert (len(live), sum(live)) == (n_cells, payload) == (2 - call % 2, payload)


def test_of_very_many_pauses_the_longest_are_kept():
    panel = Pauses()
    for i in range(20_000):
        cycles = 10**6 if i in (7, 12_345, 19_999) else i % 13
        panel.take("gc.pause", {"start": i, "cycles": cycles, "kind": "full", "heap": "h"})
    assert len(panel.pauses) <= 4000
    assert [start for start, cycles, *_ in panel.pauses if cycles == 10**6] == [7, 12_345, 19_999]


def test_a_page_of_much_long_text_stays_small(stored, data_of):
    steps = [{"repeat": {"times": 6000, "do": [{"print": "<" * 2000}]}}]
    stored(one_thread(steps), "run")
    assert data_of("run")["events"]["totals"]["print"] == 6000


def test_an_access_that_waits_is_counted_in_the_same_bin_as_its_miss(cli, data_of):
    Path("t.pages").write_text("1, 2, 3, " * 20)
    cli("replay", "t.pages", "-s", "paging.frames=2", "-s", "paging.policy=fifo")
    counts = data_of("latest")["counts"]
    assert sum(counts["access"]) == 60
    assert counts["access"] == counts["tlb.miss"]


def test_a_run_whose_trace_has_gone_is_drawn_from_its_stored_events(cli, data_of):
    Path("t.pages").write_text("1, 2, " * 5500)
    cli("replay", "t.pages")
    Path("t.pages").unlink()
    data = data_of("latest", "--stored")
    assert sum(data["counts"]["access"]) == 10_000
    assert "only the stored events" in data["text"]


def test_a_report_never_replaces_a_stored_result(cli):
    cli("run", "tour", "-p", "shots=1", "-o", "run")
    before = Path("run/summary.json").read_bytes()
    for out in ("run/summary.json", "run"):
        assert cli("report", "run", "-o", out).returncode == 2
    assert Path("run/summary.json").read_bytes() == before


@pytest.mark.parametrize("collector", ["copying", "mark_compact"])
def test_a_collected_heap_keeps_no_ghosts_and_shows_its_pauses(stored, data_of, collector):
    garbage = {"repeat": {"times": 5, "do": [{"new": "Node"}]}}
    steps = [garbage, {"new": {"class": "Node", "as": "kept"}}, "gc.collect", {"print": "{kept}"}]
    scenario = one_thread(steps) | {"classes": {"Node": {"size": 24}}}
    metrics = stored(scenario, "run", "-s", f"heap.collector={collector}")["metrics"]
    data = data_of("run")
    (heap,) = data["heaps"]
    assert heap["frames"][-1][2:] == [24, 1]
    assert len(heap["cells"]) == 7  # the survivor is there twice, before and after its move
    assert sum(pause[1] for pause in data["pauses"]) == metrics["gc.pause_total"] > 0
