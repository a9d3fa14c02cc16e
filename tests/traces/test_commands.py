"""`emu replay` and `emu curve`, as users run them."""

import gzip
import json
import random
import sys
from pathlib import Path

import pytest
from support import DATA, manual_plugin, one_thread

import emu
from emu.runs.folder import RunFolder
from emu.runs.machine import Machine
from emu.runs.plan import prepare

BELADY = b"1, 2, 3, 4, 1, 2, 5, 1, 2, 3, 4, 5"


def test_standard_input_is_spooled_into_a_folder_that_reruns(cli, stdin):
    stdin(gzip.compress(BELADY))
    done = cli(
        "replay", "-", "-s", "paging.policy=opt", "-s", "paging.frames=3", "--json", "-o", "a"
    )
    summary = json.loads(done.stdout)
    assert summary["metrics"]["paging.faults"] == 7
    folder = RunFolder(Path("a").rename("b"))
    assert Machine(prepare(folder.request())).run() == summary


def test_a_bad_setting_does_not_lose_standard_input(cli, stdin):
    stdin(BELADY)
    done = cli("replay", "-", "-s", "paging.frames=lots", "-o", "a")
    assert done.returncode == 2
    assert "kept in a/stdin.trace" in done.stderr
    assert Path("a/stdin.trace").read_bytes() == BELADY


def test_skipping_is_opt_in_and_counted(cli):
    Path("t").write_text(" L 10,4\nHello, world\n S 20,4\n")
    refused = cli("replay", "t")
    assert (refused.returncode, refused.stderr[:6]) == (2, "t:2:1:")
    metrics = json.loads(cli("replay", "t", "--skip-bad", "--json").stdout)["metrics"]
    assert (metrics["accesses"], metrics["trace.skipped_lines"]) == (2, 1)
    assert "1 bad line skipped" in cli("curve", "t", "--skip-bad").stdout


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_is_shown_on_a_terminal_only(cli, monkeypatch, terminal):
    Path("long[red].txt").write_bytes(BELADY)
    monkeypatch.setattr("emu.cli.trace_progress.QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setenv("TERM", "xterm")
    done = cli("replay", "long[red].txt", "--json")
    assert json.loads(done.stdout)["ok"]
    assert ("long[red].txt" in done.stderr) == terminal


def test_a_format_from_a_plugin(cli):
    Path("stores.py").write_text(manual_plugin("stores"))
    Path("t").write_text("a000\nb000\na004")
    done = cli("replay", "t", "--plugin", "stores.py", "--format", "stores", "--json")
    metrics = json.loads(done.stdout)["metrics"]
    assert (metrics["accesses"], metrics["paging.faults"]) == (3, 2)


def test_the_curve_of_beladys_string(cli, stdin):
    stdin(BELADY)
    found = json.loads(cli("curve", "-", "--window", "5", "--json").stdout)
    assert [tuple(row.values()) for row in found["curve"]] == [*enumerate([12, 12, 10, 8, 5], 1)]
    assert found["working_set"] == [4, 4, 2]


def test_the_curve_agrees_with_a_plain_lru_stack():
    rng = random.Random(4)
    pages = [int(rng.paretovariate(0.4)) % 150 for _ in range(4000)]
    Path("t").write_text(",".join(map(str, pages)))
    stack, distances = [], []
    for page in pages:
        distances.append(stack.index(page) if page in stack else len(pages))
        stack = [page, *(other for other in stack if other != page)]
    found = emu.curve("t", window=300)
    assert found.misses == [sum(d >= frames for d in distances) for frames in range(len(stack) + 1)]
    assert found.working_set == [len(set(pages[i : i + 300])) for i in range(0, 4000, 300)]


def test_the_curve_agrees_with_pycachesim_on_a_real_trace():
    cases = json.loads((DATA / "vm/tlb-lackey.json").read_text())["cases"]
    wanted = {"stream": "all", "page_size": 4096, "straddle": "split", "sets": 1, "policy": "lru"}
    expected = {case["ways"]: case["misses"] for case in cases if wanted.items() <= case.items()}
    found = emu.curve(DATA / "vm/sort-200k.lackey.gz")
    assert len(expected) > 2
    assert {ways: found.misses_with(ways) for ways in expected} == expected


def test_the_curve_takes_the_page_size_and_a_selection(cli):
    Path("t").write_text("I  0,4\n L 1000,4\n L 5000,4\n L 7fff,2\n")
    done = cli("curve", "t", "-s", "mmu.page_size=16KiB", "--only", "data", "--no-split")
    assert done.stdout.startswith("3 references to 2 pages of 16 KiB\n")


@pytest.mark.once
@pytest.mark.parametrize("command", [["curve"], ["sweep", "--seeds", 2]])
def test_a_faulty_format_is_reported_at_its_line(cli, command):
    Path("faulty.py").write_text(
        "from emu.traces.text import TextReader\n"
        "class Faulty(TextReader):\n"
        "    def parse(self, data, i, batch):\n"
        "        return 1 / 0\n"
    )
    Path("t").write_text("a000")
    done = cli(*command, "t", "--plugin", "faulty.py", "--format", "faulty")
    assert done.returncode == 2
    assert "faulty.py:4:1: `parse` of Faulty raised ZeroDivisionError" in done.stderr


@pytest.mark.parametrize("given", [BELADY.decode(), "[1 2 3 4 1 2 5 1 2 3 4 5]"])
def test_a_param_may_hold_the_pages(given):
    scenario = one_thread([{"replay": {"pages": "refs"}}], "flat") | {"params": {"refs": "0"}}
    settings = {"paging.policy": "fifo", "paging.frames": 3}
    assert emu.run(scenario, set=settings, params={"refs": given}).metrics["paging.faults"] == 9


def test_a_curves_json_is_its_summary(cli):
    Path("t").write_text("0x0 R\n0x1000 R\n0x0 R\n")
    printed = json.loads(cli("curve", "t", "--json").stdout)
    assert printed["curve"] == [{"frames": 1, "misses": 3}, {"frames": 2, "misses": 2}]
    assert printed == emu.curve("t").summary
