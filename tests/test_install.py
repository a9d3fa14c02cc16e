"""From a git URL and with no C compiler, emu installs, and runs outside its checkout.

`make test` covers the compiled wheel, since its first round of tests runs on one.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT


def call(*command, **environment):
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.once
@pytest.mark.skipif(shutil.which("git") is None, reason="it needs git")
def test_a_git_url_and_no_compiler(tmp_path):
    shutil.copytree(ROOT / "emu", "source/emu", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "setup.py", "README.md"):
        shutil.copy(ROOT / name, "source")
    git = ["git", "-C", "source", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All of it"]):
        call(*git, *command)
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-compile"]
    url = f"git+{(tmp_path / 'source').as_uri()}"
    call(sys.executable, "-m", "pip", "install", *offline, "--target", "site", url, CC="false")
    shutil.rmtree("source")

    def files(package):
        found = [path for path in package.rglob("*") if "__pycache__" not in path.parts]
        return {path.relative_to(package) for path in found if path.is_file()}

    assert files(Path("site/emu")) == files(ROOT / "emu")
    assert "(uncompiled)" in call("site/bin/emu", "--version", PYTHONPATH="site")
    assert call("site/bin/emu", "run", "tour", PYTHONPATH="site").startswith("ok")
