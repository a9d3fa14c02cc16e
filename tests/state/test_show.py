"""`emu show` and `emu.show`."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from support import blocks, environment

import emu
from emu.base.plugins import modules_in

POLICY = """\
from emu.vm.policy import Policy


class Newest(Policy):
    def __init__(self, residents):
        super().__init__(residents)
        self.order = []

    def insert(self, frame):
        self.order.append(frame)

    def remove(self, frame):
        self.order.remove(frame)

    def victim(self):
        return self.order[-1]

    def describe_order(self):
        return reversed(self.order)

    def describe_frame(self, frame):
        return {"depth": self.order.index(frame)}

    def describe_state(self):
        return {"stack": self.order}
"""


def paging(policy, pages, frames=3):
    config = {"paging": {"policy": policy, "frames": frames}}
    return {"config": config, "layout": "flat", "steps": [{"replay": {"pages": pages}}]}


def seq_of(result, kind, n=0):
    return list(result.events(kind))[n]["seq"]


def words(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_the_clock_s_hand_and_bits_in_the_terminal(cli):
    result = emu.run(paging("clock", [1, 2, 3, 4, 2]), out="run")
    lines = words(cli("show", "run", "frames", "--at", seq_of(result, "access", -1)).stdout)
    assert lines[-5:] == [
        "Frames clock, 3 frames; from the hand onwards",
        "frame process page R D",
        "▸ 1 app 0x2 1 0 ← hand",
        "2 app 0x3 0 0",
        "0 app 0x4 1 0",
    ]
    assert "TLB" not in " ".join(lines)


def test_by_default_it_is_just_before_the_last_thread_ends(cli):
    cli("run", "leaked_cycle", "--case", "refcount")
    state = json.loads(cli("show", "--json").stdout)
    assert state == emu.show()
    assert state.keys() == emu.start("leaked_cycle", case="refcount").state().keys()
    assert [row["reachable"] for row in state["objects"]] == [False, False]
    assert state["threads"][0]["state"] == "running"
    assert json.loads(cli("show", "tlb", "--json").stdout).keys() >= {"seq", "cycle", "tlb"}


def test_a_main_thread_that_takes_the_others_with_it_is_still_there():
    threads = {"main": {"steps": [{"sleep": 10**6}]}, "other": {"steps": [{"sleep": 10**9}]}}
    state = emu.show(emu.run({"processes": {"app": {"threads": threads}}}))
    rows = {row["name"]: (row["state"], row["waits_for"]) for row in state["threads"]}
    assert (rows["app/main"], rows["app/other"]) == (("running", None), ("blocked", "a timer"))


def test_a_deadlock_is_shown_with_its_waits():
    result = emu.run({"semaphores": {"s": 0}, "steps": [{"compute": 50}, {"wait": "s"}]})
    (waited,), main = result.events("semaphore.wait"), emu.show(result)["threads"][0]
    assert main["state"] == "blocked"
    assert "semaphore s" in main["waits_for"]
    assert main["since"] == waited["cycle"]


def test_a_lost_object_is_white_with_the_lines_that_broke_the_invariants(cli):
    result = emu.run("lost_object", case="no barrier", out="run")
    lines = words(cli("show", "run", "objects", "--at", seq_of(result, "gc.invariant", 1)).stdout)
    assert [re.sub(r" 0x\w+", "", line) for line in lines[-5:]] == [
        "a Node ● black 1 next → a.next",
        "b Node ◐ grey 1",
        "▸ a.next Node ○ white 1",
        "Line 17 broke the strong invariant for a.next.",
        "Line 18 broke the weak invariant for a.next.",
    ]


def test_the_cleanup_stack(cli):
    pushes = [{"alloc": {"size": 8, "as": "p"}}, {"cleanup.push": "p"}, {"leave": "KErrGeneral"}]
    result = emu.run({"steps": ["cleanup.create", {"trap": {"do": pushes}}]}, out="run")
    at = seq_of(result, "cleanup.push")
    stack = emu.show(result, at, "threads")["threads"][0]["cleanup"]
    assert [(each["item"] == "trap", each.get("name")) for each in stack] == [(1, None), (0, "p")]
    assert "Cleanup stack of app/main" in cli("show", "run", "--at", at).stdout


def test_a_heap_whose_header_was_overwritten_says_so():
    steps = [{"alloc": {"size": 8, "as": "p"}}, {"write": {"at": "p - 4", "value": 1}}]
    (heap,) = emu.show(emu.run({"steps": steps}), parts="heap")["heap"]
    assert "impossible length" in heap["damage"]


@pytest.mark.parametrize(
    "policy", sorted(set(modules_in("emu.vm.policies")) - {"random", "wsclock"})
)
def test_a_policy_s_order_foretells_its_victims(policy):
    pages = [n * n % 11 + n % 3 for n in range(60)]
    paused, n_evictions = emu.start(paging(policy, pages, 4)), 0
    while paused.until(event="access"):
        before = paused.state()
        if before["policy"]["hands"]:  # a hand goes on to a page that is not referenced
            assert before["frames"][0]["frame"] == before["policy"]["hands"]["hand"]
            before["frames"].sort(key=lambda row: row["referenced"])
        if paused.until(event="page.evict,access") and paused.event["event"] == "page.evict":
            n_evictions += 1
            assert paused.event["frame"] == before["frames"][0]["frame"]
    assert n_evictions > 3


def test_a_large_table_keeps_the_rows_near_the_event_and_counts_the_rest(cli):
    result = emu.run(paging("lru", list(range(300)), 300), out="run")
    state = emu.show(result, seq_of(result, "access", 200), "pages", rows=8)
    assert "0xc8" in [row["page"] for row in state["pages"]]
    assert (len(state["pages"]), state["omitted"]) == (8, {"pages": 193})
    text = cli("show", "run", "pages", "--near", "0x96000", "--rows", 4).stdout
    assert "0x96 " in text
    assert "Rows left out: pages 296." in text


def test_a_plug_in_gives_its_order_its_counters_and_a_part_of_its_own(cli):
    Path("newest.py").write_text(POLICY)
    emu.run(paging("newest", [5, 6, 7]), plugins="newest.py", out="run")
    assert "add --plugin" in cli("show", "run").stderr
    lines = words(cli("show", "run", "frames", "plugins", "--plugin", "newest.py").stdout)
    assert lines[3:7] == ["frame process page R D depth"] + [
        f"{n} app 0x{n + 5} 1 0 {n}" for n in (2, 1, 0)
    ]
    assert lines[-2:] == ["paging.policy", "stack: [0, 1, 2]"]


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("reversed(self.order)", "[99]", "`describe_order` of Newest gave 99"),
        ('{"stack": self.order}', "{1, 2}", "`describe_state` of Newest must return only"),
        ('{"stack": self.order}', "1 / 0", "`describe_state` of Newest raised ZeroDivisionError"),
    ],
)
def test_a_plug_in_s_mistake_is_reported_at_its_place(right, wrong, message):
    Path("newest.py").write_text(POLICY.replace(right, wrong))
    result = emu.run(paging("newest", [5, 6, 7]), plugins="newest.py")
    for at in (None, seq_of(result, "access")):
        with pytest.raises(emu.InputError, match=rf"newest.py:\d+:1: {message}"):
            emu.show(result, at)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--at", "0"], "--at: this run's events are numbered 1 to"),
        (["frame"], "did you mean 'frames'"),
        (["--rows", "0"], "--rows: give 1 or more"),
    ],
)
def test_bad_arguments(cli, arguments, message):
    emu.run(paging("lru", [1]), out="run")
    done = cli("show", "run", *arguments)
    assert done.returncode == 2
    assert message in done.stderr


@pytest.mark.once
def test_a_console_without_unicode():
    emu.run("lost_object", case="no barrier", out="run")
    command = [sys.executable, "-m", "emu", "show", "run", "--at", "64"]
    out = subprocess.check_output(command, env=environment(PYTHONIOENCODING="cp1252"))
    assert b"next > a.next" in out
    assert b"?" not in out


def test_the_manual_s_examples(cli):
    Path("walk.yaml").write_text(blocks("state.md", "yaml")[0])
    for example in "".join(blocks("state.md", "console")).split("$ emu ")[1:]:
        command, _, shown = example.partition("\n")
        done = cli(*shlex.split(command))
        assert done.returncode == 0, done.stderr
        assert not shown or words(done.stdout) == words(shown)
    exec(blocks("state.md", "python")[0], {})
