"""The manual's examples of the language, and its first tutorial, do what they say."""

import re
import shlex
from pathlib import Path

import pytest
from support import ROOT, blocks, run


@pytest.mark.parametrize("example", blocks("scenarios.md", "yaml"), ids=lambda text: text[:20])
def test_each_example_meets_its_expectations(cli, example):
    Path("example.yaml").write_text(example)
    assert "expect" in example
    assert cli("run", "example.yaml").returncode == 0


def test_the_first_tutorial_prints_what_it_shows(cli):
    page = (ROOT / "docs/first-scenario.md").read_text("utf-8")
    parts = re.findall(r"(?:`([\w.]+)`:\n\n)?```(yaml|console)\n(.*?)```", page, re.DOTALL)
    assert len(parts) == page.count("```") // 2
    for name, language, text in parts:
        if language == "yaml":
            with Path(name).open("a") as file:
                file.write(text)
            continue
        for command, shown in re.findall(r"\$ emu (.*)\n([^$]*)", text):
            done = cli(*shlex.split(command))
            assert done.returncode == shown.startswith("FAILED")
            printed = (" ".join(line.split()) for line in done.stdout.splitlines())
            for line in [line for line in shown.splitlines() if line != "..."]:
                pattern = ".*".join(re.escape(" ".join(part.split())) for part in line.split("..."))
                assert any(re.fullmatch(pattern, each) for each in printed), done.stdout


def test_the_tutorials_repairs_to_the_squares():
    *start, free, show = blocks("first-scenario.md", "yaml")[1].splitlines()
    assert run("\n".join([*start, show, free])).findings == []
    assert [each["kind"] for each in run("\n".join([*start, show])).findings] == ["leak"]
