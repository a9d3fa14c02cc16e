"""The tutorial on setting and marking a lab prints what it shows."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest
from support import ROOT, run_pytest


@pytest.mark.once
def test_the_tutorial(cli):
    def obey(program, *arguments):
        if program == "pytest":
            return run_pytest(*arguments)
        if program != "emu":
            return subprocess.check_output([program, *arguments], text=True)
        done = cli(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    page = (ROOT / "docs/first-lab.md").read_text("utf-8")
    parts = re.findall(r"(?:`([\w./]+)`:\n\n)?```(\w+)\n(.*?)```", page, re.DOTALL)
    assert len(parts) == page.count("```") // 2
    for name, language, text in parts:
        if language != "console":
            Path(name).parent.mkdir(exist_ok=True)
            with Path(name).open("a") as file:
                file.write(text)
            continue
        for command, shown in re.findall(r"\$ (.*)\n([^$]*)", text):
            printed = obey(*shlex.split(command))
            lines = iter(printed.splitlines())
            for line in [line for line in shown.splitlines() if line != "..."]:
                pattern = ".*".join(map(re.escape, line.split("...")))
                assert any(re.fullmatch(pattern, each) for each in lines), (line, printed)
