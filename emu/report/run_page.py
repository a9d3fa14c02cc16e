"""The page of one run."""

from collections.abc import Iterator
from typing import Any

from emu.base import yaml_reader
from emu.base.clock import PARTS
from emu.base.document import as_map
from emu.base.errors import InputError
from emu.base.events import Record, Subscription
from emu.base.units import counted, format_size, format_time
from emu.config.schema import flatten
from emu.report import page
from emu.report.panels import pages
from emu.report.panels.accesses import SampleFilter
from emu.report.panels.chunks import Chunks
from emu.report.panels.counts import Counts
from emu.report.panels.heaps import Heaps
from emu.report.panels.panel import Bins, Router
from emu.report.panels.sample import Sample
from emu.report.panels.timeline import Pauses, Timeline, lane_names
from emu.runs.findings import leak_text, leaked
from emu.runs.folder import RunFolder
from emu.runs.request import Workload
from emu.runs.result import Result
from emu.scenario.expect import Summary

_HEADER = ("seq", "cycle", "event", "thread", "line", "cause")
_FEW_ACCESSES = 20_000
_MOST_SOURCE_BYTES = 400_000
_MOST_EVENT_BYTES = 3_000_000


def run_page(result: Result) -> bytes:
    summary, config, history = result.summary, result.config, result.history
    total = summary["metrics"]["cycles.total"]
    bins = Bins(total)
    sample, counts = Sample(), Counts(bins, config["mmu"]["page_size"].bit_length() - 1)
    timeline, pauses, chunks, heaps = Timeline(summary), Pauses(), Chunks(bins), Heaps()
    router = Router([sample, counts, timeline, pauses, chunks, heaps])
    subscription = Subscription(router.take, ["*"])
    if result.metrics["accesses"] > max(_FEW_ACCESSES, result.metrics["steps"]):
        subscription.filter = SampleFilter(sample, counts)
    history.feed(subscription)
    over_time = {kind: series.listed() for kind, series in counts.over_time.items()}
    data = {
        "total": total,
        "hz": config["cpu"]["clock"],
        "bin": bins.width,
        "parts": {part: result.metrics.get(f"cycles.{part}", 0) for part in PARTS},
        "threads": _thread_parts(summary),
        "timeline": timeline.finish(),
        "pauses": pauses.pauses,
        "counts": {kind: series for kind, series in over_time.items() if any(series)},
        "heat": pages.heat_maps(counts),
        "committed": chunks.curves(),
        "heaps": heaps.finish(),
        "source": list(_source(history.source_lines(), sample)),
    }
    values = {
        "title": " ".join(filter(None, (summary["scenario"], summary["case"]))),
        "description": _description(history.workload),
        "summary": summary,
        "asked": _asked(result),
        "time": format_time(total, config["cpu"]["clock"]),
        "leaks": leak_text(leaked(result.findings)),
        "notes": history.notes,
        "tiles": list(_tiles(result.metrics)),
        "spaces": _spaces(summary, chunks, counts),
        "n_pauses": pauses.count,
        "n_heaps": len(heaps.heaps),
        "n_processes": len(counts.spaces),
        "n_lines": len(history.source_lines()),
        "slowest": [event for *_, event in sorted(sample.slowest, reverse=True)],
        "config": flatten(config),
    }
    rest = len(page.render("run.html", **values, data=data, events=_events(sample, None)))
    room = min(page.MAX_PAGE_BYTES - rest, _MOST_EVENT_BYTES)
    return page.render("run.html", **values, data=data, events=_events(sample, room))


def _asked(result: Result) -> list[tuple[str, object]]:
    """The -c and -s that the run was given."""
    if not isinstance(result.source, RunFolder):
        return []
    manifest = result.source.manifest
    configs = [("config", each) for each in manifest["configs"] if isinstance(each, str)]
    return [*configs, *manifest["set"].items()]


def _description(workload: Workload) -> str:
    """A stored scenario need not be one that this release accepts."""
    try:
        return str(as_map(yaml_reader.load(workload.data, workload.label)).get("description", ""))
    except InputError:
        return ""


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
    if m["tlb.lookups"]:
        rate = f"{m['tlb.misses'] / m['tlb.lookups']:.2%}"
        yield "TLB miss rate", rate, f"{m['tlb.misses']:,} of {m['tlb.lookups']:,} lookups"
    if m["paging.faults"]:
        yield "Page faults", f"{m['paging.faults']:,}", counted(m["paging.evictions"], "eviction")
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


def _events(sample: Sample, room: int | None) -> dict[str, Any]:
    """The table's rows. The kinds that take most room are thinned until all fit."""
    kinds = {} if room is None else sample.kinds
    rows = {name: [_row(event) for event in kind.events] for name, kind in kinds.items()}
    sizes = {name: len(page.script_data(listed).encode()) for name, listed in rows.items()}
    while room is not None and sum(sizes.values()) > room:
        name = max(sizes, key=sizes.__getitem__)
        if len(rows[name]) <= 1:
            break
        rows[name] = rows[name][::2]
        sizes[name] = len(page.script_data(rows[name]).encode())
    by_seq = {row[0]: row for listed in rows.values() for row in listed}
    by_seq |= {event["seq"]: _row(event) for *_, event in sample.slowest}
    return {
        "rows": [by_seq[seq] for seq in sorted(by_seq)],
        "totals": {name: kind.count for name, kind in sorted(sample.kinds.items())},
    }


def _row(event: Record) -> list[Any]:
    shown = [(key, value) for key, value in event.items() if key not in _HEADER]
    fields = " ".join(f"{key}={_field(value)}" for key, value in shown if value is not None)
    return [*map(event.get, _HEADER), page.clip(fields, 400)]


def _field(value: object) -> object:
    if isinstance(value, dict):
        return "+".join(f"{key}:{inner}" for key, inner in value.items())
    return str(value).lower() if isinstance(value, bool) else value
