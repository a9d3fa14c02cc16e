"""The page of one run.

The run's events go once through the panels. Each leaves its result in `data`, which the page's
scripts draw into the sections of templates/run/. The player and then the event table get the
room that is left.
"""

from collections.abc import Iterator
from typing import Any

from emu.analysis.headlines import per_thousand_instructions, shown
from emu.base.clock import PARTS
from emu.base.events import Record, Subscription
from emu.base.units import counted, format_size, format_time
from emu.config.schema import flatten
from emu.report import inputs, page
from emu.report.event_table import event_table
from emu.report.panels import pages
from emu.report.panels.accesses import SampleFilter
from emu.report.panels.chunks import Chunks
from emu.report.panels.counts import Counts
from emu.report.panels.heap_maps import heap_maps, heaps_panel
from emu.report.panels.panel import Bins, Panel, Router
from emu.report.panels.profile import profile_tables
from emu.report.panels.sample import Sample
from emu.report.panels.timeline import Pauses, Timeline, lane_names
from emu.report.player import player
from emu.report.troubles import troubles
from emu.runs.findings import leak_text, leaked
from emu.runs.result import Result
from emu.scenario.expect import Summary
from emu.vm.catalog import CACHES

_FEW_ACCESSES = 20_000
_MOST_TROUBLES = 100
_MOST_SOURCE_BYTES = 400_000
_MOST_EVENT_BYTES = 3_000_000


def run_page(result: Result, played: range | None = None) -> bytes:
    """`played` has the numbers of the player's events, if the user chose them."""
    summary, config, history = result.summary, result.config, result.history
    total = summary["metrics"]["cycles.total"]
    bins, nominal = Bins(total), summary.get("nominal", False)
    listed = troubles(summary)
    seqs = {each.seq for each in listed[:_MOST_TROUBLES]}
    linked = [finding for finding in result.findings if finding["seq"] in seqs]
    sample = Sample({each[key] for each in linked for key in ("seq", "freed_seq") if key in each})
    counts = Counts(bins, config["mmu"]["page_size"].bit_length() - 1)
    timeline, pauses, chunks = Timeline(summary), Pauses(), Chunks(bins)
    heaps = heaps_panel(summary, linked, bins)
    profile = profile_tables(history)  # first, since its run stands for the history's trial
    _feed(result, sample, counts, timeline, pauses, chunks, heaps)
    over_time = {kind: counts.over_time[i].listed() for kind, i in counts.columns.items()}
    data: dict[str, Any] = {
        "folder": str(result.folder or "latest"),
        "total": total,
        "hz": config["cpu"]["clock"],
        "nominal": nominal,
        "player": {"steps": []},
        "bin": bins.width,
        "page_size": config["mmu"]["page_size"],
        "parts": page.cycle_parts(result.metrics),
        "threads": _thread_parts(summary),
        "profile": profile,
        "timeline": timeline.finish(),
        "pauses": pauses.pauses,
        "counts": {kind: series for kind, series in over_time.items() if any(series)},
        "heat": pages.heat_maps(counts),
        "pages": pages.ranking(counts),
        "committed": chunks.curves(),
        "heaps": heap_maps(heaps),
        "source": list(_source(history.source_lines(), sample)),
        "slowest": [_access(chain[0]) for *_, chain in sorted(sample.slowest, reverse=True)],
        "metrics": [
            page.described(name) | {"value": result.metrics[name]}
            for name in shown(result.metrics, nominal)
            if result.metrics[name]
        ],
        "config": [(key, _setting(value)) for key, value in flatten(config).items()],
    }
    values = {
        "title": " ".join(filter(None, (summary["scenario"], summary["case"]))),
        "description": inputs.scenario_key(history.workload.data, "description"),
        "summary": summary,
        "asked": inputs.of_run(result),
        "time": format_time(total, config["cpu"]["clock"]),
        "leaks": leak_text(leaked(result.findings)),
        "n_cores": config["cpu"]["cores"],
        "notes": history.notes,
        "tiles": list(_tiles(result.metrics)),
        "troubles": listed,
        "most_troubles": _MOST_TROUBLES,
        "marked": {mark["seq"] for heap in data["heaps"] for mark in heap["marks"]},
        "spaces": _spaces(summary, chunks, counts),
        "n_pauses": pauses.count,
        "n_heaps": sum(heap["metrics"]["heap.allocs"] > 0 for heap in summary["heaps"].values()),
        "n_processes": len(counts.spaces),
        "n_lines": len(history.source_lines()),
        "data": data,
    }
    room = page.MAX_PAGE_BYTES - len(page.render("run.html", **values))
    data["player"] = player(history, played, room // 2)
    room -= len(page.script_data(data["player"]).encode())
    data["events"] = event_table(sample, history, min(room, _MOST_EVENT_BYTES))
    return page.render("run.html", **values)


def _feed(result: Result, sample: Sample, counts: Counts, *others: Panel) -> None:
    subscription = Subscription(Router([sample, counts, *others]).take, ["*"])
    if result.metrics["accesses"] > max(_FEW_ACCESSES, result.metrics["steps"]):
        subscription.filter = SampleFilter(sample, counts)
    result.history.feed(subscription)


def _setting(value: object) -> object:
    return value if type(value) in (int, float) else page.figure(value)


def _access(event: Record) -> Record:
    return {key: event[key] for key in ("seq", "cycles", "access", "address", "line", "parts")} | {
        "thread": page.clip(event["thread"])
    }


def _thread_parts(summary: Summary) -> dict[str, dict[str, int]]:
    lanes: dict[str, dict[str, int]] = {}
    for thread, lane in lane_names(summary).items():
        parts = lanes.setdefault(lane, dict.fromkeys(PARTS, 0))
        for part in PARTS:
            parts[part] += summary["threads"][thread]["metrics"].get(f"cycles.{part}", 0)
    return lanes


def _tiles(m: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    """Each has a title, a figure and a remark."""
    tables = format_size(m["memory.page_table_bytes"])
    yield "Cycles", f"{m['cycles.total']:,}", f"{m['accesses']:,} accesses"
    yield "Peak memory", format_size(m["memory.peak_bytes"]), f"{tables} of page tables"
    for name in ("tlb", *CACHES):
        if lookups := m.get(f"{name}.lookups"):
            misses, rate = m[f"{name}.misses"], per_thousand_instructions(m, f"{name}.misses")
            remark = "; ".join([f"{misses:,} of {lookups:,} lookups", *rate])
            yield f"{name.upper()} miss rate", f"{misses / lookups:.2%}", remark
    if m["paging.faults"]:
        yield "Page faults", f"{m['paging.faults']:,}", counted(m["paging.evictions"], "eviction")
    if m.get("paging.cow_faults"):
        yield "Copy-on-write faults", f"{m['paging.cow_faults']:,}", "each copied a shared page"
    huge, fallbacks, splits = (
        m.get(f"paging.huge_{n}", 0) for n in ("faults", "fallbacks", "splits")
    )
    if huge or fallbacks:
        yield (
            "Huge pages",
            f"{huge:,}",
            f"{counted(fallbacks, 'fallback')}, {counted(splits, 'split')}",
        )
    if m["heap.allocs"]:
        live = f"for {format_size(m['heap.peak_payload'])} live"
        yield "Peak heap", format_size(m["heap.peak_size"]), live
    if m.get("gc.pause_max"):
        collections = counted(m["gc.collections"], "collection")
        yield "Longest pause", f"{m['gc.pause_max']:,}", f"cycles; {collections}"


def _spaces(summary: Summary, chunks: Chunks, counts: Counts) -> dict[str, list[dict[str, Any]]]:
    processes = dict.fromkeys(name.partition("/")[0] for name in summary["threads"])
    spaces = chunks.by_process()
    for process, space in counts.spaces.items():
        if process not in spaces:
            spaces[process] = [{"name": None, **region} for region in pages.regions(space)]
    return {name: spaces[name] for name in dict.fromkeys([*processes, *spaces]) if name in spaces}


def _source(lines: list[str], sample: Sample) -> Iterator[list[object]]:
    """Each line's text, its number of events, and the cycles of its accesses."""
    room = _MOST_SOURCE_BYTES
    for number, text in enumerate(lines, 1):
        line = sample.lines.get(number)
        row = [page.clip(text, 300), *((line.n_events, line.access_cycles) if line else (0, 0))]
        if (room := room - len(page.script_data(row).encode())) < 0:
            return
        yield row
