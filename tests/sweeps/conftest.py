import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import environment

# A trace format of one page number to a byte. It notes each time that it reads a file to its end.
BYTE_PAGES = """
from emu.traces.reader import Reader

class BytePages(Reader):
    needs_page_size = False

    def read(self, batch):
        data = self.file.read(3)
        for byte in data:
            batch.add(byte << 12, 1, 1)
        if not data:
            with open({log!r}, "a") as log:
                log.write("x")
        return bool(data)
"""

# A TLB policy whose runs note their process, and obey files: each N.* is for a TLB of N entries.
OBEDIENT = """
import os, pathlib, time
from emu.vm.tlb_policy import TlbPolicy

class Obedient(TlbPolicy):
    def __init__(self, n_sets, n_ways, rng):
        super().__init__(n_sets, n_ways, rng)
        self.ways = n_ways
        order = pathlib.Path({folder!r}, str(n_sets * n_ways))
        with open(order.with_suffix(".ran"), "a") as ran:
            ran.write(f"{{os.getpid()}}\\n")
        while order.with_suffix(".wait").exists():
            time.sleep(0.01)
        if order.with_suffix(".crash").exists():
            os._exit(9)
        if order.with_suffix(".raise").exists():
            raise ZeroDivisionError("oops")

    def victim(self, set_index):
        return set_index * self.ways
"""


@pytest.fixture
def byte_pages(tmp_path):
    """Writes byte_pages.py, and gives the file in which it notes each parse."""
    log = tmp_path / "parses"
    Path("byte_pages.py").write_text(BYTE_PAGES.format(log=str(log)))
    return log


class Orders:
    options = ("--plugin", "obedient.py", "-s", "mmu.tlb.policy=obedient")

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        Path("obedient.py").write_text(OBEDIENT.format(folder=str(folder)))

    def give(self, entries, order):
        (self.folder / f"{entries}.{order}").touch()

    def cancel(self, entries, order):
        (self.folder / f"{entries}.{order}").unlink()

    def pids(self, entries):
        ran = self.folder / f"{entries}.ran"
        return [int(pid) for pid in ran.read_text().split()] if ran.exists() else []


@pytest.fixture
def orders(tmp_path):
    return Orders(tmp_path / "orders")


@pytest.fixture
def until():
    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "timed out"
            time.sleep(0.02)

    return wait


@pytest.fixture
def start():
    """Start `python -m ...` with this emu, in a process group that is ended with the test."""
    children = []

    def begin(*arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [sys.executable, "-m", *map(str, arguments)]
        child = subprocess.Popen(
            command, env=environment(), start_new_session=True, **pipes | options
        )
        children.append(child)
        return child

    yield begin
    for child in children:
        if child.poll() is None:
            os.killpg(child.pid, 9)
        child.wait()
