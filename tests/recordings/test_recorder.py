"""What a recording holds, against valgrind's own tools and programs whose accesses are known."""

import os
import random
import re
import shutil
import signal
import subprocess
import sys
from bisect import bisect
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import pytest
from xopen import xopen

import emu
from emu.traces.files import TraceFile
from emu.traces.recordings import records
from emu.traces.recordings.decoder import END, FULL, Decoder
from emu.vm import access as a

pytestmark = [pytest.mark.usefixtures("workshop"), pytest.mark.once]


class Access(NamedTuple):
    address: int
    size: int
    kind: int
    instructions: int
    incidental: bool
    location: object
    variable: str | None


def decode(path, most=None):
    """Accesses, at `most` so many between two events; and events, as (tag, fields, symbols)."""
    accesses, events, batch, stop = [], [], a.Batch(), FULL
    with closing(TraceFile(str(path))) as file:
        decoder = Decoder(file)
        while stop != END:
            symbols = decoder.thread.process.code.symbols
            batch.clear()
            stop = decoder.read(batch)
            events.append((stop, list(decoder.fields[:7]), symbols))
            addresses = list(batch.addresses[: batch.count])[:most]
            rows = zip(addresses, batch.attributes, batch.pcs, strict=False)
            accesses += [
                Access(
                    address,
                    word >> a.SIZE_SHIFT,
                    word & a.ALL_RIGHTS,
                    word >> a.INSTRUCTIONS_SHIFT & a.INSTRUCTIONS_MASK,
                    bool(word & a.INCIDENTAL),
                    symbols.locate(pc),
                    global_at(symbols.globals, address),
                )
                for address, word, pc in rows
            ]
    return accesses, events


def global_at(variables, address):
    below = bisect(variables, (address + 1,))
    return variables[below - 1][2] if below and address < variables[below - 1][1] else None


def calls(events):
    return [(fields[:5], symbols) for tag, fields, symbols in events if tag == records.CALL]


def valgrind(*arguments):
    return subprocess.run(["valgrind", *arguments], capture_output=True, text=True).stderr


def test_data_misses_are_cachegrinds_beside_system_calls_and_split_accesses(program, recording):
    options = [
        "--tool=cachegrind",
        "--cache-sim=yes",
        "--cachegrind-out-file=cg",
        "--D1=32768,8,64",
    ]
    theirs = re.search(r"D1 +misses: +([\d,]+)", valgrind(*options, program("input")))[1]
    metrics = emu.replay(recording("input")).metrics
    assert metrics["l1d.split_misses"] == pytest.approx(4 * (1 << 20) / 128, rel=0.01)
    ours = metrics["l1d.misses"] - metrics["l1d.split_misses"]
    assert ours == pytest.approx(int(theirs.replace(",", "")), rel=0.02)


def test_instructions_and_accesses_of_each_line_are_cachegrinds(program, recording):
    valgrind("--tool=cachegrind", "--cache-sim=yes", "--cachegrind-out-file=cg", program("cells"))
    theirs, ours, file = Counter(), Counter(), ""
    for line in Path("cg").read_text().splitlines():
        file = line if line.startswith("fl=") else file
        if line[:1].isdigit() and file.endswith("/cells.c"):
            number, instructions, _, _, reads, _, _, writes, *_ = map(int, line.split())
            theirs.update({(number, 0): instructions, (number, 1): reads, (number, 2): writes})
    accesses, _ = decode(recording("cells"))
    for each in accesses:
        if each.location.file.endswith("/cells.c"):
            ours[each.location.line, 0] += each.instructions
            ours[each.location.line, each.kind] += each.kind != a.FETCH
    assert +ours == +theirs
    assert len(ours) > 20
    total = int(re.search(r"summary: (\d+)", Path("cg").read_text())[1])
    assert sum(each.instructions for each in accesses) == pytest.approx(total, rel=0.02)
    assert sum(each.kind == a.FETCH for each in accesses) < total / 2


@pytest.mark.parametrize("name", ["cells", "operators"])
def test_calls_to_the_allocator_are_memchecks(name, program, recording):
    said = re.search(r"usage: (\S+) allocs, (\S+) frees, (\S+) bytes", valgrind(program(name)))
    made = [fields for fields, _ in calls(decode(recording(name), 0)[1])]
    sizes = [size for purpose, _, size, _, _ in made if purpose < records.FREE]
    n_frees = sum(cell != 0 for purpose, cell, *_ in made if purpose != records.INSPECT)
    assert [len(sizes), n_frees, sum(sizes)] == [int(n.replace(",", "")) for n in said.groups()]


def test_a_call_site_is_in_the_programs_own_code(recording, line_of):
    made = calls(decode(recording("cells"))[1])
    sites = {fields[2]: symbols.locate(fields[4]).label() for fields, symbols in made if fields[4]}
    assert sites[5600] == line_of("cells.c", "CALLOC")
    assert sites[len("seventeen letters") + 1] == line_of("cells.c", "STRDUP")


def test_a_call_site_is_outside_an_inlined_template(recording, line_of):
    made = calls(decode(recording("operators"), 0)[1])
    sites = [symbols.locate(fields[4]).label() for fields, symbols in made if fields[2] == 400]
    assert sites == [line_of("operators.cc", "VECTOR")]


def test_the_allocators_accesses_are_marked(recording):
    accesses, _ = decode(recording("cells"))
    marks = {(each.location.function, each.incidental) for each in accesses}
    assert {("malloc", True), ("calloc", True), ("main", False), ("sum", False)} <= marks
    assert not {("malloc", False), ("main", True), ("sum", True)} & marks


def test_a_preloaded_allocator_does_its_own_work(program):
    found = [*Path("/usr/lib").glob("*/libjemalloc.so.2")] or pytest.skip("no jemalloc")
    emu.record([program("cells")], "je.rec", env={**os.environ, "LD_PRELOAD": str(found[0])})
    accesses, events = decode("je.rec", 50)
    assert {5600, 10, 300000, 900000, 18, 1234} <= {fields[2] for fields, _ in calls(events)}
    inside = {each.location.function for each in accesses if each.incidental}
    assert "[libjemalloc.so.2]" in inside
    assert "_int_malloc" not in inside


def test_addresses(program):
    Path("input").write_bytes(bytes(5000))
    with open("input") as file:
        emu.record([program("chase")], "chase.rec", stdin=file)
    accesses, _ = decode("chase.rec")
    reads = [each for each in accesses if each.variable == "nodes" and each.kind == a.READ]
    chased = [each for each in reads if each.location.function == "chase"]
    scanned = [each for each in reads if each.location.function == "scan"]
    start = scanned[0].address - 8
    assert [each.address - start for each in scanned] == [16 * i + 8 for i in range(500)]
    wanted = [16 * (7 * i % 500) + field for i in range(500) for field in (8, 0)]
    assert [each.address - start for each in chased] == wanted
    filled = [each for each in accesses if each.variable == "buffer"]
    assert ({each.kind for each in filled}, sum(each.size for each in filled)) == ({a.WRITE}, 5000)


def pages_written(path):
    return sum(each.variable == "pages" for each in decode(path)[0])


def test_a_crash_leaves_a_recording(program, cli):
    done = cli("record", "--", program("crash"))
    assert done.returncode == 1
    assert "Segmentation fault" in done.stderr
    assert pages_written("crash.rec") == 100


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_a_recording(number, program):
    command = [sys.executable, "-m", "emu", "record", "-o", "a.rec", "--", program("crash"), "wait"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as running:
        assert running.stdout.readline() == b"ready\n"
        running.send_signal(number)
    assert (running.returncode, os.listdir()) == (1, ["a.rec"])
    assert pages_written("a.rec") == 100


def test_children_are_recorded_and_keep_their_streams():
    with open("out", "w") as out:
        done = emu.record(["sh", "-c", "echo one | /bin/cat; exit 3"], "sh.rec", stdout=out)
    assert (done.returncode, Path("out").read_text()) == (3, "one\n")
    tags = Counter(tag for tag, _, _ in decode("sh.rec", 0)[1])
    assert [tags[tag] for tag in (records.PROGRAM, records.FORK, records.EXIT)] == [2, 2, 3]


def read_through(path):
    batch = a.Batch()
    with closing(TraceFile(path)) as file:
        decoder = Decoder(file)
        while decoder.read(batch) != END:
            batch.clear()


def test_a_cut_or_corrupt_file_is_refused(recording):
    whole, rng = recording("chase").read_bytes(), random.Random(1)
    with xopen(recording("chase"), "rb") as file:
        plain = file.read()
    flips = [rng.randrange(len(whole)) for _ in range(5)]
    bad = [whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :] for at in flips]
    for data in [*bad, whole[:-1], whole[: len(whole) // 2], plain[:-30], whole + whole]:
        Path("bad.rec").write_bytes(data)
        with pytest.raises(emu.InputError, match=r"bad\.rec.*damaged or cut short"):
            read_through("bad.rec")
    for version, advice in [(1, "record it again"), (3, "upgrade emu")]:
        Path("bad.rec").write_bytes(plain[:16] + bytes([version]) + plain[17:])
        with pytest.raises(emu.InputError, match=rf"has format {version}, .* {advice}"):
            read_through("bad.rec")


def test_only_a_recording_is_overwritten(cli, recording):
    Path("input.txt").write_text("precious")
    assert "is not a recording" in cli("record", "-o", "input.txt", "--", "true").stderr
    assert Path("input.txt").read_text() == "precious"
    shutil.copy(recording("chase"), "old.rec")
    assert cli("record", "-o", "old.rec", "--", "true").returncode == 0
    assert Path("old.rec").read_bytes() != recording("chase").read_bytes()


def test_what_is_missing_is_named(cli, monkeypatch, tmp_path):
    def refusal(*command):
        done = cli("record", "--", *command)
        assert done.returncode == 2
        return done.stderr

    Path("app").touch(0o755)
    assert "write ./app" in refusal("app")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("CC", "absent-cc")
    assert "no C compiler 'absent-cc'; install" in refusal("/bin/true")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert "needs valgrind; install" in refusal("/bin/true")
    Path("bin").mkdir()
    Path("bin/valgrind").touch(0o755)
    assert "headers and libraries are not in" in refusal("/bin/true")
    monkeypatch.setattr(sys, "platform", "darwin")
    assert "record on Linux" in refusal("/bin/true")
