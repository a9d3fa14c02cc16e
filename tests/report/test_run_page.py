"""The data in a run's page."""

import json
import re
from collections import Counter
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
        (data,) = map(json.loads, re.findall(r'application/json">(.*?)</script>', text))
        return data | {"text": text, "stderr": done.stderr}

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


def test_a_sample_keeps_its_causes_and_is_not_in_step_with_a_loop(cli, data_of, monkeypatch):
    """Every access faults, so a sample of every 2nd, 4th or 8th would have none of some pages."""
    monkeypatch.setattr("emu.report.run_page._MOST_EVENT_BYTES", 300_000)
    Path("t.pages").write_text("0 1 2 3 4 5 6 7 " * 500)
    cli("replay", "t.pages", "-s", "paging.frames=4", "-s", "paging.policy=fifo")
    rows = {row[0]: row for row in data_of("latest")["events"]["rows"]}
    faults = [row for row in rows.values() if row[2] == "page.fault"]
    by_page = Counter(re.search(r"page=(\w+)", row[6])[1] for row in faults)
    assert len(faults) < 2000
    assert len(by_page) == 8
    assert min(by_page.values()) > len(faults) / 16
    accesses = [row for row in rows.values() if row[2] == "access" and row[0] > 100]
    assert len(accesses) > 50
    for access in accesses:
        fault = rows[access[5]]
        assert (fault[2], rows[fault[5]][2]) == ("page.fault", "page.evict")


def test_a_cause_from_long_before_is_fetched(stored, data_of):
    """Each page's eviction is some 30,000 events before its second fault."""
    touch = {"touch": {"span": "7000 * 4K", "count": 14_000}}
    stored(one_thread([touch], "flat"), "run", "-c", "replay", "-s", "paging.frames=4")
    rows = {row[0]: row for row in data_of("run")["events"]["rows"]}
    caused = {row[5] for row in rows.values()}
    again = [r for r in rows.values() if r[2] == "page.fault" and r[5] and r[0] not in caused]
    assert len(again) > 100
    for fault in again:
        evict = rows[fault[5]]
        assert fault[0] - evict[0] > 20_000
        assert re.search(r"page=\w+", fault[6])[0] in evict[6].split()


def test_the_busiest_of_very_many_pages_are_ranked(cli, data_of):
    pages = [*range(5000), *[4321] * 7, *[17] * 3]
    Path("t.pages").write_text("\n".join(map(str, pages)))
    cli("replay", "t.pages", "--format", "pages")
    ranking = data_of("latest")["pages"]
    assert ranking["total"] == 5000 > len(ranking["rows"])
    assert [row[1:3] for row in ranking["rows"][:2]] == [[hex(4321), 8], [hex(17), 4]]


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
    assert heap["moments"][-1][2:] == [6500 * 28, 6500]
    for (_, _, _, n_cells), picture in zip(heap["moments"], heap["rasters"], strict=True):
        assert picture.count("9") * heap["block"] == pytest.approx(
            32 * n_cells, abs=2 * heap["block"]
        )


def test_the_moments_of_a_busy_heap_show_the_cells_that_were_live(stored, data_of):
    turn = [{"alloc": {"size": "i % 90 + 1", "as": "b"}}, {"free": "a"}, {"let": {"a": "b"}}]
    steps = [{"alloc": {"size": 8, "as": "a"}}, {"repeat": {"times": 1200, "as": "i", "do": turn}}]
    stored(one_thread(steps), "run", "-s", "heap.track_accesses=false")
    (heap,) = data_of("run")["heaps"]
    assert len(heap["moments"]) < 1200
    for change, _, payload, n_cells in heap["moments"]:
        live = [cell[2] for cell in heap["cells"] if cell[4] <= change < cell[5]]
        assert (len(live), sum(live)) == (n_cells, payload) == (2 - change % 2, payload)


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
    assert heap["moments"][-1][2:] == [24, 1]
    assert len(heap["cells"]) == 7  # the survivor is there twice, before and after its move
    assert sum(pause[1] for pause in data["pauses"]) == metrics["gc.pause_total"] > 0


@pytest.mark.parametrize(
    ("name", "kind"), [("lost_object", "lost_object"), ("leaked_cycle", "leak")]
)
def test_a_finding_is_marked_where_its_cell_is(cli, data_of, name, kind):
    cli("run", name, "-o", "runs")
    summaries = {path.parent: json.loads(path.read_text()) for path in Path().rglob("summary.json")}
    folder, finding = next(
        (folder, each)
        for folder, summary in sorted(summaries.items())
        for each in summary["findings"]
        if each["kind"] == kind
    )
    heap = data_of(folder)["heaps"][0]
    ((offset, length),) = next(m["extents"] for m in heap["marks"] if m["seq"] == finding["seq"])
    row, column = divmod(offset, heap["row_bytes"])
    start, address = int(heap["rows"][row], 16) + column, int(finding["address"], 16)
    assert start <= address < address + finding["size"] <= start + length < start + 200


def test_copied_and_huge_pages_have_their_figures_only_in_runs_that_have_them(cli, data_of):
    def figures(scenario, case):
        assert cli("run", scenario, "--case", case, "-o", case).returncode == 0
        tile = r'class="tile"><span>(.*?)</span><strong>(.*?)</strong>'
        return dict(re.findall(tile, data_of(case)["text"]))

    copied = figures("copy_on_write", "it writes 16 pages")
    assert copied["Copy-on-write faults"] == "16"
    assert "Huge pages" not in copied
    huge = figures("huge_pages", "sparse, huge pages")
    assert huge["Huge pages"] == "8"  # 16 MiB, in pages of 2 MiB
    assert "Copy-on-write faults" not in huge
