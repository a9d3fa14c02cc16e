"""A real Dask cluster on loopback, whose processes cannot see the sweep's files."""

import json
import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

pytest.importorskip("distributed")
pytestmark = pytest.mark.once

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
SCENARIO = """
config: ../small.yaml
processes:
  app:
    layout: flat
    threads:
      main:
        steps:
          - replay: {{file: ../traces/first.pages}}
          - replay: {{file: "{absolute}", format: byte_pages}}
          - touch: {{span: 1MiB, count: 100, pattern: uniform}}
"""


class Cluster:
    def __init__(self, start, until, folder):
        self.start, self.folder = start, folder
        folder.mkdir()
        about = folder / "scheduler.json"
        arguments = ["--port", 0, "--scheduler-file", about, *LOOPBACK]
        self.scheduler = start("dask", "scheduler", *arguments, cwd=folder, **QUIET)
        until(lambda: about.exists() and about.read_text().endswith("}"))
        self.address = json.loads(about.read_text())["address"]

    def add_worker(self):
        arguments = ["--nthreads", 1, "--no-nanny", "--local-directory", self.folder, *LOOPBACK]
        return self.start("dask", "worker", self.address, *arguments, cwd=self.folder, **QUIET)


@pytest.fixture
def cluster(start, until, tmp_path):
    return Cluster(start, until, tmp_path / "cluster")


def test_a_worker_killed_midway_changes_nothing(cli, cluster, orders, byte_pages, start, until):
    for folder in ("scenarios", "traces"):
        Path(folder).mkdir()
    Path("small.yaml").write_text("mmu: {tlb: {ways: 2}, walk_cycles: 7}")
    Path("traces/first.pages").write_text("1 2 3 4 1 2 5 1 2 3 4 5")
    Path("traces/second.bin").write_bytes(bytes([9, 8, 7, 9]))
    Path("scenarios/s.yaml").write_text(
        SCENARIO.format(absolute=Path("traces/second.bin").resolve())
    )
    command = ["sweep", "scenarios/s.yaml", "--vary", "mmu.tlb.entries=2,3,4..64x2", "--seeds", 2]
    command += [*orders.options, "--plugin", "byte_pages.py", "--json"]
    here = cli(*command)
    assert [row["ok"] for row in json.loads(here.stdout)["rows"]].count(True) == 12
    n_local = len(orders.pids(8))

    orders.give(8, "wait")
    first = cluster.add_worker()
    sweep = start("emu", *command, "--scheduler", cluster.address)
    until(lambda: first.pid in orders.pids(8))
    shutil.rmtree("traces")
    for name in ("small.yaml", "obedient.py", "byte_pages.py"):
        Path(name).unlink()
    os.kill(first.pid, signal.SIGKILL)
    first.wait()
    orders.cancel(8, "wait")
    late = [cluster.add_worker() for _ in range(2)]
    output, errors = sweep.communicate(timeout=120)
    assert (sweep.returncode, output) == (1, here.stdout), errors
    assert set(orders.pids(8)[n_local + 1 :]) <= {worker.pid for worker in late}
    until(lambda: len(list(cluster.folder.rglob("second.bin"))) <= 1)  # the killed worker's stays


def test_a_sweep_that_loses_its_scheduler_says_so_and_resumes(cli, cluster, orders, start, until):
    Path("t.pages").write_text("1 2 3")
    command = ["sweep", "t.pages", "--vary", "mmu.tlb.entries=4,8", *orders.options]
    orders.give(8, "wait")
    cluster.add_worker()
    sweep = start("emu", *command, "--scheduler", cluster.address)
    until(lambda: orders.pids(8))
    cluster.scheduler.kill()
    _, errors = sweep.communicate(timeout=120)
    assert sweep.returncode == 2, errors
    assert "the scheduler has gone" in errors
    assert "Traceback" not in errors
    orders.cancel(8, "wait")
    assert "2 of 2 cells ok. Saved in logs/t-sweep-1" in cli(*command).stdout


def test_an_address_where_nothing_listens_is_bad_input(cli, monkeypatch):
    monkeypatch.setattr("emu.analysis.sweeps.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        done = cli("sweep", "tour", "--seeds", 2, "--scheduler", address)
    assert done.returncode == 2
    assert f"no Dask scheduler answers at {address}" in done.stderr
