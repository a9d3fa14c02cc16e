"""The examples in the manual of release 0.1 still run. Never edit their copies."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from support import DATA

EXAMPLES = DATA / "manual-0.1"
COMMANDS = (EXAMPLES / "commands.txt").read_text().splitlines()


def plugin_of(command):
    return re.search(r"--plugin (\S+)", command)[1]


@pytest.mark.parametrize("command", COMMANDS, ids=plugin_of)
def test_a_plugin(cli, command):
    shutil.copy(EXAMPLES / plugin_of(command), ".")
    Path("stores.txt").write_text("a000\n")
    done = cli(*shlex.split(command)[1:])
    assert (done.returncode, done.stdout[:2]) == (0, "ok"), done.stderr


@pytest.mark.once
def test_running_events_and_data_frames(capsys):
    exec((EXAMPLES / "python_examples.txt").read_text(), {})
    assert "change of address space" in capsys.readouterr().out


@pytest.mark.once
def test_a_sweep():
    names = {}
    exec((EXAMPLES / "sweeps_examples.txt").read_text(), names)
    assert (names["cells"].height, names["points"].height) == (16, 8)
