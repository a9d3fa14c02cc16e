"""The manual describes the product as it is."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest
from support import ROOT, blocks, manual_plugin, run

from emu.cli.manual import pages

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

TOPICS = ["config", "model", "kernel", "memory", "traces"]
TOPICS += ["heaps", "leaves", "collectors", "results", "sweeps"]


def obey(cli, line):
    program, *arguments = shlex.split(line)
    if program != "emu":
        return subprocess.run([program, *arguments], check=True, capture_output=True, text=True)
    done = cli(*arguments)
    assert done.returncode == 0, (line, done.stdout, done.stderr)
    assert done.stdout, line
    return done


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_reference_is_up_to_date():
    stored = {path.name: path.read_text("utf-8") for path in ROOT.glob("docs/reference/*")}
    assert stored == pages(), "run: python -m emu.cli.manual docs/reference"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_to_a_file_or_heading(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        target = page.parent / (name or page.name)
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@pytest.mark.once
@pytest.mark.parametrize("name", TOPICS)
def test_each_example_prints_what_it_shows(cli, name):
    """Spaces do not matter, and `...` stands for anything."""
    Path("tests").symlink_to(ROOT / "tests")
    page = (ROOT / f"docs/{name}.md").read_text("utf-8")
    for file, text in re.findall(r"as\s`([\w.]+)`:\n\n```yaml\n(.*?)```", page, re.DOTALL):
        Path(file).write_text(text)
    _, *examples = re.split(r"^\$ emu ", "".join(blocks(f"{name}.md", "console")), flags=re.M)
    assert examples
    for example in examples:
        command, *shown = example.splitlines()
        done = cli(*shlex.split(command))
        assert done.returncode == ("\nFAILED" in example), done.stderr
        printed = (" ".join(line.split()) for line in done.stdout.splitlines())
        for line in [line for line in shown if line != "..."]:
            pattern = ".*".join(re.escape(" ".join(part.split())) for part in line.split("..."))
            assert any(re.fullmatch(pattern, each) for each in printed), (line, done.stdout)


def test_help_cuts_no_command_short(cli):
    assert "..." not in cli("--help").stdout.partition("Commands:")[2]


@pytest.mark.once
def test_the_readmes_commands(cli):
    Path("tests").symlink_to(ROOT / "tests")
    commands = [
        line.partition("#")[0].split()[1:] for line in blocks("../README.md", "sh")[1].splitlines()
    ]
    assert [cli(*command).returncode for command in commands] == [
        int(command[0] == "oom") for command in commands
    ]


@pytest.mark.once
def test_the_examples_of_sweeps_reports_and_exports_run(cli):
    for line in "".join(blocks("sweeps.md", "sh") + blocks("reports.md", "sh")).splitlines():
        obey(cli, line)
    names = {}
    exec(blocks("sweeps.md", "python")[0], names)
    assert (names["cells"].height, names["points"].height) == (16, 8)


def test_the_python_examples_run(capsys):
    exec("\n".join(blocks("python.md", "python")), {})
    assert "change of address space" in capsys.readouterr().out


def test_the_client_and_server():
    assert run(blocks("kernel.md", "yaml")[0]).assert_ok().output == ["42"]


@pytest.mark.once
@pytest.mark.parametrize("command", blocks("plugins.md", "sh"), ids=str.strip)
def test_each_plugin_runs_by_its_command(cli, command):
    name = re.search(r"--plugin (\w+)", command)[1]
    Path(f"{name}.py").write_text(manual_plugin(name))
    Path("stores.txt").write_text("a000\n")
    assert obey(cli, command).stdout.startswith("ok")
