"""When each thread ran, and when collectors paused the program."""

from collections.abc import Mapping
from typing import Any

from emu.base.events import Record
from emu.report.panels.panel import Bins, Panel
from emu.scenario.expect import Summary

OTHERS = "other threads"

_MOST_LANES = 24
_MOST_SLICES = 20_000
_MOST_PAUSES = 4000


def busy_cycles(thread: Mapping[str, Any]) -> int:
    return sum(n for name, n in thread["metrics"].items() if name.startswith("cycles."))


def lane_names(summary: Summary) -> dict[str, str]:
    """By thread: its own name if it is among the busiest, and otherwise OTHERS."""
    threads = {name: busy_cycles(thread) for name, thread in summary["threads"].items()}
    busiest = sorted(threads, key=threads.__getitem__, reverse=True)[:_MOST_LANES]
    return {name: name if name in busiest else OTHERS for name in threads if threads[name]}


class Timeline(Panel):
    """A slice is `[start, end, cycles run, why it ended]`.

    Where there are too many, those of a lane that start in one bin are merged, and have no why.
    """

    def __init__(self, summary: Summary) -> None:
        self.total = summary["metrics"]["cycles.total"]
        self.lane_of = lane_names(summary)
        self.lanes: dict[str, list[list[Any]]] = {name: [] for name in self.lane_of.values()}
        self.merged = summary["metrics"]["sched.switches"] > _MOST_SLICES
        self.bins = Bins(self.total, _MOST_SLICES // max(len(self.lanes), 10))
        self.running: dict[int, tuple[str, int]] = {}  # by core: which thread, and since when
        self.to_come = summary["metrics"]["sched.switches"]

    def wants(self, kind: str) -> bool:
        return kind == "sched.switch"

    def take(self, kind: str, event: Record) -> None:
        core = event.get("core", 0)
        thread, start = self.running.get(core, (event["from"], 0))
        why = f"waits for {event['waits_for']}" if "waits_for" in event else event["reason"]
        self._add(thread, start, event["cycle"], why[:60])
        self.running[core] = event["to"], event["cycle"]
        self.to_come -= 1

    def _add(self, thread: str, start: int, end: int, why: str) -> None:
        if end <= start or thread not in self.lane_of:
            return
        lane = self.lanes[self.lane_of[thread]]
        if self.merged and lane and self.bins.of(lane[-1][0]) == self.bins.of(start):
            first, last, cycles, _ = lane[-1]
            lane[-1] = [min(first, start), max(last, end), cycles + end - start, ""]
        else:
            lane.append([start, end, end - start, "" if self.merged else why])

    def finish(self) -> dict[str, Any]:
        # Where switches are missing from the log, nothing says who ran to the end.
        for thread, start in self.running.values() if self.to_come <= 0 else ():
            self._add(thread, start, self.total, "the run ended")
        lanes = [{"name": name, "slices": slices} for name, slices in self.lanes.items() if slices]
        return {"lanes": lanes, "merged": self.merged}


class Pauses(Panel):
    """Each is `[start, cycles, kind, heap]`. Of too many, the longer of each two is kept."""

    def __init__(self) -> None:
        self.pauses: list[list[Any]] = []
        self.count = 0
        self.group = 1

    def wants(self, kind: str) -> bool:
        return kind == "gc.pause"

    def take(self, kind: str, event: Record) -> None:
        pause = [event["start"], event["cycles"], event["kind"], event["heap"][:60]]
        if self.count % self.group == 0:
            if len(self.pauses) == _MOST_PAUSES:
                pairs = zip(self.pauses[::2], self.pauses[1::2], strict=True)
                self.pauses = [max(pair, key=lambda each: each[1]) for pair in pairs]
                self.group *= 2
            self.pauses.append(pause)
        elif pause[1] > self.pauses[-1][1]:
            self.pauses[-1] = pause
        self.count += 1
