"""Five real programs: recording and replay beside cachegrind, and counts beside valgrind's."""

import json
import os
import random
import re
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from harness import EMU, Row, process

from emu.traces.files import TraceFile
from emu.traces.recordings.decoder import END, Decoder
from emu.vm.access import Batch

CACHEGRIND = ["valgrind", "--tool=cachegrind", "--cache-sim=yes", "--cachegrind-out-file=/dev/null"]
SQL = (
    "create table t(a, b); with recursive c(x) as (select 1 union all select x + 1 from c "
    "where x < 60000) insert into t select x * 7919 % 10007, hex(x) from c; "
    "create index i on t(a); select count(distinct a) from t"
)
COUNT = "import collections as c; print(len(c.Counter(open('words').read().split())))"
PROGRAMS = {
    "sort": ["sort", "--parallel=1", "words"],
    "gzip": ["gzip", "-c", "words"],
    "perl": ["perl", "-ne", "$n{$_}++ for split; END { print scalar keys %n }", "words"],
    "sqlite3": ["sqlite3", ":memory:", SQL],
    "python": [sys.executable, "-S", "-c", COUNT],
}
SAME_HASHES = {"PERL_HASH_SEED": "1", "PYTHONHASHSEED": "1"}
LOOP = """
#include <stdlib.h>
int main(int argc, char **argv)
{
    for (long n = atol(argv[1]) / 2500; n > 0; n--) {
        volatile long *cell = malloc(8000 + n % 64 * 16);
        for (int i = 0; i < 1000; i++)
            cell[i] = i;
        free((void *)cell);
    }
}
"""


def cpu_seconds(command: list[object], folder: Path) -> tuple[float, str, str]:
    """User and system time of a command and its children, and what it wrote."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(
        [*map(str, command)], cwd=folder, capture_output=True, env=os.environ | SAME_HASHES
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    done.check_returncode()
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return seconds, done.stdout.decode(errors="replace"), done.stderr.decode()


def numbers(pattern: str, text: str) -> list[int]:
    return [int(each.replace(",", "")) for each in re.search(pattern, text).groups()]


def decoding_ns(path: Path) -> float:
    started, batch, n_accesses = time.process_time(), Batch(), 0
    with closing(TraceFile(str(path))) as file:
        decoder = Decoder(file)
        while decoder.read(batch) != END:
            n_accesses += batch.count
            batch.clear()
    return (time.process_time() - started) / n_accesses * 1e9


def one_program(name: str, command: list[str], folder: Path) -> Iterator[Row]:
    path = folder / f"{name}.rec"
    record = [*EMU, "record", "-o", path, "--", *command]
    rounds = [
        (cpu_seconds(record, folder), cpu_seconds(CACHEGRIND + command, folder)) for _ in "123"
    ]
    ours, theirs = (min(each) for each in zip(*rounds, strict=True))
    replaying, summary, _ = cpu_seconds([*EMU, "replay", path, "--json"], folder)
    metrics = json.loads(summary)["metrics"]
    yield Row(f"{name}: CPU time to record", ours[0] / theirs[0], "x cachegrind", high=1.5)
    yield Row(f"{name}: CPU time to replay", replaying / theirs[0], "x cachegrind", high=3)
    yield Row(f"{name}: of that, to decode an access", decoding_ns(path), "ns")
    size = path.stat().st_size / (metrics["accesses.read"] + metrics["accesses.write"])
    yield Row(f"{name}: file size for each read or write", size, "bytes", high=1)
    (instructions,) = numbers(r"I +refs: +([\d,]+)", theirs[2])
    error = abs(metrics["instructions"] / instructions - 1) * 100
    yield Row(f"{name}: instructions differ from cachegrind's by", error, "%", high=2)
    said = cpu_seconds(["valgrind", *command], folder)[2]
    allocs, frees, n_bytes = numbers(r"usage: (\S+) allocs, (\S+) frees, (\S+) bytes", said)
    allocs -= metrics["heap.allocs"] + metrics["heap.reallocs"]
    frees -= metrics["heap.frees"] + metrics["heap.reallocs"]
    n_bytes -= metrics["heap.requested_bytes"]
    yield Row(
        f"{name}: allocs and frees differ from memcheck's by", abs(allocs) + abs(frees), "", high=0
    )
    # A program that copies its environment copies memcheck's longer LD_PRELOAD.
    yield Row(f"{name}: bytes allocated differ from memcheck's by", abs(n_bytes), "bytes")


def flat_memory(folder: Path) -> Iterator[Row]:
    (folder / "loop.c").write_text(LOOP)
    subprocess.run(["cc", "-O1", "-o", "loop", "loop.c"], cwd=folder, check=True)
    peaks = []
    for n_accesses in (10**8, 10**9):
        cpu_seconds([*EMU, "record", "--", "./loop", n_accesses * 13 // 10], folder)
        _, megabytes, summary = process([*EMU, "replay", "loop.rec", "--json"], folder, 1)
        made = json.loads(summary)["metrics"]["accesses"]
        yield Row(f"Peak memory to replay {made / 1e6:,.0f} million accesses", megabytes, "MB")
        peaks.append(megabytes)
    yield Row("The second over the first", peaks[1] / peaks[0], "x", high=1.1)


def write_words(folder: Path, rng: random.Random) -> None:
    """The input of the programs."""
    words = ["".join(rng.choices("etaoinshrdlucmfw", k=rng.randint(2, 9))) for _ in range(5000)]
    lines = (" ".join(rng.choices(words, k=6)) + "\n" for _ in range(90_000))
    (folder / "words").write_text("".join(lines))


def measure(folder: Path, seed: int) -> Iterator[Row]:
    write_words(folder, random.Random(seed))
    cpu_seconds([*EMU, "record", "--", "true"], folder)  # which builds the recorder
    for name, command in PROGRAMS.items():
        if shutil.which(command[0]):
            yield from one_program(name, command, folder)
    yield from flat_memory(folder)
