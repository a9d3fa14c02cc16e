"""Every command, through the command line and Python, on a small job and on ten times as much."""

import struct
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import yaml
from bench_heap import write_trace as write_rep
from bench_objects import long_scenario
from bench_replay import sample_records, stretches, write_trace
from harness import EMU, Row, bare_event, best_time, process

import emu

MOST_GROWTH = 15  # for ten times the work


class Job(NamedTuple):
    """`call` does in Python what `arguments` do, where the API has a way."""

    arguments: list[object]
    call: Callable[[], object] | None = None


def lackey(folder: Path, n: int, seed: int) -> Path:
    write_trace(folder / "t.lackey", n, seed)
    return folder / "t.lackey"


def replaying(name: str, record: Callable[[bytes, int], bytes]) -> Callable[..., Job]:
    def job(folder: Path, n: int, seed: int) -> Job:
        records = [record(kind, address) for kind, address in sample_records()]
        with (trace := folder / "trace").open("wb") as file:
            file.writelines(map(b"".join, stretches(records, n, seed)))
        return Job(["replay", trace, "--format", name], partial(emu.replay, trace, format=name))

    return job


def replaying_calls(name: str, malloc: str, free: str) -> Callable[..., Job]:
    def job(folder: Path, n: int, seed: int) -> Job:
        write_rep(trace := folder / "trace", 1000, n // 2, seed)
        lines = []
        for kind, block, *size in map(str.split, trace.read_text().splitlines()[1:]):
            form = malloc if kind == "a" else free
            lines.append(form.format(at=0x1000000 + 4096 * int(block), size=int(*size)))
        trace.write_text("\n".join(lines) + "\n")
        settings = {"heap.allocator": "segregated"}
        arguments = ["replay", trace, "--format", name, "-s", "heap.allocator=segregated"]
        return Job(arguments, partial(emu.replay, trace, format=name, set=settings))

    return job


def running(steps: str, settings: str = "", layout: str = "symbian") -> Callable[..., Job]:
    def job(folder: Path, n: int, seed: int) -> Job:
        main = {"steps": yaml.safe_load(steps)}
        document = {
            "params": {"n": n},
            "config": yaml.safe_load(settings) or {},
            "classes": {"Item": {"cbase": True, "refs": ["next"]}},
            "processes": {"app": {"layout": layout, "threads": {"main": main}}},
        }
        (scenario := folder / "s.yaml").write_text(yaml.safe_dump(document))
        return Job(["run", scenario, "--seed", seed], partial(emu.run, scenario, seed=seed))

    return job


def reading(*arguments: object, call: Callable[[Path], object] | None = None) -> Callable[..., Job]:
    def job(folder: Path, n: int, seed: int) -> Job:
        run = emu.replay(lackey(folder, n, seed), out=folder / "run").folder
        return Job([arguments[0], run, *arguments[1:]], call and partial(call, run))

    return job


def curve(folder: Path, n: int, seed: int) -> Job:
    trace = lackey(folder, n, seed)
    return Job(["curve", trace], partial(emu.curve, trace))


def compare(folder: Path, n: int, seed: int) -> Job:
    call = partial(emu.compare, "client_server", config=["arm926", "arm1176"], params={"calls": n})
    arguments = ["client_server", "-c", "arm926", "-c", "arm1176", "-p", f"calls={n}"]
    return Job(["compare", *arguments, "--case", "moving"], partial(call, case="moving"))


def sweep(folder: Path, n: int, seed: int) -> Job:
    return Job(["sweep", "tour", "--seeds", n], partial(emu.sweep, "tour", seeds=n))


def explore(folder: Path, n: int, seed: int) -> Job:
    return Job(["explore", "producer_consumer", "--seeds", n])


def check(folder: Path, n: int, seed: int) -> Job:
    (folder / "s.yaml").write_bytes(long_scenario(n, seed))
    return Job(["check", "s.yaml"])


def champsim(kind: bytes, address: int) -> bytes:
    return struct.pack("<Q24xQ24x", 0x400000, address)


TRAPS = """
- cleanup.create
- repeat: {times: n, do: [trap: {do: [new: {class: Item, as: p}, cleanup.push: p, leave: -4]}]}
- cleanup.delete
"""
CHUNKS = "[repeat: {times: n, do: [chunk.create: {size: 16K, as: c}, write: c.base, close: c]}]"
# What is counted, the small job's count, and how to make the job.
JOBS = {
    "`replay`, `rw`": ("record", 10**6, replaying("rw", lambda _, at: b"%08x R\n" % at)),
    "`replay`, `addresses`": ("record", 10**6, replaying("addresses", lambda _, at: b"%d\n" % at)),
    "`replay`, `champsim`": ("record", 200_000, replaying("champsim", champsim)),
    "`replay`, `mtrace`": (
        "call",
        100_000,
        replaying_calls("mtrace", "@ app:[0x10] + {at:#x} {size:#x}", "@ app:[0x20] - {at:#x}"),
    ),
    "`replay`, `valgrind`": (
        "call",
        100_000,
        replaying_calls("valgrind", "--7-- malloc({size}) = {at:#x}", "--7-- free({at:#x})"),
    ),
    "`run`, Zipf `touch` with swap": (
        "access",
        10**6,
        running(
            "[touch: {span: 64M, count: n, pattern: zipf, writes: 0.3}]",
            "paging: {policy: clock, frames: 1024}",
            "flat",
        ),
    ),
    "`run`, `churn` on `rheap`": ("cell", 100_000, running("[churn: {count: n, touch: true}]")),
    "`run`, `new` and a leave": ("round", 5000, running(TRAPS)),
    "`run`, a chunk made and closed": ("round", 2000, running(CHUNKS)),
    "`compare`, two configs": ("message", 5000, compare),
    "`sweep`": ("cell", 50, sweep),
    "`explore`": ("seed", 50, explore),
    "`check`": ("step", 5000, check),
    "`curve`": ("record", 10**6, curve),
    "`log`, all of it": (
        "event",
        100_000,
        reading("log", call=lambda run: emu.load(run).visit("*", id)),
    ),
    "`explain --slowest 10`": (
        "event",
        100_000,
        reading("explain", "--slowest", 10, call=partial(emu.explain, slowest=10)),
    ),
    "`report`": ("event", 100_000, reading("report", "-o", "page.html")),
    "`export`, Perfetto": ("event", 100_000, reading("export", "--to", "perfetto", "-o", "out")),
    "`export`, CSV": ("event", 100_000, reading("export", "--to", "csv", "-o", "out")),
    "`export`, Parquet": (
        "event",
        100_000,
        reading(
            "export",
            "--to",
            "parquet",
            "-o",
            "out",
            call=lambda run: emu.load(run).events_frame("*"),
        ),
    ),
}


def measure(folder: Path, seed: int) -> Iterator[Row]:
    for index, (title, (unit, n, make)) in enumerate(JOBS.items()):
        times: dict[str, list[float]] = {}
        for size in (n, 10 * n):
            (place := folder / f"{index}-{size}").mkdir()
            job, repeats = make(place, size, seed), 2 if size == n else 1
            times.setdefault("command", []).append(
                process([*EMU, *job.arguments], place, repeats)[0]
            )
            if job.call is not None:
                times.setdefault("Python", []).append(best_time(job.call, repeats))
        for way, (small, large) in times.items():
            yield Row(
                f"{title}, {way}, each {unit} of {10 * n:,}",
                large / (10 * n) / bare_event(),
                "events",
            )
            yield Row(f"... that job over one of {n:,}", large / small, "x", high=MOST_GROWTH)
