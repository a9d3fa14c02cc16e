"""A user's own allocator: the manual's example, and broken copies of it."""

import json
import re
from pathlib import Path

import pytest
from support import manual_plugin

EXAMPLE = manual_plugin("bump")


def replay(cli, source):
    Path("bump.py").write_text(source)
    Path("t.rep").write_text("3 5\na 0 20\na 1 30\nf 0\na 2 4\nr 2 50\n")
    return cli("replay", "t.rep", "--plugin", "bump.py", "-s", "heap.allocator=bump", "--json")


def test_it_is_scored_like_the_others(cli):
    metrics = json.loads(replay(cli, EXAMPLE).stdout)["metrics"]
    assert (metrics["heap.peak_payload"], metrics["heap.peak_size"]) == (80, 24 + 32 + 8 + 56)
    assert metrics["heap.internal_fragmentation"] == 8 / 88
    assert metrics["heap.external_fragmentation"] == 8 / 32


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("return cell", "return 0", "overlaps the live cell at 0"),
        ("return cell", "return cell + 2", "not a multiple of heap.align"),
        ("return cell", "return cell + 8192", "but its committed heap is 0 to 24"),
        ("return cell", "return None", "neither an offset nor FAILED"),
        ("return self.lengths[cell]", "return 1", "its alloc_len is only 1"),
        ("self.freed.add(cell)", "1 / 0", "ZeroDivisionError"),
        ("super().__init__(arena, config)", "pass", "must call super().__init__(arena, config)"),
        ("def cells", "def walk", "`cells` of Bump is not implemented"),
        ("def free", "def fre", "`free` of Bump is not implemented"),
        ("self.freed.add(cell)", "self.n_steps -= 9", "took n_steps from 0 to -9"),
        ("[Cell(at, length, at in self.freed) for", "[at for", "must give a list of Cell"),
    ],
)
def test_its_faults_are_reported_in_its_file(cli, old, new, message):
    done = replay(cli, EXAMPLE.replace(old, new))
    assert done.returncode == 2
    assert re.search(r"bump\.py:\d+:1: ", done.stderr)
    assert message in " ".join(done.stderr.split())


def test_a_class_without_the_base_is_told_so(cli):
    done = replay(cli, EXAMPLE.replace("Bump(Allocator)", "Bump"))
    assert done.returncode == 2
    assert "subclass of emu.heap.allocator.Allocator" in " ".join(done.stderr.split())
