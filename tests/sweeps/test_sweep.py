import gzip
import json
import os
import pty
import signal
from contextlib import suppress
from pathlib import Path

import pytest
from support import DATA, one_thread

import emu

pytestmark = pytest.mark.once

BELADY = "1 2 3 4 1 2 5 1 2 3 4 5"
ENTRIES = ["--vary", "mmu.tlb.entries=2..16x2"]


@pytest.fixture(autouse=True)
def _trace(_scratch_folder):
    Path("belady.pages").write_text(BELADY)


def rows_of(done):
    return json.loads(done.stdout)["rows"]


def test_a_sweep_shows_beladys_anomaly_in_grid_order(cli):
    grid = ["--vary", "paging.policy=fifo,lru", "--vary", "paging.frames=3..4"]
    done = cli("sweep", "belady.pages", *grid, "--json")
    assert done.returncode == 0
    assert [(*row["set"].values(), row["metrics"]["paging.faults"]) for row in rows_of(done)] == [
        ("fifo", 3, 9),
        ("fifo", 4, 10),
        ("lru", 3, 10),
        ("lru", 4, 8),
    ]
    assert json.loads(done.stdout)["best"] == {"paging.policy": "lru", "paging.frames": 4}
    shown = cli(
        "sweep", "belady.pages", *grid[2:], "-s", "paging.policy=fifo", "--most", "paging.faults"
    )
    assert "Most paging.faults: paging.frames=4" in shown.stdout


def test_each_cell_equals_a_run_of_its_own_whatever_the_number_of_jobs():
    scenario = one_thread(
        [{"touch": {"span": "pages * 4K", "count": 300, "pattern": "uniform"}}], "flat"
    )
    scenario["params"] = {"pages": 1}
    vary = {"config": ["arm926", "arm1176"], "params.pages": "8,200", "mmu.tlb.entries": [4, 16]}
    one, three = (emu.sweep(scenario, vary, seed=5, seeds=2, jobs=jobs) for jobs in (1, 3))
    assert one.rows == three.rows
    assert [row["seed"] for row in one.rows] == [5, 6] * 8
    for row in one.rows:
        config, pages, entries = row["set"].values()
        alone = emu.run(
            scenario, config, {"mmu.tlb.entries": entries}, {"pages": pages}, row["seed"]
        )
        assert row["metrics"] == alone.metrics
    last = one.points[-1]
    a, b = (row["metrics"]["tlb.misses"] for row in last.rows)
    assert a != b
    assert last.metrics["tlb.misses"] == (a + b) / 2
    assert last.margin("tlb.misses") == pytest.approx(12.706 * abs(a - b) / 2, rel=1e-4)
    assert one.frame()["tlb.misses"][-1] == b
    assert one.frame(means=True)["tlb.misses.ci95"][-1] == last.margin("tlb.misses")


def test_a_parsed_trace_gives_the_same_as_the_file():
    lines = gzip.decompress((DATA / "vm/sort-200k.lackey.gz").read_bytes()).splitlines(True)
    Path("sort.lackey").write_bytes(b"".join(lines[:10_000]))
    Path("blocks.rep").write_text("0\n2\n4\n1\na 0 100\na 1 5000\nr 0 900\nf 1\n")
    traces = {"sort.lackey": {"only": "data"}, "belady.pages": {}, "blocks.rep": {}}
    for trace, arguments in traces.items():
        for row in emu.sweep(trace, {"mmu.page_size": "1K,16K"}, **arguments).rows:
            assert row["metrics"] == emu.replay(trace, set=row["set"], **arguments).metrics


def test_a_trace_is_parsed_once(cli, byte_pages):
    Path("belady.bin").write_bytes(bytes(map(int, BELADY.split())))
    options = ["--plugin", "byte_pages.py", "--format", "byte_pages", "--jobs", 2, "--json"]
    options += ["-s", "mmu.tlb.ways=2"]
    done = cli("sweep", "belady.bin", "--vary", "mmu.page_size=4K,16K", *ENTRIES, *options)
    assert [row["metrics"]["paging.faults"] for row in rows_of(done)] == [5] * 4 + [2] * 4
    assert byte_pages.read_text() == "x"


def test_the_pareto_front_is_every_point_that_none_beats():
    Path("spread.txt").write_text("".join(f" L {i * 37 % 101 * 3000:x},4\n" for i in range(300)))
    sweep = emu.sweep("spread.txt", {"mmu.page_size": "1K..64Kx2", "mmu.tlb.entries": "4,256,512"})
    costs = {p: (p.metrics["cycles.total"], p.metrics["memory.peak_bytes"]) for p in sweep.points}

    def beaten(a):
        return any(b != a and b[0] <= a[0] and b[1] <= a[1] for b in costs.values())

    assert set(sweep.pareto()) == {point for point, cost in costs.items() if not beaten(cost)}
    assert 1 < len({costs[point] for point in sweep.pareto()}) < len(sweep.pareto())


def test_cases_are_an_axis_and_expectations_fail_nothing(cli):
    scenario = one_thread([{"assert": "n < 3"}]) | {
        "params": {"n": 0},
        "cases": [{"name": "1"}, {"name": "two", "expect": {"output": ["never"]}}],
    }
    Path("s.json").write_text(json.dumps(scenario))
    done = cli("sweep", "s.json", "--vary", "params.n=1,2", "--json")
    assert done.returncode == 0
    assert [row["set"]["case"] for row in rows_of(done)] == ["1", "1", "two", "two"]
    assert rows_of(done)[2]["expectations"] == {"held": 0, "total": 1}
    done = cli("sweep", "s.json", "--vary", "params.n=2,3", "--case", "1")
    assert done.returncode == 1
    assert "failed params.n=3: panic in app/main" in done.stdout


def test_a_varied_plugin_keeps_the_options_that_are_set():
    settings = {"paging.frames": 3, "paging.policy.load_referenced": False}
    sweep = emu.sweep("belady.pages", {"paging.policy": "clock,fifo"}, set=settings)
    assert sweep.rows[0]["ok"]
    assert "load_referenced" in sweep.rows[1]["error"]


def test_failing_cells_are_named_and_the_rest_go_on(cli, orders):
    orders.give(4, "crash")
    orders.give(8, "raise")
    grid = ["--vary", "mmu.tlb.entries=2,3,4,8,16", "-s", "mmu.tlb.ways=2", "--jobs", 2]
    done = cli("sweep", "belady.pages", *grid, *orders.options)
    assert done.returncode == 1
    assert (
        "failed mmu.tlb.entries=3: --vary mmu.tlb.entries: 3 entries do not divide" in done.stdout
    )
    assert "failed mmu.tlb.entries=4: the process that ran it crashed" in done.stdout
    assert "`__init__` of Obedient raised ZeroDivisionError: oops" in done.stdout
    assert "2 of 5 cells ok" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--vary", "mmu.tlb.entris=1..999"], "--vary mmu.tlb.entris: unknown key 'entris'"),
        (["--vary", "params.x=1,2"], "--vary params.x: unknown param"),
        (["--vary", "mmu.page_size=3,5"], "out of range"),
        (["--vary", "mmu.levels"], "write a name, then ="),
        ([*ENTRIES, *ENTRIES], "varied twice"),
        ([*ENTRIES, "-s", "mmu.tlb.entries=4"], "also set"),
        ([], "nothing varies"),
        (["--seeds", 0], "--seeds: write 1 or more"),
        ([*ENTRIES, "--seeds", 10**18], "over the limit of 50,000"),
        (["--seeds", 2, "--seed", 2**63 - 1], "--seed"),
        ([*ENTRIES, "--jobs", 0], "--jobs: write 1 or more"),
        ([*ENTRIES, "-m", "tlb.mises"], "did you mean 'tlb.misses'"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(cli, arguments, message):
    done = cli("sweep", "belady.pages", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert not Path("logs").exists()


def test_a_bad_record_in_the_trace_is_bad_input(cli):
    Path("bad.lackey").write_text(" L 1000,4\n L 10zz,4\n")
    done = cli("sweep", "bad.lackey", *ENTRIES, "-s", "mmu.tlb.ways=1")
    assert done.returncode == 2
    assert "bad.lackey:2:" in done.stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_sweep_resumes(cli, orders, start, until, stop):
    command = ["sweep", "belady.pages", *ENTRIES, "-s", "mmu.tlb.ways=1", *orders.options, "--json"]
    journal = Path("logs/belady-sweep-1/cells.jsonl")
    orders.give(8, "wait")
    child = start("emu", *command, "--jobs", 2)
    until(lambda: journal.exists() and journal.read_text().count("\n") == 3 and orders.pids(8))
    child.send_signal(stop)
    _, errors = child.communicate(timeout=60)  # the pipes close only when the workers have gone
    assert child.returncode == (130 if stop == signal.SIGINT else -stop)
    assert "Traceback" not in errors
    assert ("again to resume" in errors) == (stop == signal.SIGINT)
    assert "has 3 of its 4 cells" in cli("report", "latest").stderr
    with journal.open("a") as file:
        file.write('{"cell":2,"sta')
    orders.cancel(8, "wait")
    resumed = cli(*command)
    assert "3 of 4 cells are done" in resumed.stderr
    assert [len(orders.pids(entries)) for entries in (2, 4, 8, 16)] == [1, 1, 2, 1]
    assert cli("report", "belady-sweep-1").returncode == 0
    assert resumed.stdout == cli(*command).stdout


def test_cells_of_changed_inputs_are_not_reused_and_a_finished_sweep_is_kept(cli):
    command = ["sweep", "belady.pages", "--vary", "paging.frames=3,4", "-o", "out", "--json"]
    first = cli(*command)
    assert cli(*command).stdout == first.stdout
    assert "another sweep is here" in cli(*command, "--seeds", 2).stderr
    Path("belady.pages").write_text("77 88")
    assert "inputs have changed" in cli(*command).stderr
    Path("out/INCOMPLETE").touch()
    assert [row["metrics"]["accesses"] for row in rows_of(cli(*command))] == [2, 2]


def test_a_terminal_shows_progress(start):
    ours, theirs = pty.openpty()
    child = start(
        "emu", "sweep", "belady.pages", "--vary", "paging.frames=1..6", "--json", stderr=theirs
    )
    os.close(theirs)
    shown = b""
    with suppress(OSError):
        while piece := os.read(ours, 4096):
            shown += piece
    os.close(ours)
    assert b"0/6" in shown
    assert len(json.loads(child.stdout.read())["rows"]) == 6


def test_control_characters_in_a_name_do_not_reach_the_terminal(cli):
    cases = [{"name": "\x1b[31m[red]a"}, {"name": "b"}]
    Path("s.json").write_text(json.dumps(one_thread(["yield"]) | {"cases": cases}))
    shown = cli("sweep", "s.json").stdout
    assert "\\x1b[31m[red]a" in shown
    assert "\x1b" not in shown


def test_allocators_are_ranked_by_their_heaps_and_not_by_the_pages_that_they_touch(cli):
    """Buddy rounds each block up to 128 KiB, and has no headers to write."""
    Path("big.rep").write_text("4 4\n" + "".join(f"a {n} 70000\n" for n in range(4)))
    command = ["sweep", "big.rep", "--vary", "heap.allocator=buddy,tlsf"]
    document = json.loads(cli(*command, "--json").stdout)
    buddy, tlsf = (row["metrics"] for row in document["rows"])
    assert buddy["heap.peak_size"] == 4 * 128 * 1024
    assert all(buddy[name] <= tlsf[name] for name in ("cycles.total", "memory.peak_bytes"))
    assert {"heap.allocator": "tlsf"} in document["pareto"]
    heading = cli(*command).stdout.split()[1:4]
    assert heading == ["cycles.total", "heap.peak_size", "heap.utilisation"]


def test_the_table_shows_what_the_varied_keys_act_on():
    Path("t.rw").write_text("".join(f"0x{page}000 W\n" for page in BELADY.split()))
    sweep = emu.sweep("t.rw", {"paging.frames": "3,5"})
    assert sweep.headline_metrics()[2:] == ["paging.faults", "paging.writebacks"]


def test_keys_may_vary_together():
    layers = [
        {"paging": {"frames": 3, "policy": "fifo"}},
        {"paging": {"frames": 4, "policy": "lru"}},
    ]
    sweep = emu.sweep("belady.pages", {"config": layers, "mmu.l2_tlb": {"entries": 8}})
    assert sweep.frame()["paging.faults"].to_list() == [9, 8]
