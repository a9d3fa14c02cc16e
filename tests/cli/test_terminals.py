"""Output on narrow terminals, and on those that lack Unicode."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from rich.console import Console, ConsoleDimensions
from support import environment

from emu.cli.table import show_table
from emu.cli.terminal import styled

SWEEP = "--vary paging.policy=lru,enhanced_clock --vary mmu.tlb.entries=8,16 -s paging.frames=2 -j1"


def shown(monkeypatch, width, show):
    with monkeypatch.context() as patch:
        patch.setattr(Console, "width", property(lambda _: width))
        patch.setattr(Console, "size", property(lambda _: ConsoleDimensions(width, 25)))
        patch.setattr(Console, "is_terminal", True)
        return re.sub(r"\x1b\[[\d;]*m", "", show())


def words(text):
    return set(re.findall(r"\w[\w,]*\w|…", text))


@pytest.mark.once
@pytest.mark.parametrize(
    "command",
    [
        "compare paging.yaml -c arm926 -c arm1176 -c cortex_a8",
        "compare paging.yaml -c arm926 -c arm1176 -c cortex_a8 -c x86_64",
        "run belady_anomaly",
        f"sweep paging.yaml {SWEEP}",
        "list config",
    ],
)
def test_no_word_or_number_is_broken(cli, paging, monkeypatch, command):
    def show():
        return re.sub(r"logs/\S+", "", cli(*command.split()).stdout)

    whole = words(shown(monkeypatch, 400, show))
    for width in (50, 65, 80):
        assert words(shown(monkeypatch, width, show)) == whole


@pytest.mark.once
@pytest.mark.parametrize(
    "command", ["curve t", "curve t --line 64", "explain r", "explain r --address 0x7000"]
)
def test_every_line_fits_and_has_whole_words(cli, monkeypatch, command):
    Path("t").write_text("".join(f"{n % 1500 << 12:#x} R\n" for n in range(2000)))
    cli("replay", "t", "-o", "r", "-s", "paging.frames=4")
    whole = words(shown(monkeypatch, 400, lambda: cli(*command.split()).stdout))
    for width in (50, 65, 80):
        text = shown(monkeypatch, width, lambda: cli(*command.split()).stdout)
        assert max(map(len, text.splitlines())) <= width
        assert words(text) == whole != set()


@pytest.mark.parametrize(("config", "timed"), [("replay", False), ("x86_64", True)])
def test_explain_gives_no_time_for_nominal_cycles(cli, config, timed):
    Path("t").write_text("0x1000 R\n")
    cli("replay", "t", "-c", config)
    heading = cli("explain").stdout.splitlines()[0]
    assert (heading.endswith("s)"), heading.endswith("nominal cycles")) == (timed, not timed)


@pytest.mark.parametrize(
    ("width", "lines"),
    [
        (21, ["key        a        b", "one  1,000 B  2,000 B"]),
        (20, ["key        a", "one  1,000 B", "", "key        b", "one  2,000 B"]),
        (12, ["key        a", "one  1,000 B", "", "key        b", "one  2,000 B"]),
        (11, ["key: one", "  a: 1,000", "B", "  b: 2,000", "B"]),
    ],
)
def test_a_wide_table_is_shown_in_pieces(monkeypatch, capsys, width, lines):
    def show():
        show_table(
            [*map(styled, ("key", "a", "b"))], [[*map(styled, ("one", "1,000 B", "2,000 B"))]]
        )
        return capsys.readouterr().out

    assert [line.rstrip() for line in shown(monkeypatch, width, show).splitlines()] == lines


@pytest.mark.once
def test_bars_survive_cp1252(paging):
    command = [sys.executable, "-m", "emu", "run", paging]
    out = subprocess.check_output(command, env=environment(PYTHONIOENCODING="cp1252"))
    assert b"=====" in out
    assert b"?" not in out


@pytest.mark.once
def test_a_gantt_chart_survives_cp1252(cli):
    cli("run", "tour")
    command = [sys.executable, "-m", "emu", "gantt"]
    out = subprocess.check_output(command, env=environment(PYTHONIOENCODING="cp1252"))
    assert b"# running; : running for part of the time" in out
    assert b"?" not in out


@pytest.mark.once
@pytest.mark.parametrize(
    ("arguments", "needed", "spared"),
    [
        (["run", "tour", "--json"], "simpy", {"rich", "structlog", "polars", "jinja2", "loky"}),
        (["record", "--help"], "click", {"simpy", "rich", "yaml"}),
    ],
)
def test_a_command_imports_only_the_libraries_that_it_needs(arguments, needed, spared):
    command = [sys.executable, "-X", "importtime", "-m", "emu", *arguments]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert needed in imported
    assert not imported & spared
