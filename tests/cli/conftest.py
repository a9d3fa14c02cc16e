import json
from pathlib import Path

import pytest
from support import one_thread_text

# Two frames for three pages. A transfer takes its latency and one cycle more.
PAGING = """\
config:
  cpu: {clock: 1MHz}
  mmu: {tlb: {entries: 8, ways: 2}}
  paging: {policy: lru, frames: 2, read_time: 20000, write_time: 5000, bandwidth: 4096000000}
params: {hits: 0}
processes:
  app:
    layout: flat
    threads:
      main:
        steps:
          - write: {at: 0x1010, value: 7}
          - read: 0x2000
          - touch: {at: 0x2000, span: 4KiB, count: hits}
          - read: 0x3000
          - read: {at: 0x1010, as: x}
          - print: "got {x}"
expect:
  output: [got 7]
"""


@pytest.fixture
def paging():
    """Line 12 writes page 1, line 15 evicts it, and line 16 reads it back."""
    Path("paging.yaml").write_text(PAGING)
    return "paging.yaml"


@pytest.fixture
def cli_json(cli):
    def invoke(*arguments, code=0):
        done = cli(*arguments, "--json")
        assert done.returncode == code, done.stderr
        if arguments[0] == "log":
            return [json.loads(line) for line in done.stdout.splitlines()]
        return json.loads(done.stdout)

    return invoke


@pytest.fixture
def scenario():
    """Write a scenario in which app/main takes these steps, the first of them on line 6."""

    def write(*steps, name="s.yaml", rest=""):
        Path(name).write_text(one_thread_text(*steps) + rest, "utf-8")
        return name

    return write
