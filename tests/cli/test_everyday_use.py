"""What a user does between commands: move things, name a folder of runs, mix up options."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import environment

import emu

CLOCKS = ("-c", "cpu.clock=1MHz", "-c", "cpu.clock=4MHz,memory.access_cycles=20")


def test_a_project_that_is_moved_whole_can_still_be_run_again(cli, cli_json):
    Path("project").mkdir()
    Path("project/t.din").write_text("0 1000\n0 2000\n0 1000\n")
    cli("replay", "project/t.din", "--format", "din", "--log", "off", "-o", "project/logs/run")
    shutil.move("project", "elsewhere")
    found = cli_json("log", "elsewhere/logs/run", "--event", "access")
    assert [event["address"] for event in found] == ["0x1000", "0x2000", "0x1000"]
    Path("elsewhere/t.din").write_text("0 3000\n0 2000\n0 3000\n")
    changed = cli("log", "elsewhere/logs/run", "--event", "access")
    assert not changed.stdout
    assert "has changed" in changed.stderr


def test_a_folder_of_runs_is_compared_and_drawn_whole(cli, cli_json, paging):
    cli("compare", paging, "-c", "paging.frames=2", "-c", "paging.frames=3", "-o", "both")
    assert cli_json("compare", "both")["config"] == {"paging.frames": [2, 3]}
    cli("report", "both", "-o", "both.html")
    page = Path("both.html").read_text("utf-8")
    assert "<h1>paging: frames=2 · frames=3 " in page
    assert "both/paging-2" in page
    assert "both holds several runs" in cli("log", "both").stderr


def test_runs_with_other_clocks_are_also_given_in_time(cli, cli_json, paging):
    found = cli_json("compare", paging, *CLOCKS)
    slow, fast = found["metrics"]["cycles.total"]
    assert slow < fast
    assert found["seconds"] == [slow / 1e6, fast / 4e6]
    assert "The clocks differ" in cli("compare", paging, *CLOCKS).stdout
    alike = cli("compare", "paging-1", "paging-3").stdout
    assert "cycles.total" in alike
    assert "clocks" not in alike


def test_a_sweep_over_clocks_names_the_quickest_point(cli, paging):
    swept = cli("sweep", paging, "--vary", "cpu.clock=1MHz,4MHz", "--jobs", 1).stdout
    assert "Least time: cpu.clock=4MHz" in swept
    cli("report", "latest", "-o", "sweep.html")
    assert "The clocks differ" in Path("sweep.html").read_text("utf-8")


def test_compared_standard_input_is_kept_and_takes_the_trace_options(cli_json, stdin):
    stdin(b"0 1000\n2 2000\n1 3000\n")
    found = cli_json("compare", "-", "--format", "din", "--only", "data", *CLOCKS, "-o", "both")
    assert found["metrics"]["accesses"] == [2, 2]
    (trace,) = json.loads(Path("both/stdin-1/run.json").read_bytes())["traces"]
    assert Path(trace["path"]).is_relative_to(Path("both").resolve())


def test_a_sweep_that_logs_gives_each_cell_a_run_folder(cli, cli_json, paging):
    command = ("sweep", paging, "--vary", "paging.frames=2,3", "--jobs", 1)
    rows = cli_json(*command, "--log", "page.fault", "-o", "kept")["rows"]
    logs = [cli_json("log", Path("kept", row["run"]), "--stored") for row in rows]
    assert [[event["event"] for event in log] for log in logs] == [
        ["page.fault"] * 4,
        ["page.fault"] * 3,
    ]
    plain = cli_json(*command, "-o", "plain")["rows"]
    assert [row["metrics"] for row in plain] == [row["metrics"] for row in rows]
    assert not Path("plain/runs").exists()
    assert "this is a sweep" in cli("log", "plain").stderr


def test_seeds_that_fail_alike_share_a_line(cli, paging):
    done = cli("sweep", paging, "--vary", "paging.frames=2,0", "--seeds", 3, "--jobs", 1)
    assert "failed paging.frames=0 seed=0,1,2: " in done.stdout


@pytest.mark.parametrize(
    "arguments",
    [("run", "-s", "hits=1"), ("run", "-s", "params.hits=1"), ("sweep", "--vary", "hits=1,2")],
)
def test_a_param_taken_for_a_config_key_is_named(cli, paging, arguments):
    done = cli(*arguments, paging)
    assert done.returncode == 2
    assert "'hits' is a param" in done.stderr


def test_latest_says_when_it_is_one_case_of_several(cli):
    cli("run", "belady_anomaly")
    assert "holds only the case" in cli("explain", "--findings").stderr


def test_a_trace_given_to_run_is_pointed_to_replay(cli):
    Path("t.din").write_text("0 1f00\n")
    assert "use `emu replay`" in cli("run", "t.din").stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no full device")
def test_output_to_a_full_disk_is_one_line_of_error(cli, paging):
    cli("run", paging)
    with open("/dev/full", "wb") as full:
        command = [sys.executable, "-m", "emu", "log", "--limit", "1"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, env=environment())
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)


@pytest.mark.skipif(not Path("/dev/stdout").exists(), reason="no such device")
def test_an_export_into_a_closed_pipe_leaves_no_files(cli, paging):
    cli("run", paging)
    Path("scratch").mkdir()
    reading, writing = os.pipe()
    command = [sys.executable, "-m", "emu", "export", "--to", "csv", "-o", "/dev/stdout"]
    in_scratch = environment(TMPDIR=str(Path("scratch").resolve()))
    os.close(reading)
    done = subprocess.run(
        command, stdout=writing, stderr=subprocess.PIPE, env=in_scratch, timeout=60
    )
    os.close(writing)
    assert not done.stderr
    assert not list(Path("scratch").glob("emu-*"))


def test_python_takes_lists_where_they_are_natural(paging):
    small, large = (emu.run(paging, set={"paging.frames": n}) for n in (2, 3))
    assert emu.compare([small, large]).metrics["paging.faults"] == [4, 3]
    assert len(list(small.events(["page.fault", "print"]))) == 5
    with pytest.raises(emu.InputError, match="two or more"):
        emu.compare(small)
    with pytest.raises(emu.InputError, match="cannot be changed"):
        emu.compare(small, large, set={"paging.frames": 4})
    with pytest.raises(emu.InputError, match=r"^gone\.py"):
        emu.run(paging, plugins="gone.py")
