import functools
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import emu

PROGRAMS = Path(__file__).with_name("programs")


@pytest.fixture(scope="session")
def workshop(tmp_path_factory):
    """A folder for the whole session. The recorder is built once, for all its workers."""
    if not all(map(shutil.which, ("valgrind", "cc", "c++"))):
        pytest.skip("recording needs valgrind, and compilers for C and C++")
    base = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
        patch.setenv("XDG_CACHE_HOME", str(shared / "cache"))
        yield tmp_path_factory.mktemp("recordings")


@pytest.fixture(scope="session")
def program(workshop):
    @functools.cache
    def build(name):
        (source,) = PROGRAMS.glob(f"{name}.c*")
        compiler = ["cc"] if source.suffix == ".c" else ["c++", "-std=c++17"]
        options = ["-O1", "-g", "-pthread", "-o", workshop / name]
        subprocess.run([*compiler, *options, source], check=True)
        return workshop / name

    return build


@pytest.fixture(scope="session")
def recording(program, workshop):
    @functools.cache
    def record(name, *arguments):
        out = workshop / ("-".join([name, *arguments]) + ".rec")
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
        return emu.record([program(name), *arguments], out, **quiet).path

    return record


@pytest.fixture
def line_of():
    """The line of a test program that has a comment, as in `cells.c:12`."""

    def find(name, comment):
        lines = (PROGRAMS / name).read_text().splitlines()
        (number,) = [i for i, line in enumerate(lines, 1) if f"/* {comment} */" in line]
        return f"{name}:{number}"

    return find
