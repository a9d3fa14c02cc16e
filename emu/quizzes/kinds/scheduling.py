"""CPU scheduling: the order in which jobs run, and their times."""

from itertools import accumulate, groupby, pairwise
from typing import ClassVar

from emu.base.events import Record
from emu.base.rng import Rng
from emu.quizzes.problem import Problem, Solution, observe, shuffled, table
from emu.quizzes.question import Answer, Question

_JOBS = "ABCDE"  # five, so that a mean is exact to one decimal place
_TIMES = ("turnaround", "response", "waiting")
_SLICED = ("round_robin", "mlfq")  # the policies that aim at a short response


class SchedulingProblem(Problem):
    title = "CPU scheduling"
    usual = ("sjf", "srtf", "round_robin")
    rules: ClassVar = {
        "fcfs": "First come, first served. Jobs run to their ends, in order of arrival.",
        "sjf": "Shortest job first. When the CPU is free, the shortest job that has arrived runs "
        "to its end.",
        "srtf": "Shortest remaining time first. The job with the least left to do runs. A job that "
        "arrives takes the CPU only if it needs strictly less than the running job has left. Of "
        "waiting jobs with the same time left, the one that arrived first runs first.",
        "round_robin": "The job at the front of the queue runs for one quantum, or until it ends. "
        "If it has not ended, it then joins the back. A job that arrives joins the back too, ahead "
        "of a job whose quantum ends at that same time.",
        "mlfq": "There are three queues, whose slices are one, two and four quanta, from the top "
        "down. The job at the front of the highest queue that has a job runs. A job that arrives "
        "joins the back of the top queue. A job that has used up its slice joins the back of the "
        "next queue down, or of the bottom queue if it is there already. A job that arrives takes "
        "the CPU at once from a job of a lower queue, which stays at the front of its own queue "
        "and keeps the rest of its slice. No job ever moves up.",
    }

    def __init__(self, rng: Rng) -> None:
        self.quantum = rng.between(2, 4)
        arrivals = accumulate((rng.between(1, 3) for _ in _JOBS[1:]), initial=0)
        first = rng.between(5, 10)  # long, so that others wait for it or preempt it
        lengths = [first, *shuffled(rng, (n for n in range(1, 11) if n != first))]
        self.jobs = sorted(zip(shuffled(rng, _JOBS), arrivals, lengths, strict=False))

    @classmethod
    def questions(cls, policy: str) -> tuple[Question, ...]:
        order = "In what order do the jobs run? Write a job once for each unbroken stretch."
        ends = f"At what time does each job end? Give {_JOBS[0]} first, and {_JOBS[-1]} last."
        waiting = "What is the mean waiting time? Give it exactly."
        time = "response" if policy in _SLICED else "turnaround"
        other = f"What is the mean {time} time? Give it exactly."
        return (
            Question("order", order, "Check who is ready at each choice.", 3, "list", None, _JOBS),
            Question("ends", ends, "Read the times off your chart.", 3, "list", labels=_JOBS),
            Question("waiting", waiting, "Subtract both the arrival and the length from the end."),
            Question(time, other, "Measure from each job's own arrival."),
        )

    def statement(self) -> str:
        return f"""\
These jobs share one CPU. A job's length is the time for which it needs the CPU.

{table(("Job", "Arrival", "Length"), self.jobs)}

No job does I/O, and a switch between jobs takes no time. A job can be chosen at the very time that
it arrives. Where a scheduler has a quantum, the quantum is {self.quantum}.

A job's *turnaround time* runs from its arrival to its end. Its *waiting time* is the part of that
for which it does not have the CPU.
Its *response time* runs from its arrival until it first has the CPU."""

    def solve(self, policy: str) -> Solution | None:
        kernel = {"scheduler": policy, "timeslice": self.quantum}
        processes = {
            job: {
                "start": arrival,
                "layout": "flat",
                "threads": {"job": {"steps": [{"compute": n}]}},
            }
            for job, arrival, n in self.jobs
        }
        scenario = {"config": {"extends": "ideal", "kernel": kernel}, "processes": processes}
        summary, events = observe(scenario, "sched.switch", "run.end")
        turns = _turns(events)
        if any(job not in _JOBS for job, _, _ in turns):  # the CPU was idle
            return None
        ends = {job: end for job, _, end in turns}
        answers: dict[str, Answer] = {
            "order": [job for job, _, _ in turns],
            "ends": [ends[job] for job in _JOBS],
            **{name: summary["metrics"][f"sched.{name}"] for name in _TIMES},
        }
        times = {job: summary["threads"][f"{job}/job"]["metrics"] for job in _JOBS}
        rows = [(job, ends[job], *(times[job][name] for name in _TIMES)) for job in _JOBS]
        chart = ", ".join(f"{job} {start}-{end}" for job, start, end in turns)
        return Solution(
            answers, f"{chart}\n\n{table(('Job', 'End', *map(str.title, _TIMES)), rows)}"
        )


def _turns(events: list[Record]) -> list[tuple[str, int, int]]:
    """Each process that had the CPU for some time, with the start and end of that stretch."""
    pieces = [
        (switch["to"].partition("/")[0], switch["cycle"], after["cycle"])
        for switch, after in pairwise(events)
        if after["cycle"] > switch["cycle"]
    ]
    stretches = [list(group) for _, group in groupby(pieces, key=lambda piece: piece[0])]
    return [(each[0][0], each[0][1], each[-1][2]) for each in stretches]
