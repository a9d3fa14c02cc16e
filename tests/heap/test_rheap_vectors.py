"""Answers recorded from Symbian's own RHeap, replayed as scenarios."""

import json

import pytest
from support import DATA, one_thread, run

STATE = "{heap.size} {heap.count} {heap.allocated} {heap.available} {heap.biggest}"


def steps_for(op, cell, size, mode):
    if op == "free":
        return [{"free": cell}, {"print": STATE}]
    if op == "compress":
        return [{"heap.compress": {"as": "n"}}, {"print": "{n} " + STATE}]
    more = {"cell": cell, "never_move": bool(mode & 1)} if op == "realloc" else {}
    placed = [{"let": {cell: "p"}}, {"print": "{p - heap.base} {alloc_len(p)} " + STATE}]
    return [
        {op: {"size": size, "as": "p", "status": "error", **more}},
        {"if": {"cond": "error == KErrNoMemory", "then": [{"print": STATE}], "else": placed}},
    ]


@pytest.mark.once
@pytest.mark.parametrize("path", sorted((DATA / "rheap").glob("*.json")), ids=lambda p: p.stem)
def test_recording(path):
    recording = json.loads(path.read_text())
    heap = recording["heap"]
    keys = {
        "min": heap["min_length"],
        "max": heap["max_length"],
        "grow_by": heap["grow_by"] or 4096,
        "align": heap["align"],
        "debug": heap["build"] == "debug",
    }
    steps, expected = [], []
    for op, cell, size, mode, result, alloc_len, *state in recording["ops"]:
        steps += steps_for(op, f"c{cell}", size, mode)
        answers = [n for n in (result, alloc_len) if result is not None and n is not None]
        expected.append(" ".join(map(str, answers + state)))
    assert run(one_thread(steps), config={"heap": keys}).assert_ok().output == expected
