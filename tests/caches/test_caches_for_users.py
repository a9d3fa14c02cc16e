"""Caches in summaries, comparisons, sweeps, curves and exports, and what a trace's cycles mean."""

import json
import random
import shlex
from pathlib import Path

import polars as pl
import pytest
from support import blocks, one_thread, refusal, run

import emu

L1D = ("-s", "caches.l1d={size: 128, ways: 1, classify: true}")
NO_DEPENDENCES = "the trace has no dependences"


@pytest.fixture(autouse=True)
def _trace(_scratch_folder):
    """40 instructions in one line. Their data takes turns in the other set, and half is written."""
    Path("t.lackey").write_text("I  0,4\n S 40,4\nI  4,4\n L c0,4\n" * 20)


def test_a_summary_has_a_row_for_each_cache(cli):
    out = cli("replay", "t.lackey", *L1D).stdout
    row = "l1d      41 of 80 lookups missed (51.25%), 1,025 per 1,000 instructions, 20 write-backs"
    assert row in out
    assert "misses: 3 compulsory, 38 capacity" in out
    assert "accesses 80 by 40 instructions" in out
    assert " us)" in out


@pytest.mark.once
def test_on_flat_costs_a_traces_cycles_are_nominal(cli):
    out = cli("replay", "t.lackey", "-s", "cpu.active_power=1W").stdout
    assert out.splitlines()[0].endswith(" nominal cycles")
    assert "energy" not in out
    clocks = ("-c", "cpu.clock=1GHz", "-c", "cpu.clock=2GHz")
    for out in (
        cli("compare", "t.lackey", *clocks).stdout,
        cli("sweep", "t.lackey", "--vary", "cpu.clock=1GHz,2GHz").stdout,
    ):
        assert "are nominal" in out
        assert not any(word in out for word in ("energy", "nanoseconds", " us"))
    assert not run(one_thread([{"compute": 1}])).summary["nominal"]


def test_time_in_nanoseconds():
    metrics = run(
        one_thread([{"compute": 5000}]), config="ideal", set={"cpu.clock": "2GHz"}
    ).metrics
    assert metrics["time.nanoseconds"] == 2500


@pytest.mark.once
def test_a_trace_with_no_dependences_says_what_was_assumed(cli):
    assert NO_DEPENDENCES not in cli("replay", "t.lackey", *L1D).stdout
    assert NO_DEPENDENCES in cli("replay", "t.lackey", "-s", "cpu.window=8").stdout
    assert NO_DEPENDENCES in cli("sweep", "t.lackey", "--vary", "cpu.window=1,8").stdout
    compared = emu.compare("t.lackey", config=["cpu.window=4", "cpu.window=8"])
    assert [NO_DEPENDENCES in each for each in compared.warnings] == [True]
    Path("t.din").write_text("0 a0\n")
    assumed = emu.replay("t.din", set={"cpu.window": 8}, format="din").summary["assumed"]
    assert "each access is assumed to be one" in assumed[1]


@pytest.mark.parametrize(("dependent", "cycles"), [(False, 1 + 104 + 9), (True, 1 + 10 * 104)])
def test_a_touch_can_be_dependent(dependent, cycles):
    config = {
        "caches": {"l1d": {"size": "4KiB"}},
        "cpu": {"window": 64, "outstanding_misses": 16},
        "memory": {"access_cycles": 100},
        "mmu": {"tlb": {"hit_cycles": 0}},
    }
    steps = [{"read": 0}, {"touch": {"at": 64, "stride": 64, "count": 10, "dependent": dependent}}]
    accesses = run(one_thread(steps, "flat"), config=config).of("access")
    assert sum(each["cycles"] for each in accesses[1:]) == cycles


def test_writes_alone_cannot_be_dependent():
    steps = [{"touch": {"count": 3, "writes": 1, "dependent": True}}]
    assert "has no effect" in refusal(one_thread(steps, "flat"))


@pytest.mark.once
def test_sweeps_and_comparisons_lead_with_the_cache_that_varies(cli):
    options = (*L1D, "-s", "caches.l2.size=1KiB")
    out = cli("sweep", "t.lackey", *options, "--vary", "caches.l1d.size=128,256").stdout
    assert "l1d.misses" in out.splitlines()[0]
    out = cli(
        "compare", "t.lackey", *options, *("-c", "caches.l2.ways=4", "-c", "caches.l2.ways=8")
    )
    assert "l2 missed equally often (3 times)" in out.stdout


def test_a_cache_that_one_run_lacks_is_told_by_its_size(cli):
    columns = ("-c", "replay", "-c", "caches.l1d.size=1KiB")
    out = cli("compare", "t.lackey", *columns).stdout
    assert ("caches.l1d.size" in out, "caches.l1d.ways" in out) == (True, False)
    out = cli(
        "compare", "t.lackey", *columns, "-c", "caches.l1d.size=1KiB,caches.l1d.line=8"
    ).stdout
    assert "caches.l1d.line " in out


def test_a_curve_by_line_gives_the_misses_of_each_fully_associative_cache(cli):
    rng = random.Random(0)
    Path("t").write_text("".join(f" L {rng.randrange(900):x},8\n" for _ in range(400)))
    found = json.loads(cli("curve", "t", "--line", "32", "--json").stdout)
    assert (found["line_size"], found["distinct_lines"]) == (32, 29)
    for row in found["curve"][::7]:
        l1d = {"size": 32 * row["lines"], "line": 32, "ways": "full"}
        assert emu.replay("t", set={"caches.l1d": l1d}).metrics["l1d.misses"] == row["misses"]
    assert "to 29 lines of 32 B" in cli("curve", "t", "--line", "32").stdout


def test_a_curve_by_line_needs_addresses_and_a_power_of_two(cli):
    Path("pages").write_text("1 2 3 1")
    assert "names pages" in cli("curve", "pages", "--format", "pages", "--line", "64").stderr
    assert "power of two" in cli("curve", "t.lackey", "--line", "48").stderr


def test_walks_and_misses_survive_every_export(cli):
    result = emu.replay("t.lackey", set={"caches.l1d.size": 128}, out="run")
    walks = [each.get("walks") for each in result.events("access")]
    assert walks[0][0]["valid"] is False
    for to in ("csv", "parquet", "perfetto"):
        assert cli("export", "run", "--to", to, "-o", f"out.{to}").returncode == 0
    for frame in (result.events_frame(), pl.read_csv("out.csv"), pl.read_parquet("out.parquet")):
        column = frame.filter(pl.col("event") == "access")["walks"]
        assert [each and json.loads(each) for each in column] == walks
        assert (frame["event"] == "l1d.miss").sum() == result.metrics["l1d.misses"]
    assert "l1d misses" in Path("out.perfetto").read_text()


def test_a_report_has_the_caches(cli):
    cli("replay", "t.lackey", *L1D, "-o", "run")
    cli("report", "run", "-o", "run.html")
    page = Path("run.html").read_text("utf-8")
    assert all(text in page for text in ('id="caches-chart"', "L1D miss rate", "51.25%"))


@pytest.mark.once
def test_the_manuals_examples_print_what_it_shows(cli):
    for name, text in zip(("walk.yaml", "chase.yaml"), blocks("caches.md", "yaml"), strict=True):
        Path(name).write_text(text)
    for block in blocks("caches.md", "console") + blocks("caches.md", "sh"):
        command, *lines = block.removeprefix("$ ").splitlines()
        done = cli(*shlex.split(command)[1:])
        assert done.returncode == 0
        assert set(lines) <= set(done.stdout.splitlines())
