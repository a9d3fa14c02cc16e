"""The manual describes the product as it is."""

import re
from pathlib import Path

import pytest
from support import one_thread, run

from emu.cli.manual import pages

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def test_the_reference_is_up_to_date():
    stored = {path.name: path.read_text("utf-8") for path in ROOT.glob("docs/reference/*")}
    assert stored == pages(), "run: python -m emu.cli.manual docs/reference"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_to_a_file(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]*)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_first_scenario():
    assert run(blocks("docs/scenarios.md", "yaml")[0]).assert_ok().output == ["page 1 holds 1"]


def test_the_first_config():
    Path("mine.yaml").write_text(blocks("docs/config.md", "yaml")[0])
    assert run(one_thread([{"write": "heap.base"}]), config="mine.yaml").metrics["paging.faults"]


@pytest.mark.once
def test_the_readmes_commands(cli):
    Path("tests").symlink_to(ROOT / "tests")
    commands = [
        line.partition("#")[0].split()[1:] for line in blocks("README.md", "sh")[1].splitlines()
    ]
    assert [cli(*command).returncode for command in commands] == [
        int(command[0] == "oom") for command in commands
    ]
