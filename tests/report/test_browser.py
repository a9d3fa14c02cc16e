"""The pages in real Chromium, judged by what they display."""

import json
import struct
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest
from report.display import (
    chosen,
    column,
    cut_off,
    labels,
    number,
    numbers,
    plot,
    rows,
    saved,
    saved_table,
    shape,
    sort,
    tooltip,
)
from support import one_thread, one_thread_text

from emu.base.bundled import bundled

pytestmark = pytest.mark.once

MARKUP = "</script><img src=x onerror=alert(1)><!--{a|b}"
BELADY = "1 2 3 4 1 2 5 1 2 3 4 5"


def logged(folder, kind=None):
    events = map(json.loads, Path(folder, "events.jsonl").read_text().splitlines())
    return [event for event in events if kind in (None, event["event"])]


def seqs(events):
    return [str(event["seq"]) for event in events]


@pytest.fixture
def faulting(cli):
    """A run whose faults come in uneven bursts. Gives its cycles."""
    pages = [1 + i * i // 7 % (2 + i // 40 % 4) for i in range(1200)]
    Path("t.pages").write_text(" ".join(map(str, pages)))
    costs = ["paging.frames=3", "paging.policy=fifo", "paging.fault_cycles=1"]
    costs += ["paging.read_time=1", "paging.bandwidth=1000GiB"]
    options = [word for cost in costs for word in ("-s", cost)]
    done = cli("replay", "t.pages", *options, "-o", "run", "--json")
    return json.loads(done.stdout)["metrics"]["cycles.total"]


def wait_to_scroll(page, past):
    """Not by `wait_for_function`, whose polling needs the `eval` that the page forbids."""
    for _ in range(500):
        if page.evaluate("scrollY") > past:
            return
        page.wait_for_timeout(20)
    pytest.fail("the page did not scroll")


def test_the_page_of_a_run(cli, report):
    options = ["-s", "paging.policy=lru", "-s", "cpu.cores=2", "-p", "shots=1", "-c", "arm1176"]
    total = json.loads(cli("run", "tour", *options, "--json").stdout)["metrics"]["cycles.total"]
    page = report("latest")
    for text in (f"{total:,}", "config arm1176", "paging.policy lru", "params.shots 1"):
        assert text in page.inner_text("header")
    parts = [numbers(label)[0] for label in labels(page, "parts-chart") if label.endswith("%)")]
    assert f"2 × {total:,} = {sum(parts):,}" in page.inner_text("#cycles")
    assert page.locator(".chart").count() == page.locator(".chart:has(svg path)").count() == 10
    assert page.locator("#caches-chart svg").count() == 1

    page.get_by_label("Filter the events").fill("PRINT camera")
    (fields,) = column(page, "event-table", "fields")
    assert fields.endswith("text=the camera took 1 pictures")
    page.click("#event-table tbody button")
    assert "print:" in chosen(page, "source")[1]
    assert "KERN-EXEC 3" in page.inner_text("#findings")
    page.click("#findings button")
    assert "read: null" in chosen(page, "source")[1]
    assert set(column(page, "event-table", "thread")) == {"buggy/main"}


def test_a_tooltip_gives_the_bin_under_the_pointer_and_a_click_its_events(faulting, report):
    page, faults = report("run"), logged("run", "page.fault")
    at, width = plot(page, "faults-chart"), -(-faulting // 200)
    seen = set()
    for index in range(40, 200, 23):
        start, end = index * width, (index + 1) * width
        inside = [fault for fault in faults if start < fault["cycle"] <= end]
        seen.add(len(inside))
        for share in (0.25, 0.75):
            text = tooltip(page, at((index + share) * width / faulting))
            assert numbers(text)[:3] == [start, end, len(inside)]
    assert len(seen) > 1
    fault = faults[len(faults) // 2]
    index = (fault["cycle"] - 1) // width
    page.mouse.click(*at((index + 0.5) * width / faulting))
    inside = [each for each in faults if (each["cycle"] - 1) // width == index]
    assert column(page, "event-table", "seq") == seqs(inside)


def test_zooming_one_chart_zooms_all_and_filters_the_events(faulting, report):
    page = report("run")
    whole, at = labels(page, "misses-chart"), plot(page, "faults-chart")
    page.mouse.move(*at(0.5))
    page.mouse.down()
    page.mouse.move(*at(0.6), steps=2)
    page.mouse.up()
    start, end = numbers(page.inner_text("#zoom-range"))
    assert [start, end] == pytest.approx([0.5 * faulting, 0.6 * faulting], rel=0.01)
    assert labels(page, "misses-chart") != whole
    page.get_by_label("Kind").select_option(
        label=f"page.fault ({len(logged('run', 'page.fault'))})"
    )
    inside = [each for each in logged("run", "page.fault") if start < each["cycle"] <= end]
    assert column(page, "event-table", "seq") == seqs(inside) != []
    page.click("button:text-is('Whole run')")
    assert labels(page, "misses-chart") == whole

    page.mouse.move(*plot(page, "faults-chart")(0.5))
    top = page.evaluate("scrollY")
    page.mouse.wheel(0, 50)
    wait_to_scroll(page, top)
    assert page.locator("#zoom").is_hidden()
    page.keyboard.down("Control")
    page.mouse.wheel(0, -200)
    page.locator("#zoom").wait_for()


def test_events_are_found_by_time_scroll_both_ways_and_lead_to_causes(faulting, report):
    page, events = report("run"), logged("run")
    event = [each for each in events if each["event"] == "page.fault" and "cause" in each][60]
    page.get_by_label("Go to").fill(f"{event['cycle']:,}")
    page.keyboard.press("Enter")
    first = next(each for each in events if each["cycle"] >= event["cycle"])
    assert chosen(page, "event-table")[0] == str(first["seq"])
    for top, end, way in ((0, 0, -1), (10**6, -1, 1)):
        before = number(column(page, "event-table", "seq")[end])
        page.locator("#event-table .scroll").evaluate(f"box => box.scrollTop = {top}")
        page.locator("#event-table td:first-child").get_by_text(str(before + way * 50)).wait_for()

    page.get_by_label("Filter the events").fill("event=page.fault")
    page.locator(f"#event-table td button:text-is('{event['cause']}')").click()
    assert chosen(page, "event-table")[:3:2] == [str(event["cause"]), "page.evict"]
    page.click("#event-table .chosen td:nth-child(6) button")
    assert chosen(page, "event-table")[0] == str(events[event["cause"] - 1]["cause"])
    page.click("text=← Back")
    page.locator("#event-table .chosen:has-text('page.evict')").wait_for()
    page.go_back()
    page.locator("#event-table .chosen:has-text('page.fault')").wait_for()
    assert chosen(page, "event-table")[0] == str(event["seq"])
    assert set(column(page, "event-table", "event")) == {"page.fault"}
    assert len(saved_table(page, "event-table")) == len(logged("run", "page.fault"))


def test_pages_are_ranked_and_lead_to_their_events(faulting, report):
    page = report("run")
    for title, kind in (("faults", "page.fault"), ("misses", "tlb.miss"), ("accesses", "access")):
        sort(page, "page-table", title)
        counts = Counter(event["address"] for event in logged("run", kind))
        ranked = [(row["address"], number(row[title])) for row in rows(page, "page-table")]
        assert dict(ranked) == counts
        assert [n for _, n in ranked] == sorted(counts.values(), reverse=True)
    page.click("#page-table td:text-is('0x5000')")
    about = [event for event in logged("run") if event.get("address") == "0x5000"]
    assert [row["seq"] for row in saved_table(page, "event-table")] == seqs(about)


def test_a_chart_leads_to_a_cause_by_keyboard_alone(faulting, report):
    page, width = report("run"), -(-faulting // 200)
    fault = next(each for each in logged("run", "page.fault") if "cause" in each)
    index = (fault["cycle"] - 1) // width
    page.locator("#misses-chart button").last.focus()
    for key in ("Tab", "Home", *["ArrowRight"] * index):
        page.keyboard.press(key)
    assert numbers(tooltip(page))[:2] == [index * width, (index + 1) * width]
    page.keyboard.press("Enter")
    n_above = column(page, "event-table", "seq").index(str(fault["seq"]))
    for key in ("Home", *["ArrowDown"] * n_above, *["Tab"] * (1 + bool(fault["line"])), "Enter"):
        page.keyboard.press(key)
    assert chosen(page, "event-table")[0] == str(fault["cause"])
    page.locator("#timeline-chart .surface").press("+")
    start, end = numbers(page.inner_text("#zoom-range"))
    assert end - start == pytest.approx(faulting / 2, abs=1)


def test_the_heap_map_follows_its_slider_and_live_bytes_follow_time(stored, report):
    steps = [{"alloc": {"size": 1000, "as": "a"}}, {"compute": 10**6}, {"alloc": 3000}]
    stored(one_thread([*steps, {"free": "a"}, {"compute": 3 * 10**6}]), "run")
    page = report("run")
    at = plot(page, "payload-chart")
    shown = [tooltip(page, at(share)).split(": ")[1] for share in (0.1, 0.2, 0.3, 0.9)]
    assert shown == ["1000 B", "1000 B", "2.9 KiB", "2.9 KiB"]
    page.mouse.click(*at(0.1))
    assert "1000 B live in 1 cell" in page.inner_text("#heap-state")
    page.locator("#heap-time").press("ArrowRight")
    assert "3.9 KiB live in 2 cells" in page.inner_text("#heap-state")
    for fill, text in (("payload", "payload: 1,000 bytes"), ("hue-2", "payload: 3,000 bytes")):
        assert text in tooltip(
            page, shape(page, f"#heap-chart [clip-path] [fill*='{fill}']")(0.5, 0.4)
        )


def test_findings_are_marked_on_the_heap_map_and_lead_to_their_lines(cli, report):
    steps = ["alloc: {size: 20, as: a}", "alloc: {size: 40, as: b}", "free: a", "read: a + 8"]
    Path("s.yaml").write_text(one_thread_text(*steps, "alloc: {size: 100, as: c}", "free: c"))
    cli("run", "s.yaml", "-o", "run")
    page = report("run")
    assert page.inner_text("h1") == "s failed leaked 40 B in 1 cell"
    assert page.locator("#findings .bad").all_inner_texts() == ["1. use after free"]
    for text, step, kind in (
        ("allocated at line 6", steps[0], "heap.alloc"),
        ("freed at line 8", steps[2], "heap.free"),
        ("used at line 9", steps[3], "finding"),
    ):
        page.locator("#findings").get_by_text(text, exact=True).click()
        assert step in chosen(page, "source")[1]
        assert kind in column(page, "event-table", "event")
    for index, change, message in ((1, 5, "was never freed"), (0, 3, "used at line 9")):
        page.locator("#findings").get_by_text("on the heap map").nth(index).click()
        assert f"After change {change} of 5" in page.inner_text("#heap-state")
        assert str(index + 1) in labels(page, "heap-chart")
        assert message in tooltip(page, shape(page, "#heap-chart path[stroke*='bad']")(0.5))


def test_the_heap_map_opens_at_the_first_failure(stored, report):
    steps = [{"alloc": {"size": 500, "as": "a"}}, {"alloc": {"size": 8, "as": "b"}}, {"free": "a"}]
    steps += [{"alloc": {"size": "1GiB - 64", "status": "s"}}, {"free": "b"}]
    stored(one_thread(steps), "run")
    state = report("run").inner_text("#heap-state")
    assert "After change 3 of 4" in state
    assert "a request for 1,073,741,760 bytes failed" in state


def test_the_page_of_a_sweep(cli, report):
    Path("t.pages").write_text(BELADY)
    grid = ["--vary", "paging.policy=fifo,lru", "--vary", "paging.frames=4,0,10,3"]
    cli(
        "sweep",
        "t.pages",
        *grid,
        "--most",
        "paging.faults",
        "-m",
        "accesses",
        "-j1",
    )
    page = report("latest")
    assert "config replay" in page.inner_text("header")
    assert page.inner_text(".best").split()[:3] == ["Most", "paging.faults", "10"]
    faults = {("fifo", "3"): 9, ("fifo", "4"): 10, ("lru", "3"): 10, ("lru", "4"): 8}
    faults |= {("fifo", "10"): 5, ("lru", "10"): 5}
    shown = {(row["paging.policy"], row["paging.frames"]): row for row in rows(page, "point-table")}
    for point, n in faults.items():
        distance = "best" if n == 10 else f"{n / 10 - 1:+.1%}"
        row = shown[point]
        assert (row["paging.faults"], row["from best"], row["accesses"]) == (str(n), distance, "12")
    assert shown["lru", "0"]["from best"] == "failed"
    assert column(page, "failure-table", "paging.frames") == ["0", "0"]
    cells = ["10", "failed", "5", "9", "8", "failed", "5", "10"]
    assert " ".join(cells) in " ".join(labels(page, "grid-chart"))
    point = shape(page, "#grid-chart text:text-is('9')")(0.5)
    assert "paging.policy fifo, paging.frames 3\npaging.faults: 9" in tooltip(page, point)
    page.mouse.click(*point)
    assert chosen(page, "point-table")[:3] == ["fifo", "3", "9"]
    sort(page, "point-table", "paging.frames")
    assert column(page, "point-table", "paging.frames")[::2] == ["0", "3", "4", "10"]
    page.get_by_label("Filter the points").fill("lru faults>5")
    assert column(page, "point-table", "paging.frames") == ["3", "4"]


def test_a_large_table_is_saved_copied_and_printed_whole(cli, report):
    Path("t.pages").write_text(BELADY)
    cli("sweep", "t.pages", "--vary", "paging.fault_cycles=1..2", "-o", "s", "-j1")
    question = json.loads(Path("s/sweep.json").read_text())
    question["axes"][0] |= {"values": list(range(3100)), "labels": list(map(str, range(3100)))}
    Path("s/sweep.json").write_text(json.dumps(question))
    cell = json.loads(Path("s/cells.jsonl").read_text().splitlines()[0])
    with Path("s/cells.jsonl").open("w") as journal:
        for i in range(3100):
            cell["row"]["metrics"]["cycles.total"] = 123_456_789 + i
            print(json.dumps(cell | {"cell": i}), file=journal)
    page = report("s")
    cycles = [int(row["cycles.total"]) for row in saved_table(page, "point-table")]
    assert cycles == list(range(123_456_789, 123_456_789 + 3100))
    page.locator("#point-table .scroll").press("Control+a")
    page.keyboard.press("Control+c")
    assert len(page.evaluate("navigator.clipboard.readText()").splitlines()) == 3101
    page.get_by_label("Copy the Pareto front").click()
    assert len(page.evaluate("navigator.clipboard.readText()").splitlines()) == 2
    page.emulate_media(media="print")
    page.locator("#point-table td:visible:text-is('123,459,888')").wait_for()


def test_seeds_are_shown_with_their_intervals_and_one_by_one(cli, report):
    Path("t.pages").write_text(" ".join([BELADY] * 5))
    options = ["--vary", "paging.policy=lru,random", "-s", "paging.frames=3", "-j1", "--json"]
    found = json.loads(cli("sweep", "t.pages", *options, "--seeds", 3).stdout)
    mean, margin = (found["points"][1][key]["cycles.total"] for key in ("mean", "ci95"))
    page = report("latest")
    page.locator("#curve-chart .surface").press("End")
    assert f"cycles.total: {mean:,.0f} ± {margin:,.0f}" in tooltip(page)
    each = [f"{row['metrics']['cycles.total']:,}" for row in found["rows"]]
    assert column(page, "cell-table", "cycles.total") == each
    cli("sweep", "t.pages", "--seeds", 2, "-j1")
    assert "means of 2 seeds" in report("latest").inner_text("header")


def test_where_clocks_differ_pages_rank_by_time(cli, report):
    """The sleep is 1,000 cycles of the slow clock, and 4,000 of the fast."""
    Path("s.yaml").write_text(one_thread_text("sleep: 1ms", "compute: 100000"))
    clocks = ["-c", "cpu.clock=1MHz", "-c", "cpu.clock=4MHz"]
    found = json.loads(cli("compare", "s.yaml", *clocks, "-o", "both", "--json").stdout)
    slow, fast = found["metrics"]["cycles.total"]
    assert slow < fast
    cli("sweep", "s.yaml", "--vary", "cpu.clock=1MHz,4MHz", "-o", "swept", "-j1")
    for folder, table in (("both", "run-table"), ("swept", "point-table")):
        best, other = rows(report(folder), table)
        assert (best["from best"], best["cycles.total"]) == ("best", f"{fast:,}")
        assert best["time"] == f"{fast / 4000:.4g} ms"
        assert other["from best"] == f"{4 * slow / fast - 1:+.1%}"


def test_the_page_of_a_comparison(cli, report):
    Path("t.rep").write_text("1 1\na 0 70000\n")
    allocators = ["-c", "heap.allocator=tlsf", "-c", "heap.allocator=buddy"]
    found = json.loads(cli("compare", "t.rep", *allocators, "-o", "both", "--json").stdout)
    page = report("both")
    assert page.inner_text("h1") == "t: allocator=tlsf · allocator=buddy ok 2 runs leaked"
    runs = {row["run"]: row for row in rows(page, "run-table")}
    assert runs["allocator=buddy"]["heap.peak_size"] == "128 KiB"
    assert runs["allocator=buddy"]["leaked"] == "68.4 KiB"
    assert page.locator("h2:has-text('Findings')").all_inner_texts() == ["Findings of every run"]
    assert ["heap.allocator", "tlsf", "buddy"] in [
        [*r.values()] for r in rows(page, "setting-table")
    ]
    for name, *values in (row.values() for row in saved_table(page, "metric-table")):
        assert list(map(float, values)) == found["metrics"][name]
    page.locator("#parts-chart .surface").press("End")
    assert f"heap: {found['metrics']['cycles.heap'][1]:,} (" in tooltip(page)


def test_a_run_with_a_memory_error_is_never_the_best(cli, report):
    steps = ["alloc: {size: 8, as: a}", "free: a", "if: {cond: n < 2, then: [{read: a}]}"]
    Path("s.yaml").write_text("params: {n: 1}\n" + one_thread_text(*steps, "compute: n * 1000"))
    for n in range(1, 9):
        cli("run", "s.yaml", "-p", f"n={n}", "-o", f"n{n}")
    shown = rows(report(*(f"n{n}" for n in range(1, 9))), "run-table")
    assert [row["run"] for row in shown] == [f"n{n}" for n in (*range(2, 9), 1)]
    assert [shown[i]["from best"] for i in (0, -1)] == ["best", "failed"]


def test_charts_follow_the_theme_and_are_saved_and_printed(faulting, report):
    page = report("run")

    def brightness():
        fill = page.locator("#parts-chart text").last.evaluate("t => getComputedStyle(t).fill")
        return sum(map(int, fill[4:-1].split(","))) / 3

    assert brightness() < 128
    page.emulate_media(color_scheme="dark")
    assert brightness() > 128
    svg = saved(page, "faults-chart", "SVG")
    drawing = ElementTree.fromstring(svg)
    texts = [node.text for node in drawing.iter("{http://www.w3.org/2000/svg}text")]
    assert texts == labels(page, "faults-chart")
    assert b"var(" not in svg
    png = saved(page, "faults-chart", "PNG")
    assert png[1:4] == b"PNG"
    assert struct.unpack(">I", png[16:20]) == (2 * int(drawing.get("width")),)

    page.set_viewport_size({"width": 700, "height": 900})
    page.emulate_media(media="print")
    page.locator("#config-table td:visible:text-is('paging.frames')").wait_for()
    assert brightness() < 128
    assert cut_off(page) == []


def test_on_a_phone_nothing_is_cut_off_and_a_finger_scrolls_over_charts(cli, report):
    Path("t.pages").write_text("1 2 3 1 2 3")
    cli("replay", "t.pages", "-s", "paging.frames=3", "-o", "a name that is much too long to fit")
    Path("t.pages").write_text("1 2 3 1 2 4")
    cli("replay", "t.pages", "-s", "paging.frames=2", "-o", "other")
    page = report("a name that is much too long to fit", "other", device="phone")
    assert "6 (+100.0%)" in labels(page, "metric-charts")
    assert cut_off(page) == []
    policies = "paging.policy=lru,{name: clock, load_referenced: false}"
    cli("sweep", "t.pages", "--vary", policies, "--vary", "paging.frames=0..2", "-j1")
    assert cut_off(report("latest", device="phone")) == []
    cli("run", "tour", "-p", "shots=1", "-c", "x86_64")
    page = report("latest", device="phone")
    page.locator("details:not([open])").evaluate_all("all => all.forEach((d) => d.open = true)")
    page.locator("#config-table td").first.wait_for()
    x, y = plot(page, "misses-chart")(0.5)
    page.touchscreen.tap(x, y)
    assert tooltip(page).startswith("Cycles")
    assert cut_off(page) == []
    top, touch = page.evaluate("scrollY"), page.context.new_cdp_session(page)
    for kind, up in (("touchStart", 0), ("touchMove", 30), ("touchMove", 90), ("touchMove", 150)):
        touch.send(
            "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y - up}]}
        )
    wait_to_scroll(page, top + 50)


def test_users_text_stays_text(cli, stored, report):
    steps = [{"chunk.create": {"name": "<img src=x>", "size": 4096}}]
    steps += [{"print": MARKUP.replace("{a|b}", "")}, {"compute": 10**6}]
    panic = {"panic": {"category": "<img src=x>", "reason": 1}}
    scenario = one_thread([*steps, {"if": {"cond": "bad", "then": [panic]}}])
    cases = [{"name": MARKUP}, {"name": "=1+1", "params": {"bad": 1}}]
    scenario |= {"description": MARKUP, "params": {"bad": 0}, "cases": cases}
    stored(scenario, "<img src=x>", "--case", MARKUP)
    stored(scenario, "plain", "--case", "=1+1")
    cli("sweep", "s.json", "-o", "swept", "-j1")
    for folders in (["<img src=x>"], ["<img src=x>", "plain"], ["swept"]):
        page = report(*folders)
        assert MARKUP in page.inner_text("main")
        page.locator("#parts-chart .surface").press("Home")
        assert len(folders[0]) > 5 or MARKUP in tooltip(page)
        assert page.locator("img").count() == 0
    assert [row["case"] for row in saved_table(page, "point-table")] == [MARKUP, "'=1+1"]
    assert b"<img" not in saved(page, "parts-chart", "SVG")


def test_every_topic_of_bundled_scenarios_draws_on_a_phone(cli, report):
    first_of_each = {path.parent: name for name, path in reversed(bundled("scenario").items())}
    for name in first_of_each.values():
        cli("run", name)
        page = report("latest", device="phone")
        assert page.locator(".chart").count() == page.locator(".chart:has(svg)").count(), name
        assert cut_off(page) == [], name
        page.close()
