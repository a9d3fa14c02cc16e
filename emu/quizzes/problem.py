"""What a kind of quiz is: a problem drawn at random, which emu solves under each policy."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar

import orjson

from emu.base.clock import counter
from emu.base.events import Record, Subscription
from emu.base.rng import Rng
from emu.quizzes.question import Answer, Question
from emu.runs.machine import Machine
from emu.runs.plan import prepare
from emu.runs.request import Request, Workload
from emu.scenario.expect import Summary

T = TypeVar("T")


class Solution(NamedTuple):
    answers: dict[str, Answer]  # by question, those that are common to all policies included
    working: str


class Problem:
    """One student's. Its statement and rules must leave only one right answer to each question."""

    title: ClassVar[str]
    rules: ClassVar[dict[str, str]]  # by policy, as the handout states it
    usual: ClassVar[tuple[str, ...]]  # the policies that are asked about by default
    common: ClassVar[tuple[Question, ...]] = ()  # asked once

    def __init__(self, rng: Rng) -> None:
        """Draw the problem."""

    @classmethod
    def questions(cls, policy: str) -> tuple[Question, ...]:
        """Those that are asked about this policy. They are the same for every student."""
        raise NotImplementedError

    def statement(self) -> str:
        """In Markdown, with an empty line after each paragraph and each item of a list."""
        raise NotImplementedError

    def solve(self, policy: str) -> Solution | None:
        """From a run of emu. None if the problem is too dull to set."""
        raise NotImplementedError


def observe(
    scenario: Mapping[str, Any], *kinds: str, counts: Sequence[str] = ()
) -> tuple[Summary, list[Record]]:
    """Run a scenario. Gives its summary, and its events of these kinds.

    Each event also has what its thread has counted so far, for each metric in `counts`.
    """
    events: list[Record] = []

    def keep(event: Record) -> None:
        events.append(event | {name: machine.log.clock.counters[counter(name)] for name in counts})

    plan = prepare(Request(Workload("quiz", "<quiz>", orjson.dumps(scenario), Path())))
    machine = Machine(plan, [Subscription(keep, list(kinds))])
    summary = machine.run()
    assert summary["ok"], summary["problems"]
    return summary, events


def by_access(events: Iterable[Record]) -> list[dict[str, Record]]:
    """For each access, its own event and those that led up to it, by kind."""
    groups: list[dict[str, Record]] = [{}]
    for event in events:
        groups[-1][event["event"]] = event
        if event["event"] == "access":
            groups.append({})
    return groups[:-1]


def shuffled(rng: Rng, items: Iterable[T]) -> list[T]:
    return sorted(items, key=lambda _: rng.bits())


def pick(rng: Rng, items: Sequence[T]) -> T:
    return items[rng.below(len(items))]


def spaced(items: Iterable[object]) -> str:
    return " ".join(map(str, items))


def table(titles: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """In Markdown, padded so that it reads as plain text too."""
    cells = [list(titles), *([str(cell) for cell in row] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)
