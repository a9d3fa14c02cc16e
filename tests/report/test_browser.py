"""The pages, in real Chromium."""

import json
from pathlib import Path

import pytest
from support import one_thread

from emu.base.bundled import bundled

pytestmark = pytest.mark.once

MARKUP = "</script><img src=x onerror=alert(1)><!--{a|b}"


def series(page, chart):
    """What a chart was given to draw, by the name of each series."""
    script = "id => echarts.getInstanceByDom(byId(id)).getOption().series"
    return {each.get("name"): each["data"] for each in page.evaluate(script, chart)}


def hover(page, chart, point):
    page.locator(f"#{chart}").scroll_into_view_if_needed()
    script = "([id, p]) => echarts.getInstanceByDom(byId(id)).convertToPixel('grid', p)"
    x, y = page.evaluate(script, [chart, point])
    page.locator(f"#{chart}").hover(position={"x": x, "y": y})


def column(page, table, number):
    return page.locator(f"#{table} tbody td:nth-child({number})").all_inner_texts()


def test_the_page_of_a_run(cli, report):
    summary = json.loads(cli("run", "tour", "-s", "paging.policy=lru", "--json").stdout)
    page = report("latest")
    assert f"{summary['metrics']['cycles.total']:,}" in page.inner_text("header")
    assert page.locator(".chart").count() == page.locator(".chart:has(canvas)").count() == 8
    assert "KERN-EXEC 3" in page.inner_text("#findings")

    page.fill("#search", "PRINT camera")
    assert column(page, "event-table", 7) == ["text=the camera took 6 pictures"]
    page.click("#event-table tbody button")
    assert "print:" in page.inner_text("#source .chosen")
    page.click("#findings button")
    assert "read: null" in page.inner_text("#source .chosen")
    assert set(column(page, "event-table", 4)) == {"buggy/main"}
    page.click("#source div:has-text('free: picture')")
    assert column(page, "event-table", 3).count("heap.free") == 6

    page.click("#line-filter")
    page.fill("#search", "parts=tlb:1+walk fault")
    page.locator("#event-table td:nth-child(6) button").first.click()
    assert "page.fault" in page.inner_text("#event-table .chosen")

    zoom = "id => echarts.getInstanceByDom(byId(id)).getOption().dataZoom[0].end"
    hover(page, "timeline-chart", [100_000, 1])
    page.keyboard.down("Control")
    page.mouse.wheel(0, -300)
    page.wait_for_function(f"({zoom})('heat-chart') < 100")
    assert page.evaluate(zoom, "misses-chart") == page.evaluate(zoom, "timeline-chart")


def test_the_heap_map_follows_its_slider(stored, report):
    steps = [{"alloc": {"size": 1000, "as": "a"}}, {"alloc": 3000}, {"free": "a"}]
    stored(one_thread(steps), "run")
    page = report("run")
    pixel = "byId('heap-canvas').getContext('2d').getImageData(900, 7, 1, 1).data.join()"
    seen = []
    for position, state in enumerate(
        ["1000 B live in 1 cell", "3.9 KiB live in 2 cells", "2.9 KiB"]
    ):
        page.locator("#heap-time").fill(str(position))
        assert state in page.inner_text("#heap-state")
        seen.append(page.evaluate(pixel))
    assert len(set(seen)) == 3  # the first cell: just placed, then old, then free
    page.locator("#heap-time").fill("1")
    page.hover("#heap-canvas", position={"x": 900, "y": 7})
    assert "1,000 bytes, from line" in page.inner_text("#heap-cell")


def test_the_heap_map_opens_at_the_first_failure(stored, report):
    steps = [{"alloc": {"size": 500, "as": "a"}}, {"alloc": 8}, {"free": "a"}]
    stored(
        one_thread([*steps, {"alloc": {"size": "1GiB - 64", "status": "s"}}, {"alloc": 900}]), "run"
    )
    state = report("run").inner_text("#heap-state")
    assert "After change 3 of 4" in state
    assert "a request for 1,073,741,760 bytes failed" in state


def test_the_page_of_a_sweep(cli, report):
    Path("t.pages").write_text("1 2 3 4 1 2 5 1 2 3 4 5")
    grid = ["paging.policy=fifo,lru", "paging.frames=0..4", "paging.fault_cycles=1,2"]
    cli("sweep", "t.pages", *(word for axis in grid for word in ("--vary", axis)))
    page = report("latest")
    page.get_by_label("Metric", exact=True).select_option(label="paging.faults")
    page.get_by_label("A line for each", exact=True).select_option(label="paging.policy")
    curves = series(page, "curve-chart")
    assert [point["value"] for point in curves["fifo"]] == [None, 12, 12, 9, 10]
    assert [point["value"] for point in curves["lru"]] == [None, 12, 12, 10, 8]
    grid = series(page, "grid-chart")
    assert [4, 1, 8] in [cell[:3] for cell in grid["cells"]]
    assert grid["failed"] == [[0, 0], [0, 1]]
    assert page.locator("#failures tr").count() == 4
    page.click("#point-table th button:text('paging.faults')")
    assert [column(page, "point-table", n)[0] for n in (1, 2)] == ["lru", "4"]


def test_seeds_are_drawn_with_their_intervals(cli, report):
    options = ["--vary", "mmu.tlb.policy=lru,random", "-s", "mmu.tlb.entries=16", "-p", "shots=1"]
    point = json.loads(cli("sweep", "tour", *options, "--seeds", 3, "--json").stdout)["points"][1]
    mean, margin = point["mean"]["cycles.total"], point["ci95"]["cycles.total"]
    script = "echarts.getInstanceByDom(byId('curve-chart')).getOption().series[1].data"
    assert report("latest").evaluate(script) == [
        pytest.approx([1, mean - margin, mean + margin], abs=1)
    ]
    cli("sweep", "tour", "--seeds", 2, "-p", "shots=1")
    assert "means of 2 seeds" in report("latest").inner_text("header")


def test_the_page_of_several_runs(cli, report):
    runs = [
        json.loads(cli("run", "tour", "-c", c, "-o", c, "--json").stdout)
        for c in ("arm926", "arm1176")
    ]
    page = report("arm926", "arm1176")
    assert series(page, "parts-chart")["walk"] == [run["metrics"]["cycles.walk"] for run in runs]
    assert "kernel.memory_model\tmoving\tmultiple" in page.inner_text("#settings")


def test_the_page_of_a_comparison_names_runs_by_their_settings(cli, report):
    Path("t.rep").write_text("1 1\na 0 70000\n")
    cli("compare", "t.rep", "-c", "heap.allocator=tlsf", "-c", "heap.allocator=buddy", "-o", "both")
    page = report("both")
    assert page.inner_text("h1") == "t: allocator=tlsf · allocator=buddy ok"
    assert "128 KiB of heap" in page.inner_text("header")
    assert page.locator("h2:has-text('Findings')").all_inner_texts() == ["Findings of every run"]
    assert "heap.allocator buddy" in report("both/t-2").inner_text("header")


def test_users_text_stays_text(cli, stored, report):
    steps = [
        {"chunk.create": {"name": "<img src=x>", "size": 4096}},
        {"print": MARKUP.replace("{a|b}", "")},
    ]
    scenario = one_thread(
        [*steps, {"compute": 10**6}, {"panic": {"category": "<img src=x>", "reason": 1}}]
    )
    scenario |= {"description": MARKUP, "cases": [{"name": MARKUP}, {"name": "plain"}]}
    stored(scenario, "<img src=x>", "--case", MARKUP)
    stored(scenario, "plain", "--case", "plain")
    cli("sweep", "s.json", "-o", "failing")
    Path("s.json").write_text(json.dumps(scenario | one_thread(steps)))
    cli("sweep", "s.json", "-o", "passing")
    for folders, text in [
        (["<img src=x>"], MARKUP),
        (["<img src=x>", "plain"], "<img src=x>"),
        (["failing"], MARKUP),
        (["passing"], MARKUP),
    ]:
        page = report(*folders)
        assert text in page.inner_text("main")
        if folders == ["passing"] or len(folders) == 2:
            hover(page, "parts-chart", [1000, 0])
            page.wait_for_selector(f"#parts-chart >> text={text[:9]}")
        assert page.locator("img").count() == 0


def test_every_topic_of_bundled_scenarios_draws(cli, report):
    first_of_each = {path.parent: name for name, path in reversed(bundled("scenario").items())}
    for name in first_of_each.values():
        cli("run", name)
        page = report("latest")
        assert page.locator(".chart").count() == page.locator(".chart:has(canvas)").count(), name
        page.close()
