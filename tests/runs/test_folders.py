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
from support import environment

import emu
from emu.runs.folder import RunFolder
from emu.runs.places import claim

ENDLESS = """\
config: {limits: {steps: none}}
processes:
  app:
    layout: flat
    threads: {main: {steps: [{touch: {at: 0, span: 1MiB, count: 1e15}}]}}
"""
FILES = ["config.yaml", "events.jsonl", "host.json", "run.json", "scenario.yaml", "summary.json"]


def start(*arguments, before=None, **variables):
    """The emu that this process imported, in a process of its own."""
    return subprocess.Popen(
        [sys.executable, "-m", "emu", *arguments],
        env=environment(**variables),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=before,
    )


def small_run(cli, name="small.yaml"):
    Path(name).write_text("processes: {app: {threads: {main: {steps: [print: hello]}}}}")
    assert cli("run", name, "-o", "run").returncode == 0


def assert_readable_and_incomplete(cli):
    assert Path("run/INCOMPLETE").exists()
    done = cli("log", "run", "--json", "-e", "tlb.miss,run.start")
    assert done.returncode == 0
    assert "did not finish" in done.stderr
    assert json.loads(done.stdout.splitlines()[0])["event"] == "run.start"
    assert "did not finish" in cli("compare", "run", "run").stderr


@pytest.mark.once
def test_reruns_are_identical_under_any_hash_seed():
    options = ["-p", "shots=1", "-s", "cpu.cores=2", "-s", "paging.policy=random"]
    options += ["-s", "paging.frames=20", "--log", "all"]
    for run in [start("run", "tour", *options, "-o", n, PYTHONHASHSEED=n) for n in "12"]:
        assert run.communicate()[1] == ""
    assert sorted(path.name for path in Path("1").iterdir()) == FILES
    for name in set(FILES) - {"host.json"}:
        assert Path("1", name).read_bytes() == Path("2", name).read_bytes()


@pytest.mark.once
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
    interrupted = "interrupted; app/main was at line 5; run is marked incomplete\n"
    assert said == (interrupted if code == 130 else "")
    assert_readable_and_incomplete(cli)


def test_a_run_that_fills_its_disk(cli):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_001, 100_001))

    run = start("run", "tour", "-o", "run", before=limit, PYTHONDONTWRITEBYTECODE="1")
    assert run.communicate()[1] == "emu: File too large; run is marked incomplete\n"
    assert run.returncode == 2
    assert_readable_and_incomplete(cli)


@pytest.mark.once
def test_a_run_that_fills_the_hosts_memory(cli):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (500 << 20, 500 << 20))

    write = "{write: {at: i * 16MiB, size: 16MiB, fill: 1}}"
    steps = f"[{{repeat: {{while: 1, as: i, do: [{write}]}}}}]"
    Path("s.yaml").write_text(ENDLESS.partition("[")[0] + steps + "}}")
    Path("vast.yaml").write_text("{mmu: {address_bits: 48, levels: 4}, memory: {ram: 1TiB}}")
    run = start("run", "s.yaml", "-c", "vast.yaml", "-o", "run", before=limit)
    assert run.communicate(timeout=120)[1].split("; ") == [
        "emu: this computer has too little memory for the job",
        "app/main was at line 5",
        "run is marked incomplete\n",
    ]
    assert run.returncode == 2
    assert_readable_and_incomplete(cli)


@pytest.mark.once
def test_a_run_with_no_standard_output():
    run = start("run", "tour", "-p", "shots=0", "-o", "run", before=lambda: os.close(1))
    assert (run.communicate()[1], run.returncode) == ("", 0)
    assert RunFolder.find("run").complete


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


@pytest.mark.parametrize("left", ["INCOMPLETE", "run.json"])
def test_a_rival_that_arrives_just_after_the_folder_looked_empty(monkeypatch, left):
    listdir = os.listdir

    def look_and_be_overtaken(path):
        monkeypatch.setattr(os, "listdir", listdir)
        Path(path, left).touch()
        return []

    monkeypatch.setattr(os, "listdir", look_and_be_overtaken)
    with pytest.raises(emu.InputError, match="already here"):
        claim("tour", Path("out"))
    assert listdir("out") == [left]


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


def test_no_name_leads_out_of_the_folder_of_runs(cli):
    cases = "cases: [{name: ../../../up}, {name: a/b}, {name: ..}]"
    Path("s.yaml").write_text(f"processes: {{..: {{threads: {{..: {{}}}}}}}}\n{cases}")
    assert cli("run", "s.yaml", "-o", "a/b/c").returncode == 0
    folders = {path.parent for path in Path().rglob("*") if path.is_file()} - {Path()}
    assert [folder.parent for folder in folders] == [Path("a/b/c")] * 3


def test_a_folder_runs_again_without_its_scenario_or_config(cli):
    Path("machine.yaml").write_text("mmu: {walk_cycles: 77}")
    cli("init", "mine.yaml")
    cli("run", "mine.yaml", "-c", "machine.yaml", "-p", "pages=3", "--log", "off", "-o", "run")
    Path("machine.yaml").unlink()
    Path("mine.yaml").unlink()
    done = cli("log", "run", "-e", "access")
    assert done.stderr == ""
    assert "walk:154" in done.stdout


@pytest.mark.parametrize("damage", [b"{\xff", b'{"cpu": {}}'])
@pytest.mark.parametrize("name", ["run.json", "summary.json", "config.yaml"])
def test_a_damaged_file_is_named(cli, name, damage):
    small_run(cli)
    Path("run", name).write_bytes(damage)
    done = cli("log", "run")
    assert done.returncode == 2
    assert f"run/{name}: this file is damaged" in done.stderr


def test_a_later_format_asks_for_an_upgrade(cli):
    small_run(cli)
    Path("run/run.json").write_text('{"format": 2}')
    assert "upgrade emu" in cli("log", "run").stderr


def test_a_file_stands_for_its_folder_only_if_that_is_a_run(cli):
    small_run(cli)
    assert "hello" in cli("log", "run/summary.json").stdout
    assert "this is a file, and not a run folder" in cli("log", "small.yaml").stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_names_in_a_legacy_encoding(cli):
    name = os.fsdecode("内存".encode("gbk"))
    small_run(cli, f"{name}.yaml")
    assert "run.start" in cli("log", "run").stdout
    Path(f"{name}.txt").write_text("1 2 3")
    assert "name is not in UTF-8; rename it" in cli("replay", f"{name}.txt").stderr
    assert "give it in UTF-8" in cli("run", "tour", "-p", f"shots={name}").stderr


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[: data.index(b"\n") + 1], lambda data: bytes(len(data))],
)
def test_a_log_that_has_lost_its_end_is_never_taken_for_the_whole(cli, damage):
    small_run(cli)
    whole = cli("log", "run").stdout
    assert "text=hello" in whole
    log = Path("run/events.jsonl")
    log.write_bytes(damage(log.read_bytes()))
    assert cli("log", "run").stdout == whole
    Path("run/scenario.yaml").write_text(Path("small.yaml").read_text().replace("hello", "bye"))
    assert "some events are not stored" in cli("log", "run").stderr


def test_half_a_last_line_of_an_unfinished_run_is_left_out(cli):
    small_run(cli)
    *lines, _ = cli("log", "run").stdout.splitlines()
    log = Path("run/events.jsonl")
    log.write_bytes(log.read_bytes()[:-9])
    Path("run/INCOMPLETE").touch()
    done = cli("log", "run")
    assert (done.returncode, done.stdout.splitlines()) == (0, lines)


def test_a_run_that_an_earlier_release_counted_differently_still_opens(cli):
    emu.run({"steps": [{"print": "hi"}]}, out="old", log="print")
    for name, old, new in (
        ("run", f'"emu": "{emu.__version__}"', '"emu": "0.1.0"'),
        ("summary", '"steps": 1', '"steps": 2'),
    ):
        path = Path("old", f"{name}.json")
        path.write_text(path.read_text().replace(old, new))
    shown = cli("log", "old")
    assert (shown.returncode, "hi" in shown.stdout) == (0, True)
    assert "emu 0.1.0 made it" in shown.stderr
    assert cli("export", "old", "--to", "csv", "-o", "all.csv").returncode == 2
