"""The textbook schedulers, against cases worked by hand and a model that goes cycle by cycle."""

import json
import shlex
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import blocks, plan_of, run, run_pytest

import emu
from emu.runs.machine import Machine


def scenario(jobs, **tickets):
    """Each job is its arrival, and then bursts with a sleep between each two."""
    processes = {}
    for name, (arrival, *lengths) in jobs.items():
        steps = [{"sleep" if i % 2 else "compute": n} for i, n in enumerate(lengths)]
        main = {"steps": steps} | ({"tickets": tickets[name]} if tickets else {})
        processes[name] = {"start": arrival, "threads": {"main": main}}
    return {"processes": processes}


def chart(document, scheduler, timeslice=1000, seed=0, cores=1):
    keys = {"kernel.scheduler": scheduler, "kernel.timeslice": timeslice, "cpu.cores": cores}
    return emu.gantt(emu.run(document, config="ideal", set=keys, seed=seed))


def timeline(chart):
    """A letter for each cycle."""
    letters = ["."] * chart["cycles"]
    for name, thread in chart["threads"].items():
        for each in thread["runs"]:
            letters[each["start"] : each["end"]] = name[0] * (each["end"] - each["start"])
    return "".join(letters)


# The first five are the examples in chapter 5 of Silberschatz's Operating System Concepts.
@pytest.mark.parametrize(
    ("scheduler", "jobs", "expected", "waiting"),
    [
        ("fcfs", [(0, 24), (0, 3), (0, 3)], "a" * 24 + "bbbccc", 17),
        ("fcfs", [(0, 3), (0, 3), (0, 24)], "aaabbb" + "c" * 24, 3),
        ("sjf", [(0, 6), (0, 8), (0, 7), (0, 3)], "dddaaaaaacccccccbbbbbbbb", 7),
        ("srtf", [(0, 8), (1, 4), (2, 9), (3, 5)], "abbbbdddddaaaaaaaccccccccc", 6.5),
        ("round_robin", [(0, 24), (0, 3), (0, 3)], "aaaabbbccc" + "a" * 20, 17 / 3),
        ("round_robin", [(0, 6), (4, 2)], "aaaabbaa", 1),  # the arrival goes first
        ("round_robin", [(0, 10), (5, 2)], "aaaaaaaabbaa", 2.5),  # a slice is renewed when alone
        ("sjf", [(0, 2, 1, 5), (0, 3), (4, 4)], "aabbbccccaaaaa", 3),  # by burst, and not by job
        ("fcfs", [(2, 1, 3, 1)], "..a...a", 0),
        ("mlfq", [(0, 16), (6, 5)], "aaaaaabbbbaaaaaabaaaa", 5.5),
        # Sleeping just before the slice ends does not keep b at the top.
        ("mlfq", [(0, 12), (4, 3, 1, 3)], "aaaabbbabaaaaaaabb", 5.5),
        # a sinks at 4, and would wait for the newcomers until 16 but for the boost at 8.
        (
            {"name": "mlfq", "boost": 8},
            [(0, 8), (4, 4), (7, 4), (11, 4)],
            "aaaabbbbccccaaaadddd",
            3.5,
        ),
    ],
)
def test_a_case_worked_by_hand(scheduler, jobs, expected, waiting):
    drawn = chart(scenario(dict(zip("abcd", jobs, strict=False))), scheduler, 4)
    assert timeline(drawn) == expected
    assert drawn["average"]["waiting"] == pytest.approx(waiting)


def test_stride_gives_the_order_in_three_easy_pieces():
    jobs = scenario(dict.fromkeys("abc", (0, 9)), a=100, b=50, c=250)
    assert timeline(chart(jobs, "stride", 1)).startswith("abcccacc")


def test_the_lottery_follows_the_tickets_and_the_seed():
    jobs = scenario(dict.fromkeys("ab", (0, 1000)), a=75, b=25)
    first, second = (timeline(chart(jobs, "lottery", 1, seed))[:1000] for seed in (0, 1))
    assert first != second
    assert abs(first.count("a") - 750) < 55  # four standard deviations


def test_two_cores_share_one_queue():
    drawn = chart(scenario({"a": (0, 5), "b": (0, 2), "c": (0, 4), "d": (1, 1)}), "fcfs", cores=2)
    assert [thread["completion"] for thread in drawn["threads"].values()] == [5, 2, 6, 6]


def test_a_burst_is_all_the_work_up_to_the_next_wait_however_it_is_written():
    loop = {"repeat": {"times": 5, "do": [{"compute": 1}]}}
    document = scenario({"a": (0, 1), "b": (0, 3)})
    document["processes"]["a"]["threads"]["main"]["steps"] = [loop]
    assert timeline(chart(document, "sjf")) == "bbbaaaaa"


def test_a_thread_that_never_runs_has_waited_until_the_end():
    keys = {"kernel.scheduler": "fcfs", "limits.time": 7}
    result = run(scenario({"a": (0, 9), "b": (2, 1)}), config="ideal", set=keys)
    metrics = result.summary["threads"]["b/main"]["metrics"]
    assert (metrics["turnaround"], metrics["response"], metrics["waiting"]) == (5, 5, 5)
    assert result.metrics["sched.turnaround"] == 6


@dataclass
class Job:
    name: str
    arrival: int
    lengths: list
    tickets: int
    place: int = 0
    turn: int = 0
    level: int = 0
    used: int = 0
    passed: Fraction = Fraction(0)
    waiting: int = 0


def model(scheduler, jobs, timeslice):
    """The rules of docs/scheduling.md, one cycle at a time."""
    rank = {
        "sjf": lambda job: job.lengths[0],
        "srtf": lambda job: job.lengths[0],
        "mlfq": lambda job: job.level,
        "stride": lambda job: job.passed,
    }.get(scheduler, lambda job: 0)
    ready, sleeping, running, letters, places, floor = [], [], None, "", count(), 0

    def join(job):
        if job.used == timeslice * 2**job.level:
            job.level, job.used = min(job.level + 1, 2), 0
        turns = {"round_robin": timeslice, "stride": timeslice}
        job.turn = (turns | {"mlfq": timeslice * 2**job.level - job.used}).get(scheduler, -1)
        job.place, job.passed = next(places), max(job.passed, floor)
        ready.append(job)

    while any(job.lengths for job in jobs):
        now = len(letters)
        for job in [job for due, job in sleeping if due == now]:
            join(job)
        for job in [job for job in jobs if job.arrival == now]:
            join(job)
        if running and running.turn == 0:
            running = join(running)
        elif (
            running
            and scheduler in ("srtf", "mlfq")
            and any(rank(j) < rank(running) for j in ready)
        ):
            running = ready.append(running)
        if ready and not running:
            running = min(ready, key=lambda job: (rank(job), job.place))
            ready.remove(running)
            floor = running.passed
        letters += running.name if running else "."
        for job in ready:
            job.waiting += 1
        if running:
            running.lengths[0] -= 1
            running.turn -= 1
            running.used += 1
            running.passed += Fraction(1, running.tickets)
            if running.lengths[0] == 0:
                sleeping += [(now + 1 + n, running) for n in running.lengths[1:2]]
                running.lengths, running = running.lengths[2:], None
    return letters


LENGTHS = st.lists(st.integers(1, 9), min_size=1, max_size=5).filter(lambda each: len(each) % 2)


@pytest.mark.parametrize("scheduler", ["fcfs", "sjf", "srtf", "round_robin", "mlfq", "stride"])
@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.integers(0, 12), LENGTHS, st.integers(1, 4)), min_size=2, max_size=5),
    st.integers(1, 4),
)
def test_a_scheduler_equals_the_plain_model(scheduler, drawn, timeslice):
    jobs = [
        Job(name, at, [*lengths], n) for name, (at, lengths, n) in zip("abcde", drawn, strict=False)
    ]
    tickets = {job.name: job.tickets for job in jobs}
    document = scenario({job.name: (job.arrival, *job.lengths) for job in jobs}, **tickets)
    found, letters = chart(document, scheduler, timeslice), model(scheduler, jobs, timeslice)
    assert timeline(found) == letters
    for job in jobs:
        thread = found["threads"][f"{job.name}/main"]
        assert thread["arrival"] == job.arrival
        assert thread["turnaround"] == letters.rindex(job.name) + 1 - job.arrival
        assert thread["response"] == letters.index(job.name) - job.arrival
        assert thread["waiting"] == job.waiting


@pytest.mark.parametrize(("scheduler", "order"), [("round_robin", "bc"), ("sjf", "cb")])
def test_the_ready_threads_are_listed_in_the_schedulers_order(scheduler, order):
    jobs = scenario({"a": (0, 9), "b": (1, 5), "c": (2, 3)})
    machine = Machine(plan_of(jobs, config="ideal", set={"kernel.scheduler": scheduler}))
    scheduler, listed = machine.kernel.scheduler, []
    scheduler.at(4, lambda: listed.extend((t.name[0], t.since) for t in scheduler.ready.threads()))
    machine.run()
    assert listed == [(name, {"b": 1, "c": 2}[name]) for name in order]


@pytest.mark.once
def test_the_manuals_examples(cli):
    Path("jobs.yaml").write_text(blocks("scheduling.md", "yaml")[0])
    Path("longest_first.py").write_text(blocks("scheduling.md", "python")[0])
    lines = "".join(blocks("scheduling.md", "sh")).splitlines()
    done = [cli(*shlex.split(line)[1:]) for line in lines]
    assert [each.returncode for each in done] == [0] * 4, [each.stderr for each in done]
    assert done[1].stdout == blocks("scheduling.md", "text")[0]
    # long runs until it has 4 left, medium until it has 2, and then short has waited longest.
    assert timeline(json.loads(cli("gantt", "--json").stdout)) == "l" * 16 + "mmmmllllssmm"
    assert "the run ends at 28" in cli("gantt", "--from", "30").stderr


@pytest.mark.parametrize(
    ("method", "complaint"),
    [
        ("def rank(self, thread): pass", "cannot be put in order"),
        ("def rank(self, thread): return 1 if thread.arrival else 'x'", "cannot be put in order"),
        ("def slice(self, thread): return 0", "not a whole number above 0"),
        ("def choose(self, ready): return ready[0].name", "not one of the threads"),
        ("def preempts(self, ready, running): pass", "not True or False"),
        ("def rank(self, thread): return thread.burst", "raised AttributeError"),
        ("def rank(self, thread): return self.burst_left(thread)", "needs_bursts"),
        ("def __init__(self, config, rng): pass", "must call super"),
        ("def __init__(self, *a): super().__init__(*a); self.period = 0.5", "period"),
    ],
)
def test_a_students_mistake_is_reported_at_its_line(method, complaint):
    head = "from emu.kernel.sched.policy import SchedulingPolicy\nclass Mine(SchedulingPolicy):\n"
    Path("mine.py").write_text(f"{head}    {method}\n")
    keys = {"kernel.scheduler": "mine"}
    with pytest.raises(emu.InputError, match=f"mine.py:3:.*{complaint}"):
        emu.run(scenario({"a": (0, 9), "b": (1, 5)}), "ideal", set=keys, plugins=["mine.py"])


@pytest.mark.once
def test_a_students_scheduler_is_graded():
    lab = "config: {extends: ideal, kernel: {scheduler: mine, timeslice: 4}}\n"
    lab += "expect: {threads: {short/main: {metrics: {turnaround: 24}}}}\n"
    Path("lab.yaml").write_text(lab + blocks("scheduling.md", "yaml")[0])
    right = blocks("scheduling.md", "python")[0]
    for student, text in {"right": right, "wrong": right.replace("-self", "self")}.items():
        Path(student).mkdir()
        Path(student, "mine.py").write_text(text)
    run_pytest("lab.yaml", "--emu-submissions", "*/mine.py", "--emu-marks", "marks.csv")
    rows = Path("marks.csv").read_text("utf-8").splitlines()[1:]
    assert [row.split(",")[:2] for row in rows] == [["right", "1"], ["wrong", "0"]]


@pytest.mark.parametrize("cores", [1, 2, 3])
def test_a_scheduler_that_always_preempts_is_asked_only_as_threads_arrive(cores):
    Path("mine.py").write_text(
        "from emu.kernel.sched.policy import SchedulingPolicy\n"
        "class Mine(SchedulingPolicy):\n"
        "    n_asked = 0\n"
        "    def preempts(self, ready, running):\n"
        "        self.n_asked += 1\n"
        "        assert self.n_asked < 100\n"
        "        return True\n"
    )
    jobs = scenario({name: (arrival, 10**6) for arrival, name in enumerate("abcdef")})
    keys = {"kernel.scheduler": "mine", "cpu.cores": cores}
    result = emu.run(jobs, "ideal", set=keys, plugins=["mine.py"])
    assert result.metrics["cycles.total"] == 6 * 10**6 // cores + cores - 1
