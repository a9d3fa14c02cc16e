"""Start-up, writing a full log, reading one back, and the memory that a report takes."""

import json
import logging
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import orjson
import structlog
from bench_replay import write_trace
from harness import EMU, Row, bare_event, best_time, process

import emu

LIBRARIES = [sys.executable, "-c", "import simpy, structlog, yaml, click, rich.console"]
# The processors of the example on structlog's Performance page.
DOCUMENTED = [
    structlog.contextvars.merge_contextvars,
    structlog.processors.add_log_level,
    structlog.processors.format_exc_info,
    structlog.processors.TimeStamper(fmt="iso", utc=True),
]
# One object is live at a time, and tens of thousands wait for the collector.
GARBAGE = """
params: {n: 1}
config: {heap: {collector: mark_sweep}}
classes: {Node: {refs: [next], size: 16}}
steps: [{repeat: {times: n, do: [{new: {class: Node, as: node}}]}}]
"""


def measure(folder: Path, seed: int) -> Iterator[Row]:
    yield from start_up(folder)
    trace = folder / "sort.lackey"
    write_trace(trace, 10**6, seed)
    yield from writing(folder, trace)
    yield from reading(folder, trace)
    yield from tables(folder)
    yield from reporting(folder)


def start_up(folder: Path) -> Iterator[Row]:
    """Turn and turn about, so that both meet the same load."""
    commands = [LIBRARIES, [*EMU, "run", "tour"]]
    rounds = [[process(command, folder, 1)[0] for command in commands] for _ in range(10)]
    theirs, ours = map(min, zip(*rounds, strict=True))
    yield Row("`emu run tour`, whole process", ours, "s")
    yield Row("`emu run tour`, beside importing its libraries", ours / theirs, "x", high=1.5)


def writing(folder: Path, trace: Path) -> Iterator[Row]:
    """Our time includes simulating the run. structlog is handed events that are already made."""
    results = []
    (folder / "full").mkdir()
    (folder / "full/keep").touch()  # so that each run gets a folder inside
    ours = best_time(lambda: results.append(emu.replay(trace, out=folder / "full", log="all")), 2)
    ours /= results[0].summary["log"]["events"]
    with (results[0].folder / "events.jsonl").open("rb") as file:
        events = [json.loads(line) for line, _ in zip(file, range(200_000), strict=False)]
    yield Row("A full log, run and written", 1e-6 / ours, "million events/s")
    for title, processors, low in (
        ("structlog's documented fastest set-up", DOCUMENTED, 2),
        ("that set-up with its renderer alone", [], None),
    ):
        work = partial(with_structlog, folder / "peer.jsonl", events, processors)
        yield Row(f"A full log, beside {title}", best_time(work) / len(events) / ours, "x", low)


def with_structlog(path: Path, events: list[dict], processors: list) -> None:
    with path.open("wb") as file:
        log = structlog.wrap_logger(
            structlog.BytesLogger(file),
            [*processors, structlog.processors.JSONRenderer(serializer=orjson.dumps)],
            structlog.make_filtering_bound_logger(logging.INFO),
            cache_logger_on_first_use=True,
        ).bind()
        for event in events:
            log.info(**event)


def reading(folder: Path, trace: Path) -> Iterator[Row]:
    process([*EMU, "replay", trace, "-o", "capped"], folder, 1)
    for title, run in (
        ("a million stored events", "full/sort-1"),
        ("a million, run again", "capped"),
    ):
        for what, options in (
            ("by kind", ["--event", "tlb.miss"]),
            ("by address", ["--address", "0x4000000..0x4000fff"]),
            ("by thread, printing all", ["--thread", "trace/*"]),
        ):
            seconds = process([*EMU, "log", run, *options], folder, 2)[0]
            yield Row(
                f"`emu log` {what}, {title}", seconds / bare_event() / 1e6, "million events", high=3
            )
    seconds = process([*EMU, "explain", "capped", "--slowest", "10"], folder, 2)[0]
    yield Row("`emu explain --slowest 10` of a million accesses, run again", seconds, "s")


def tables(folder: Path) -> Iterator[Row]:
    for title, run in (("stored", folder / "full/sort-1"), ("run again", folder / "capped")):
        result = emu.load(run)
        seconds = {"`events_frame`": best_time(result.events_frame, 2)}
        for to in ("csv", "parquet"):
            seconds[f"`emu export` to {to}"] = process(
                [*EMU, "export", run, "--to", to], folder, 2
            )[0]
        for what, taken in seconds.items():
            each = taken / result.summary["log"]["events"] / bare_event()
            yield Row(f"{what}, an event, {title}", each, "events", high=5)


def reporting(folder: Path) -> Iterator[Row]:
    (folder / "garbage.yaml").write_text(GARBAGE)
    peaks = []
    for n in (10**6, 10**7):
        process([*EMU, "run", "garbage.yaml", "-p", f"n={n}", "-o", f"garbage-{n}"], folder, 1)
        peaks.append(process([*EMU, "report", f"garbage-{n}", "-o", "garbage.html"], folder, 1)[1])
    title = "`emu report` of ten million allocations"
    yield Row(f"{title}, peak memory", peaks[1], "MB")
    yield Row(f"{title}, that beside one million's", peaks[1] / peaks[0], "x", high=1.25)
    yield Row(f"{title}, the page", (folder / "garbage.html").stat().st_size / 1e6, "MB", high=10)
