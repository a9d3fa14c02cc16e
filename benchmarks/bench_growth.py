"""Every command, through the command line and Python, on a small job and on ten times as much."""

import random
import shutil
import struct
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import yaml
from bench_heap import write_trace as write_rep
from bench_objects import long_scenario
from bench_recording import LOOP
from bench_replay import sample_records, stretches, write_trace
from harness import EMU, Row, bare_event, best_time, process

import emu

MOST_GROWTH = 15  # for ten times the work


class Job(NamedTuple):
    """`call` does in Python what `arguments` do, where the API has a way.

    `leaves` is a file or folder that the job makes, and that would spare the next try its work.
    """

    arguments: list[object]
    call: Callable[[], object] | None = None
    leaves: Path | None = None


def lackey(folder: Path, n: int, seed: int) -> Path:
    write_trace(folder / "t.lackey", n, seed)
    return folder / "t.lackey"


def replayed(folder: Path, n: int, seed: int) -> Path:
    return emu.replay(lackey(folder, n, seed), out=folder / "run").folder


def run_of(steps: str, settings: str = "") -> Callable[..., Path]:
    def make(folder: Path, n: int, seed: int) -> Path:
        return running(steps, settings)(folder, n, seed).call(out=folder / "run").folder

    return make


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


def reading(
    *arguments: object, call: Callable[[Path], object] | None = None, make_run=replayed
) -> Callable[..., Job]:
    def job(folder: Path, n: int, seed: int) -> Job:
        run = make_run(folder, n, seed)
        command = [arguments[0], run, *arguments[1:]]
        return Job(command, call and partial(call, run), run / "profile.json")

    return job


def curve(folder: Path, n: int, seed: int) -> Job:
    trace = lackey(folder, n, seed)
    return Job(["curve", trace], partial(emu.curve, trace))


def long_curve(folder: Path, n: int, seed: int) -> Job:
    (trace := folder / "t.pages").write_text(" ".join(map(str, range(n))))
    command = ["curve", trace, "--format", "pages", "--json"]
    return Job(command, partial(emu.curve, trace, format="pages"))


def pages(folder: Path, n: int, seed: int) -> Job:
    references = random.Random(seed).choices(range(20), k=n)
    command = ["pages", ",".join(map(str, references)), "--frames", 8]
    return Job(command, partial(emu.pages, references, 8))


def quiz(folder: Path, n: int, seed: int) -> Job:
    (roster := folder / "class.txt").write_text("".join(f"s{i}\n" for i in range(n)))
    out = folder / "quiz"
    command = ["quiz", "replacement", "--roster", roster, "-o", out, "--seed", seed]
    return Job(command, partial(emu.quiz, "replacement", roster, out, seed), out)


def mark(folder: Path, n: int, seed: int) -> Job:
    quiz(folder, n, seed).call()
    folders = folder / "quiz", folder / "quiz/key"
    return Job(["mark", *folders], partial(emu.mark, *folders))


def record(folder: Path, n: int, seed: int) -> Job:
    (folder / "loop.c").write_text(LOOP)
    subprocess.run(["cc", "-O1", "-g", "-o", "loop", "loop.c"], cwd=folder, check=True)
    program, out = [folder / "loop", str(n)], folder / "loop.rec"
    return Job(["record", "-o", out, "--", *program], partial(emu.record, program, out))


def replay_recording(folder: Path, n: int, seed: int) -> Job:
    recording = record(folder, n, seed).call().path
    return Job(["replay", recording], partial(emu.replay, recording))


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
CHAIN = """
- let: {head: null}
- repeat: {times: n, do: [new: {class: Item, as: item}, let: {item.next: head, head: item}]}
"""
SLEEPS = "[repeat: {times: n, do: [compute: 100, sleep: 100]}]"
FORKS = """
- mmap: {size: 64K, as: p}
- repeat:
    times: n
    do: [fork: {as: pid}, write: p, if: {cond: not pid, then: [exit]}, join: pid, close: pid]
"""
MAPS = "[repeat: {times: n, do: [mmap: {size: 8K, as: p}, write: p]}]"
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
    "`export`, callgrind": ("access", 10**6, reading("export", "--to", "callgrind", "-o", "out")),
    "`replay`, `pin`": ("record", 10**6, replaying("pin", lambda _, at: b"0x400000: R %#x\n" % at)),
    "`run`, `mmap`": ("mapping", 2000, running(MAPS, layout="mapped")),
    "`run`, `fork`": ("child", 500, running(FORKS, layout="mapped")),
    "`curve --json`": ("page", 300_000, long_curve),
    "`profile`": ("access", 10**6, reading("profile", "--by", "line", call=emu.profile)),
    "`show`, of a trace": ("access", 10**6, reading("show", call=emu.show)),
    "`show`, of live objects": (
        "object",
        10_000,
        reading("show", call=emu.show, make_run=run_of(CHAIN, "heap: {collector: mark_sweep}")),
    ),
    "`gantt`": ("sleep", 10_000, reading("gantt", call=emu.gantt, make_run=run_of(SLEEPS))),
    "`pages`": ("reference", 50, pages),
    "`quiz`": ("student", 50, quiz),
    "`mark`": ("student", 50, mark),
    "`record`": ("round of a loop", 10**7, record),
    "`replay`, a recording": ("round of a loop", 10**7, replay_recording),
}


def afresh(job: Job, timed: Callable[[], float], repeats: int) -> float:
    """The least of several times, each without what the try before it left."""
    times = []
    for _ in range(repeats):
        if job.leaves and job.leaves.is_dir():
            shutil.rmtree(job.leaves)
        elif job.leaves:
            job.leaves.unlink(missing_ok=True)
        times.append(timed())
    return min(times)


def command_time(job: Job, folder: Path) -> float:
    return process([*EMU, *job.arguments], folder, 1)[0]


def measure(folder: Path, seed: int) -> Iterator[Row]:
    for index, (title, (unit, n, make)) in enumerate(JOBS.items()):
        times: dict[str, list[float]] = {}
        for size in (n, 10 * n):
            (place := folder / f"{index}-{size}").mkdir()
            job, repeats = make(place, size, seed), 2 if size == n else 1
            ways = {"command": partial(command_time, job, place)}
            if job.call is not None:
                ways["Python"] = partial(best_time, job.call, 1)
            for way, timed in ways.items():
                times.setdefault(way, []).append(afresh(job, timed, repeats))
        for way, (small, large) in times.items():
            yield Row(
                f"{title}, {way}, each {unit} of {10 * n:,}",
                large / (10 * n) / bare_event(),
                "events",
            )
            yield Row(f"... that job over one of {n:,}", large / small, "x", high=MOST_GROWTH)
