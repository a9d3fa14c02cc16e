# compiled
"""The events that the table lists, and what each scenario line did."""

import heapq
from typing import Final, final

from mypy_extensions import i64

from emu.base.events import Record
from emu.report.panels.panel import Panel

MOST_OF_A_KIND: Final = 12_000
N_SLOWEST: Final = 10


@final
class Kind:
    """Every `stride`th event of one kind. The stride doubles whenever too many are held."""

    def __init__(self) -> None:
        self.events: list[Record] = []
        self.stride: i64 = 1
        self.count: i64 = 0

    def keeps_next(self) -> bool:
        return self.count & (self.stride - 1) == 0

    def thin(self) -> None:
        self.events = self.events[::2]
        self.stride *= 2


@final
class Line:
    def __init__(self) -> None:
        self.n_events: i64 = 0
        self.access_cycles: i64 = 0


@final
class Sample(Panel):
    def __init__(self) -> None:
        self.kinds: dict[str, Kind] = {}
        self.lines: dict[int, Line] = {}
        self.slowest: list[tuple[int, int, Record]] = []  # a heap; of equals, the earliest stay
        self.to_beat: i64 = -1

    def wants(self, kind: str) -> bool:
        self.kinds[kind] = Kind()
        return True

    def take(self, kind: str, event: Record) -> None:
        kept = self.kinds[kind]
        if kept.keeps_next():
            kept.events.append(event)
            if len(kept.events) > MOST_OF_A_KIND:
                kept.thin()
        cycles: i64 = 0
        if kind == "access":
            cycles = event["cycles"]
            if cycles > self.to_beat:
                heapq.heappush(self.slowest, (cycles, -event["seq"], event))
                if len(self.slowest) > N_SLOWEST:
                    heapq.heappop(self.slowest)
                    self.to_beat = self.slowest[0][0]
        self.count(kept, event["line"] or 0, cycles)

    def count(self, kind: Kind, line_number: int, access_cycles: i64) -> None:
        kind.count += 1
        line = self.lines.get(line_number)
        if line is None:
            line = self.lines[line_number] = Line()
        line.n_events += 1
        line.access_cycles += access_cycles
