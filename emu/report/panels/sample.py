# compiled
"""A random sample of each kind of event, with its causes; and what each scenario line did."""

import heapq
from typing import Final, final

from mypy_extensions import i64

from emu.base.events import Record
from emu.report.panels.panel import Panel

MOST_OF_A_KIND: Final = 12_000
MOST_CAUSES: Final = 4  # of one event: its cause, the cause of that, and so on
N_SLOWEST: Final = 10

_MOST_RECENT: Final = 500  # of a kind, so that a flood of one kind hides no other
_NEVER_CAUSES: Final = ("access", "heap.alloc", "heap.free", "gc.free", "gc.move", "gc.scan")
_MASK: Final = 0xFFFFFFFF


def priority(seq: i64) -> i64:
    """A hash of an event's number, below 2^32. A sample is the events of the lowest priorities.

    Taking every nth event would fall in step with a loop, and could miss all that one page did.
    """
    x = ((seq & _MASK) * 0x2C1B3C6D) & _MASK
    x = ((x ^ (x >> 16)) * 0x297A2D39) & _MASK
    x = ((x ^ (x >> 15)) * 0x3B9F52A7) & _MASK
    return x ^ (x >> 16)


@final
class Stratum:
    """The sample of one kind: its events below a threshold, which falls when too many are held.

    Each is held as a chain: the event, and then as many of its causes as are known.
    """

    def __init__(self, has_causes: bool) -> None:
        self.has_causes = has_causes  # whether its events may be the causes of others
        self.chains: list[list[Record]] = []
        self.threshold: i64 = _MASK + 1
        self.count: i64 = 0  # held or not
        self.recent: dict[int, Record] = {}  # by seq, held or not
        self.older: dict[int, Record] = {}  # what `recent` had when it was last full

    def remember(self, seq: int, event: Record) -> None:
        if len(self.recent) == _MOST_RECENT:
            self.older, self.recent = self.recent, {}
        self.recent[seq] = event

    def keeps(self, seq: i64) -> bool:
        return priority(seq) < self.threshold

    def add(self, chain: list[Record]) -> None:
        self.chains.append(chain)
        if len(self.chains) > MOST_OF_A_KIND:
            self.threshold //= 2
            self.chains = [each for each in self.chains if self.keeps(each[0]["seq"])]


@final
class Line:
    def __init__(self) -> None:
        self.n_events: i64 = 0
        self.access_cycles: i64 = 0


@final
class Sample(Panel):
    """A cause is looked for among the recent events of each kind. An older one is left unknown."""

    def __init__(self, pinned_seqs: set[int]) -> None:
        self.kinds: dict[str, Stratum] = {}
        self.lines: dict[int, Line] = {}
        self.pinned_seqs = pinned_seqs
        self.pinned: list[list[Record]] = []  # their chains, which are held whatever the priority
        self.slowest: list[tuple[int, int, list[Record]]] = []  # a heap; of equals, the first stay
        self.to_beat: i64 = -1
        self.line_number: i64 = -1  # of the latest event
        self.line = Line()

    def wants(self, kind: str) -> bool:
        self.kinds[kind] = Stratum(kind not in _NEVER_CAUSES)
        return True

    def take(self, kind: str, event: Record) -> None:
        stratum = self.kinds[kind]
        seq: int = event["seq"]
        if stratum.keeps(seq):
            stratum.add(self._chain(event))
        if seq in self.pinned_seqs:
            self.pinned.append(self._chain(event))
        cycles: i64 = 0
        if kind == "access":
            cycles = event["cycles"]
            if cycles > self.to_beat:
                self._rank(event)
        elif stratum.has_causes:
            stratum.remember(seq, event)
        self.count(stratum, event["line"] or 0, cycles)

    def count(self, stratum: Stratum, line_number: i64, access_cycles: i64) -> None:
        stratum.count += 1
        if line_number != self.line_number:
            self.line_number, self.line = line_number, self.lines.setdefault(line_number, Line())
        self.line.n_events += 1
        self.line.access_cycles += access_cycles

    def _rank(self, access: Record) -> None:
        heapq.heappush(self.slowest, (access["cycles"], -access["seq"], self._chain(access)))
        if len(self.slowest) > N_SLOWEST:
            heapq.heappop(self.slowest)
            self.to_beat = self.slowest[0][0]

    def _chain(self, event: Record) -> list[Record]:
        chain = [event]
        while len(chain) <= MOST_CAUSES and "cause" in chain[-1]:
            cause = self._recent(chain[-1]["cause"])
            if cause is None:
                break
            chain.append(cause)
        return chain

    def _recent(self, seq: int) -> Record | None:
        for stratum in self.kinds.values():
            if event := stratum.recent.get(seq) or stratum.older.get(seq):
                return event
        return None
