"""A run as trace-event JSON, which Perfetto and chrome://tracing open.

Each thread has a track of slices for when it ran, with its events inside them, and each core a
track of who ran on it. An arrow joins an event to its cause. Misses, faults, live heap bytes and
committed bytes are counters.

Perfetto binds each end of an arrow to the slice that was opened last at that time, and points the
arrow from whichever slice starts first. So each end is written straight after its slice, and an
effect that starts before its cause, as an access does before its miss, gets a mark at its end.
"""

import shutil
from array import array
from bisect import bisect_left
from collections import Counter
from tempfile import TemporaryFile
from typing import IO, Any

import orjson

from emu.base.events import Record, Subscription
from emu.report.panels.heaps import CELL_EVENTS
from emu.runs.event_file import BUFFER_BYTES
from emu.runs.history import History
from emu.vm.catalog import CACHES

_MACHINE = "the machine"
_HEADER = ("cycle", "event", "thread")
_COUNTED = {
    "tlb.miss": "TLB misses",
    "itlb.miss": "ITLB misses",
    "l2_tlb.miss": "L2 TLB misses",
    **{f"{name}.miss": f"{name} misses" for name in CACHES},
    "page.fault": "page faults",
    "page.evict": "evictions",
}


def kinds_drawn(globs: list[str] | None) -> list[str]:
    """The events that it takes to draw these."""
    return [*globs, "sched.switch", "run.end"] if globs else ["*"]


def write_perfetto(history: History, globs: list[str] | None, file: IO[bytes]) -> None:
    """Without `globs`, every event is written but the accesses that hit."""
    file.write(b'{"displayTimeUnit":"ns","traceEvents":[\n')
    with TemporaryFile(prefix="emu-") as draft:
        writer = _Writer(draft, history.config["cpu"]["clock"], globs)
        history.feed(Subscription(writer.take, kinds_drawn(globs)))
        writer.finish(file)
    file.write(b"\n]}\n")


class _Writer:
    """Writes to a draft, since the tail of an arrow is known only when its head comes."""

    def __init__(self, file: IO[bytes], hz: int, globs: list[str] | None) -> None:
        self.file = file
        self.hz = hz
        self.chosen = Subscription(id, globs) if globs else None
        self.wanted: dict[str, bool] = {}
        self.separator = b""
        self.processes: dict[str, int] = {}
        self.tracks: dict[tuple[str, str], dict[str, int]] = {}
        self.running: dict[int, tuple[str, int]] = {}  # by core: which thread, and since when
        self.levels: Counter[str] = Counter()
        self.requests: dict[tuple[str, str], int] = {}  # by heap and address
        self.last_cycle = 0
        # Where each event that could be a cause was drawn.
        self.seqs, self.cycles, self.offsets = array("q"), array("q"), array("q")
        self.places: list[dict[str, int]] = []
        self.effects: dict[int, list[int]] = {}  # their numbers, by the cause's index in those

    def take(self, event: Record) -> None:
        kind = event["event"]
        self.last_cycle = max(self.last_cycle, event["cycle"])
        if kind == "sched.switch":
            self._switch(event)
        elif self._wants(kind, event):
            self._draw(kind, event)
            self._count(kind, event)

    def finish(self, final: IO[bytes]) -> None:
        for core in self.running:
            self._ran(core, self.last_cycle, {})
        draft, self.file = self.file, final
        draft.seek(0)
        for i in sorted(self.effects):
            while left := self.offsets[i] - draft.tell():
                final.write(draft.read(min(left, BUFFER_BYTES)))
            for seq in self.effects[i]:
                self._arrow_end({"ph": "s"}, seq, self.cycles[i], self.places[i])
        shutil.copyfileobj(draft, final)

    def _wants(self, kind: str, event: Record) -> bool:
        if self.chosen is None:
            return kind != "access" or "cause" in event or "failed" in event
        if kind not in self.wanted:
            self.wanted[kind] = self.chosen.wants(kind)
        return self.wanted[kind]

    def _switch(self, event: Record) -> None:
        core = event.get("core", 0)
        self.running.setdefault(core, (event["from"], 0))
        why: Record = {key: event[key] for key in ("reason", "waits_for") if key in event}
        self._ran(core, event["cycle"], why)
        self.running[core] = event["to"], event["cycle"]

    def _ran(self, core: int, end: int, why: Record) -> None:
        thread, start = self.running[core]
        if end > start:
            self._slice(self._thread(thread), "running", "sched", start, end, {"core": core, **why})
            self._slice(self._track(_MACHINE, f"core {core}"), thread, "sched", start, end, why)

    def _draw(self, kind: str, event: Record) -> None:
        """What takes time has a track of its own, since a thread may be switched out during it."""
        name, start, end = kind, event["cycle"], event["cycle"]
        if kind == "access":
            name, start = event["access"], end - event["cycles"]
            track = self._thread(event["thread"], " accesses")
        elif kind == "gc.pause":
            name, start = event["kind"], event["start"]
            track, end = self._track(_MACHINE, f"{event['heap']} pauses"), start + event["cycles"]
        else:
            track = self._thread(event["thread"])
        arguments = {key: value for key, value in event.items() if key not in _HEADER}
        self._slice(track, name, kind, start, end, arguments)
        if kind != "access":
            self.seqs.append(event["seq"])
            self.cycles.append(start)
            self.offsets.append(self.file.tell())
            self.places.append(track)
        i = bisect_left(self.seqs, event.get("cause", 0))
        if i < len(self.seqs) and self.seqs[i] == event.get("cause"):
            self.effects.setdefault(i, []).append(event["seq"])
            if start < end or start < self.cycles[i]:
                start, track = max(end, self.cycles[i]), self._thread(event["thread"])
                numbers = {"seq": event["seq"], "cause": event["cause"]}
                self._slice(track, f"{name} ends", "cause", start, start, numbers)
            self._arrow_end({"ph": "f", "bp": "e"}, event["seq"], start, track)

    def _arrow_end(self, which: Record, seq: int, cycle: int, track: dict[str, int]) -> None:
        flow = {"name": "cause", "cat": "cause", "id": seq, "ts": self._time(cycle)}
        self._emit({**which, **flow, **track})

    def _count(self, kind: str, event: Record) -> None:
        if kind in _COUNTED:
            name, change = _COUNTED[kind], 1
        elif kind in ("chunk.commit", "chunk.decommit"):
            name, change = "committed bytes", event["size"] * (1 if kind == "chunk.commit" else -1)
        elif kind in CELL_EVENTS:
            name, change = f"live bytes in {event['heap']}", self._change_in_payload(kind, event)
        else:
            return
        self.levels[name] += change
        place = {"pid": self._process(_MACHINE), "ts": self._time(event["cycle"])}
        self._emit({"ph": "C", "name": name, **place, "args": {"value": self.levels[name]}})

    def _change_in_payload(self, kind: str, event: Record) -> int:
        heap, address = event["heap"], event["address"]
        old_address: str = event.get("from") or address
        before = self.requests.pop((heap, old_address), 0)
        if kind.endswith(".free"):
            return -before
        self.requests[heap, address] = event.get("request", before)
        return self.requests[heap, address] - before

    def _slice(
        self, track: dict[str, int], name: str, kind: str, start: int, end: int, arguments: Record
    ) -> None:
        times = {"ts": self._time(start), "dur": round(self._time(end) - self._time(start), 3)}
        self._emit({"ph": "X", "name": name, "cat": kind, **times, **track, "args": arguments})

    def _time(self, cycle: int) -> float:
        """Microseconds, on a whole nanosecond: Perfetto rounds to those, and slices must nest."""
        return cycle * 10**9 // self.hz / 1000

    def _thread(self, thread: str | None, suffix: str = "") -> dict[str, int]:
        if thread is None:
            return self._track(_MACHINE, "run")
        return self._track(thread.partition("/")[0], thread + suffix)

    def _track(self, process: str, name: str) -> dict[str, int]:
        if (process, name) not in self.tracks:
            ids = {"pid": self._process(process), "tid": 1_000_001 + len(self.tracks)}
            self.tracks[process, name] = ids
            self._emit({"ph": "M", "name": "thread_name", **ids, "args": {"name": name}})
        return self.tracks[process, name]

    def _process(self, name: str) -> int:
        if name not in self.processes:
            pid = self.processes[name] = len(self.processes) + 1
            self._emit({"ph": "M", "name": "process_name", "pid": pid, "args": {"name": name}})
        return self.processes[name]

    def _emit(self, record: dict[str, Any]) -> None:
        self.file.write(self.separator + orjson.dumps(record))
        self.separator = b",\n"
