"""Commands that read a stored run load, replace and leave out nothing unasked."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import environment, manual_plugin

import emu

READERS = [["log"], ["explain"], ["report", "-o", "out.html"], ["export", "-o", "out.csv"]]
each_reader = pytest.mark.parametrize("reader", READERS, ids=lambda reader: reader[0])


@pytest.fixture
def replayed(cli):
    """A run that stored no events, from a trace, a plug-in and a config that extends another."""
    Path("t.lackey").write_text(" L 1000,4\n L 2000,4\n")
    Path("mru.py").write_text(manual_plugin("mru") + "\nopen('loaded', 'w').close()\n")
    Path("base.yaml").write_text("paging: {policy: mru}")
    Path("mine.yaml").write_text("extends: base.yaml")
    options = ["t.lackey", "-c", "mine.yaml", "--plugin", "mru.py"]
    assert cli("replay", *options, "--log", "off", "-o", "run").returncode == 0
    Path("loaded").unlink()
    return options


@each_reader
def test_a_runs_plugin_is_loaded_only_when_it_is_named_again(cli, replayed, reader):
    done = cli(*reader, "run")
    assert done.returncode == (2 if reader[0] == "export" else 0)
    assert f"--plugin {Path('mru.py').resolve()}" in done.stderr
    assert not Path("loaded").exists()
    done = cli(*reader, "run", "--plugin", "mru.py")
    assert (done.returncode, done.stderr) == (0, "")
    assert Path("loaded").exists()


def test_naming_a_plugin_trusts_that_file_and_no_other_of_its_name(cli, replayed):
    Path("own").mkdir()
    Path("own/mru.py").write_text(manual_plugin("mru"))
    assert "mru.py has changed" in cli("log", "run", "--plugin", "own/mru.py").stderr
    assert cli("compare", "run", "run", "--diverge").returncode == 2
    with pytest.raises(emu.CannotRerun, match="plug-in"):
        list(emu.load("run").events())
    assert not Path("loaded").exists()
    assert len(list(emu.load("run", plugins="mru.py").events("access"))) == 2


@each_reader
def test_a_partial_result_is_an_error_unless_it_is_asked_for(cli, replayed, reader):
    Path("t.lackey").unlink()
    for name in ("out.html", "out.csv"):
        Path(name).write_text("whole")
    done = cli(*reader, "run", "--plugin", "mru.py")
    assert done.returncode == 2
    assert "add --stored" in done.stderr
    assert Path("out.html").read_text() == Path("out.csv").read_text() == "whole"
    assert cli(*reader, "run", "--stored").returncode == 0


def test_no_input_is_overwritten(cli, replayed):
    cli("sweep", *replayed, "--vary", "paging.frames=4,8", "-j1", "-o", "sweep")
    Path("link").symlink_to("t.lackey")
    for name in ("t.lackey", "link", "mru.py", "mine.yaml", "base.yaml"):
        before = Path(name).read_bytes()
        for folder in ("run", "sweep"):
            for command in (["report"], ["export", "--to", "csv"]):
                assert "one of the inputs" in cli(*command, folder, "--stored", "-o", name).stderr
        assert Path(name).read_bytes() == before


@each_reader
def test_a_run_that_was_not_named_is_named(cli, paging, reader):
    cli("run", paging)
    assert "emu explain mine" in cli("run", paging, "-o", "mine").stdout
    assert str(Path("logs/paging-1")) in cli(*reader).stderr


def test_a_trace_on_another_drive_is_only_missing(cli, replayed, monkeypatch):
    def across_drives(path, start):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    Path("t.lackey").unlink()
    monkeypatch.setattr("os.path.relpath", across_drives)
    assert "has changed or gone" in cli("log", "run", "--plugin", "mru.py").stderr


@pytest.mark.once
@pytest.mark.skipif(sys.platform == "win32", reason="it has no such signal")
def test_sigterm_leaves_no_temporary_files():
    Path("tmp").mkdir()
    command = [sys.executable, "-m", "emu", "sweep", "-", "--vary", "paging.frames=4,8"]
    env = environment(TMPDIR=os.path.abspath("tmp"))
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE) as process:
        process.stdin.write(b" L 1000,4\n" * 100_000)  # more than a pipe holds
        assert os.listdir("tmp")
        process.terminate()
    assert process.returncode == 128 + signal.SIGTERM
    assert os.listdir("tmp") == []
