"""Profiles of scenarios and traces, against counts that are worked out from the steps."""

import json
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

import emu
from emu.profiling.ranking import VIEWS
from emu.runs.machine import Machine
from emu.traces.files import watcher

SHOP = """\
procedures:
  fill:
    args: [cell, n]
    steps:
      - for: {name: i, from: 0, to: n, do: [{write: {at: cell + 4 * i, value: i}}]}
      - compute: 500
processes:
  app:
    globals: {first: 0, total: 0}
    threads:
      main:
        steps:
          - alloc: {size: 400, as: small}
          - alloc: {size: 8KiB, as: large}
          - call: fill(small, 30)
          - touch: {at: large, span: 8KiB, stride: 64}
          - let: {total: 7}
          - compute: 9000
          - free: small
          - free: large
"""
UNTRACKED = {"heap.track_accesses": False, "cpu.step_cycles": 1}


@pytest.fixture
def shop():
    Path("shop.yaml").write_text(SHOP)
    return "shop.yaml"


def column(run, by, metric):
    rows = emu.profile(run, by)["rows"]
    return {row["name"]: row["metrics"][metric] for row in rows if row["metrics"][metric]}


def assert_adds_up(result):
    cores = result.config["cpu"]["cores"]
    for by in VIEWS:
        rows = emu.profile(result, by)["rows"]
        for name in rows[0]["metrics"]:
            counts = [row["metrics"][name] for row in rows]
            of_cores = cores if name in ("cycles.total", "time.nanoseconds") else 1
            assert sum(counts) == round(result.metrics[name] * of_cores), (by, name)
            assert min(counts) >= 0, (by, name)


def test_each_access_goes_to_its_line_function_and_allocation(shop):
    result = emu.run(shop, set=UNTRACKED)
    by_line = {"shop.yaml:5": 30, "shop.yaml:15": 1, "shop.yaml:16": 128, "shop.yaml:17": 1}
    assert column(result, "line", "accesses") == by_line
    assert column(result, "function", "accesses") == {"fill": 30, "app/main": 130}
    by_allocation = {"shop.yaml:13": 30, "shop.yaml:14": 128, "stack of app/main": 1, "total": 1}
    assert column(result, "allocation", "accesses") == by_allocation
    assert column(result, "region", "accesses") == {"chunk app/main": 159, "chunk app/data": 1}


def test_a_line_pays_for_what_is_not_an_access(shop):
    result = emu.run(shop, set=UNTRACKED)
    compute = column(result, "line", "cycles.compute")
    assert (compute["shop.yaml:6"], compute["shop.yaml:18"]) == (501, 9001)
    assert column(result, "line", "cycles.heap").keys() == {
        f"shop.yaml:{n}" for n in (13, 14, 19, 20)
    }
    sizes = {"shop.yaml:13": 400, "shop.yaml:14": 8192}
    assert column(result, "allocation", "heap.requested_bytes") == sizes
    assert column(result, "line", "cycles.switch").keys() == {"(switch)"}


@pytest.mark.parametrize(
    ("scenario", "settings"),
    [
        ("tour", {}),
        ("tour", {"cpu.cores": 2, "caches.l1d.size": "1KiB", "cpu.window": 8}),
        ("tour", {"kernel.scheduler": "srtf", "paging.policy": "lru", "paging.frames": 24}),
    ],
)
def test_the_rows_add_up(scenario, settings):
    assert_adds_up(emu.run(scenario, set=settings))


def test_a_wait_for_a_page_goes_to_the_access_that_needed_it():
    Path("p.yaml").write_text(
        "config: {paging: {policy: lru, frames: 1}}\n"
        "processes:\n  app:\n    layout: flat\n    threads:\n      main:\n        steps:\n"
        "          - write: 0x1000\n          - compute: 5\n          - read: 0x2000\n"
        "          - read: 0x1000\n      other: {steps: [{sleep: 1000}, {compute: 10}]}\n"
    )
    result = emu.run("p.yaml")
    assert column(result, "line", "paging.faults") == {f"p.yaml:{n}": 1 for n in (8, 10, 11)}
    assert {"p.yaml:11"} <= column(result, "line", "cycles.io_wait").keys() - {"p.yaml:9"}
    assert_adds_up(result)


def test_an_object_stays_with_its_line_when_a_collector_moves_it():
    Path("gc.yaml").write_text(
        "config: {heap: {collector: copying, track_accesses: false}}\n"
        "classes: {Box: {fields: [n]}}\n"
        "steps:\n"
        "  - new: {class: Box, as: a}\n"
        "  - new: {class: Box, as: b}\n"
        "  - gc.collect:\n"
        "  - repeat: {times: 5, do: [{let: {x: a.n}}]}\n"
        "  - repeat: {times: 9, do: [{let: {x: b.n}}]}\n"
    )
    result = emu.run("gc.yaml")
    assert len(list(result.events("gc.move"))) == 2
    assert column(result, "allocation", "accesses.read") == {"gc.yaml:4": 5, "gc.yaml:5": 9}
    assert_adds_up(result)


PCS = [0x400100] * 3 + [0xFFFFFFFF81000000] * 2


def champsim(pc, address):
    return struct.pack("<Q8x16xQ24x", pc, address)


@pytest.mark.parametrize(
    ("name", "record"),
    [
        ("t.lackey", lambda pc, address: f"I  {pc:08x},4\n L {address:08x},4\n".encode()),
        ("t.pin", lambda pc, address: f"{pc:#x}: R {address:#x}\n".encode()),
        ("t.champsim", champsim),
    ],
)
def test_a_trace_is_profiled_by_program_counter(name, record):
    Path(name).write_bytes(b"".join(record(pc, 0x10000 + 0x1000 * i) for i, pc in enumerate(PCS)))
    result = emu.replay(name, format=name[2:], set={"mmu.address_bits": 64})
    for by in ("function", "line"):
        assert column(result, by, "accesses.read") == {"0x400100": 3, "0xffffffff81000000": 2}
    assert_adds_up(result)
    assert emu.explain(result)["accesses"][0]["function"] in map(hex, PCS)


def test_a_warm_up_is_left_out():
    Path("t.pin").write_text("".join(f"{pc:#x}: R 0x5000\n" for pc in [0x10] * 4 + [0x20] * 3))
    result = emu.replay("t.pin", format="pin", warmup=3)
    assert column(result, "line", "accesses") == {"0x10": 1, "0x20": 3}
    assert column(result, "line", "paging.faults") == {}
    assert_adds_up(result)


def test_the_command_ranks_and_sums_the_rest(cli, shop):
    cli("run", shop, "-s", "heap.track_accesses=false")
    lines = cli("profile", "--by", "line", "--sort", "accesses", "--top", "1").stdout.splitlines()
    assert lines[0].split()[:3] == ["share", "accesses", "cycles.total"]
    assert re.match(r" 80.0% +128 .* shop.yaml:16  - touch: ", lines[1])
    assert re.match(r" 20.0% +32 .* \(\d+ more\)$", lines[2])
    assert re.match(r"100.0% +160 .* total$", lines[3])
    rows = json.loads(cli("profile", "latest", "--by", "line", "--json").stdout)["rows"]
    cycles = [row["metrics"]["cycles.total"] for row in rows]
    assert cycles == sorted(cycles, reverse=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--by", "lines"], "did you mean 'line'"),
        (["--sort", "tlb.miss"], "did you mean 'tlb.misses'"),
        (["-m", "memory.peak_bytes"], "known only for the whole run"),
        (["--top", "0"], "write 1 or more"),
    ],
)
def test_a_bad_option_is_refused(cli, shop, arguments, message):
    cli("run", shop)
    done = cli("profile", *arguments)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr


def test_only_the_first_profile_runs_it_again(shop, monkeypatch):
    emu.run(shop, out="run")
    runs, run = [], Machine.finish
    monkeypatch.setattr(Machine, "finish", lambda self: runs.append(self) or run(self))
    first = emu.profile("run", "line")
    emu.profile("run", "allocation", "tlb.misses")
    assert len(runs) == 1
    Path("run/profile.json").write_text('{"stamp": ')
    assert (emu.profile("run", "line"), len(runs)) == (first, 2)


def test_progress_is_told_and_changes_no_row(shop):
    shares = []
    token = watcher.set(lambda name, share: shares.append(share))
    watched = emu.profile(emu.run(shop), "line")
    watcher.reset(token)
    assert shares == sorted(shares)
    assert shares[0] < 0.1 < 0.9 < shares[-1]
    assert watched == emu.profile(emu.run(shop), "line")


def test_a_trace_that_has_changed_is_not_profiled(cli):
    Path("t.pin").write_text("0x10: R 0x5000\n")
    cli("replay", "t.pin", "--format", "pin")
    Path("t.pin").write_text("0x20: R 0x5000\n")
    done = cli("profile")
    assert (done.returncode, "t.pin has changed" in done.stderr) == (2, True)


def test_explain_names_the_procedure_and_line(cli, shop):
    result = emu.run(shop, set=UNTRACKED, out="run")
    seq = next(event["seq"] for event in result.events("access") if event["line"] == 5)
    assert "made by fill, at shop.yaml:5" in cli("explain", "run", "--seq", seq).stdout


@pytest.mark.skipif(not shutil.which("callgrind_annotate"), reason="needs valgrind")
def test_callgrind_annotate_reads_the_export(cli, shop):
    emu.run(shop, set=UNTRACKED, out="run")
    assert cli("export", "run", "--to", "callgrind").returncode == 0
    options = ["--show=accesses", "--sort=accesses", "--threshold=100", "--auto=yes"]
    done = subprocess.run(
        ["callgrind_annotate", *options, "run.callgrind"], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    for count, text in [(160, "PROGRAM TOTALS"), (30, "shop.yaml:fill"), (128, "- touch:")]:
        assert re.search(rf"^ *{count} \(.*%\) +{text}", done.stdout, re.MULTILINE), text
