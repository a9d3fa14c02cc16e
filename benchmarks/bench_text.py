"""The general reader of tables, beside the reader of `rw`, on one real trace in several shapes."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench_replay import sample_records, write_trace
from harness import Row, bare_event, best_time, times_as_fast

import emu

N_RECORDS = 5_000_000
# By title: a line, and how to read it. A longer line has more to parse, so only one has a target.
SHAPES = {
    "the same file as a table": ("{address:08x} {op}\n", {"columns": "address,op"}),
    "a table with a field to ignore": ("{op} {address:#x} 12\n", {"columns": "op,address"}),
    "decimal CSV": ("3,{address},{op}\n", {"columns": "-,address,op", "base": 10}),
    "pinatrace": ("0x401200: {op} {address:#x}\n", {}),
}


def lines_of(template: str) -> list[bytes]:
    return [
        template.format(address=address, op="W" if kind in b"SM" else "R", pid=n % 3).encode()
        for n, (kind, address) in enumerate(sample_records())
    ]


def measure(folder: Path, seed: int) -> Iterator[Row]:
    rw, other = folder / "sort.rw", folder / "sort.txt"
    write_trace(rw, N_RECORDS, seed, lines_of("{address:08x} {op}\n"))
    for title, (template, options) in SHAPES.items():
        write_trace(other, N_RECORDS, seed, lines_of(template))
        ratio = times_as_fast(partial(emu.replay, other, **options), partial(emu.replay, rw), 5)
        yield Row(f"Speed beside `rw`: {title}", ratio, "x", low=0.8 if "same" in title else None)
    write_trace(other, 100_000, seed, lines_of("{pid} {op} {address:#x}\n"))
    seconds = best_time(partial(emu.replay, other, columns="process,op,address"))
    yield Row("A table whose process changes on each line", seconds / 1e5 / bare_event(), "events")
