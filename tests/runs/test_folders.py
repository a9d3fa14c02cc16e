"""Run folders: what they hold, and what is left when a run is cut off."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import emu
from emu.runs.folder import RunFolder, claim

ENDLESS = """\
config: {limits: {steps: none}}
processes:
  app:
    layout: flat
    threads: {main: {steps: [{touch: {at: 0, span: 1MiB, count: 1e15}}]}}
"""
FILES = ["config.yaml", "events.jsonl", "host.json", "run.json", "scenario.yaml", "summary.json"]


def start(*arguments, before=None, **environment):
    """The emu that this process imported, in a process of its own."""
    environment |= {"PYTHONPATH": str(Path(emu.__file__).parents[1])}

    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background job ignores it
        if before:
            before()

    return subprocess.Popen(
        [sys.executable, "-m", "emu", *arguments],
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=prepare,
    )


def assert_readable_and_incomplete(cli):
    assert Path("run/INCOMPLETE").exists()
    done = cli("log", "run", "--json", "-e", "tlb.miss,run.start")
    assert done.returncode == 0
    assert "did not finish" in done.stderr
    assert json.loads(done.stdout.splitlines()[0])["event"] == "run.start"
    assert "did not finish" in cli("compare", "run", "run").stderr


def test_reruns_are_identical_under_any_hash_seed():
    options = ["-p", "shots=1", "-s", "cpu.cores=2", "-s", "paging.policy=random"]
    options += ["-s", "paging.frames=20", "--log", "all"]
    for run in [start("run", "tour", *options, "-o", n, PYTHONHASHSEED=n) for n in "12"]:
        assert run.communicate()[1] == ""
    assert sorted(path.name for path in Path("1").iterdir()) == FILES
    for name in set(FILES) - {"host.json"}:
        assert Path("1", name).read_bytes() == Path("2", name).read_bytes()


@pytest.mark.parametrize(("how", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_run_that_is_stopped(cli, how, code):
    Path("endless.yaml").write_text(ENDLESS)
    events = Path("run/events.jsonl")
    run = start("run", "endless.yaml", "-o", "run")
    try:
        while run.poll() is None and not (events.exists() and events.stat().st_size):
            time.sleep(0.01)
        run.send_signal(how)
        _, said = run.communicate(timeout=60)
    finally:
        run.kill()
    assert run.returncode == code
    assert said == ("interrupted; run is marked incomplete\n" if code == 130 else "")
    assert_readable_and_incomplete(cli)


def test_a_run_that_fills_its_disk(cli):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_001, 100_001))

    run = start("run", "tour", "-o", "run", before=limit, PYTHONDONTWRITEBYTECODE="1")
    assert run.communicate()[1] == "emu: File too large; run is marked incomplete\n"
    assert run.returncode == 2
    assert_readable_and_incomplete(cli)


def test_a_closed_pipe_is_quiet(cli):
    cli("run", "tour", "-p", "shots=1")
    with start("log") as log:
        assert "run.start" in log.stdout.readline()
        log.stdout.close()
        assert log.stderr.read() == ""


@pytest.mark.parametrize("out", [None, Path("out")])
def test_runs_started_together_never_share_a_folder(out):
    def try_claim(_):
        try:
            return claim("tour", out)
        except emu.InputError:
            return None

    with ThreadPoolExecutor(8) as pool:
        folders = [folder for folder in pool.map(try_claim, range(200)) if folder]
    assert len(set(folders)) == len(folders) == (1 if out else 200)


def test_a_run_is_never_overwritten(cli):
    small = ["run", "tour", "-p", "shots=0"]
    cli(*small, "-o", "run")
    before = Path("run/summary.json").read_bytes()
    done = cli(*small, "-o", "run", "--seed", 1)
    assert done.returncode == 2
    assert Path("run/summary.json").read_bytes() == before
    Path("logs/tour-9").mkdir(parents=True)
    cli(*small)
    assert RunFolder.find("latest").path == Path("logs/tour-10")


def test_a_folder_runs_again_without_its_scenario_or_config(cli):
    Path("machine.yaml").write_text("mmu: {walk_cycles: 77}")
    cli("init", "mine.yaml")
    cli("run", "mine.yaml", "-c", "machine.yaml", "-p", "pages=3", "--log", "off", "-o", "run")
    Path("machine.yaml").unlink()
    Path("mine.yaml").unlink()
    done = cli("log", "run", "-e", "access")
    assert done.stderr == ""
    assert "walk:154" in done.stdout


@pytest.mark.parametrize("name", ["run.json", "summary.json", "config.yaml"])
def test_a_damaged_file_is_named(cli, name):
    cli("run", "tour", "-p", "shots=0", "-o", "run")
    Path("run", name).write_bytes(b"{\xff")
    done = cli("log", "run")
    assert done.returncode == 2
    assert f"run/{name}: this file is damaged" in done.stderr
