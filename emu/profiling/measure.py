"""Get a run's counts by row: from its folder, or by running it again under the profiler."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

import orjson

from emu.base.errors import InputError
from emu.base.events import Record, Subscription
from emu.profiling.ledger import ALLOCATIONS, METRICS, REGIONS, SITES, Ledger
from emu.profiling.profiler import CELL_EVENTS, Profiler
from emu.runs.folder import RunFolder
from emu.runs.history import History
from emu.runs.machine import Machine
from emu.runs.plan import Plan
from emu.runtime.warmup import Warmup
from emu.scenario.expect import Summary
from emu.traces.files import watcher

FILE = "profile.json"
_VERSION = 1  # raise it when rows change their meaning, and stored profiles are made afresh


class Entry(NamedTuple):
    """One row of the ledger. It has a name, or a file and line, or both."""

    name: str
    file: str
    line: int
    counts: list[int]


class Tables(NamedTuple):
    metrics: list[str]  # that each entry counts: those that are not zero for the whole run
    sites: list[Entry]
    allocations: list[Entry]
    regions: list[Entry]


_known = WeakKeyDictionary[History, Tables]()


def tables_of(history: History) -> Tables:
    """Raises CannotRerun if they are not stored, and running again would not give this run."""
    if history not in _known:
        summary = summary_of(history)
        stamp = hashlib.sha256(repr((_VERSION, summary["metrics"])).encode()).hexdigest()
        path = history.source.path / FILE if isinstance(history.source, RunFolder) else None
        tables = path and _read(path, stamp)
        if not tables:
            document = {"stamp": stamp, **_measure(history, summary)}
            tables = _tables(document)
            if path:
                _store(path, orjson.dumps(document))
        _known[history] = tables
    return _known[history]


def summary_of(history: History) -> Summary:
    if history.summary is None:
        raise InputError(history.place, "this run did not finish; run it again")
    return history.summary


def _measure(history: History, summary: Summary) -> Record:
    ledger = Ledger([name for name in METRICS if summary["metrics"].get(name)])
    scenario = history.scenario_file
    formats = [trace["format"] for trace in summary.get("traces", ())]
    is_recording = not scenario and formats == ["recording"]  # which tells of its cells itself

    def run(plan: Plan) -> Summary:
        cells = Subscription(lambda event: profiler.take_cell_event(event), CELL_EVENTS)
        machine = Machine(plan, [] if is_recording else [cells])
        profiler = Profiler(machine.kernel, ledger, scenario)
        machine.kernel.attachments[Warmup] = _Window(profiler)
        machine.start()
        if not plan.traces:  # whose readers tell their own progress
            _tell_progress(machine, summary["metrics"]["cycles.total"])
        fresh = machine.finish()
        profiler.settle_all()
        return fresh

    history.repeat(run, "a profile needs the run to be made again")
    return {"metrics": ledger.kept, **ledger.tables()}


def _tell_progress(machine: Machine, n_cycles: int) -> None:
    """Run it nearly to its end, with pauses for whoever is watching."""
    if watch := watcher.get():
        for percent in range(1, 100):
            machine.kernel.simulation.pause_at(n_cycles * percent // 100)
            if not machine.advance():
                return
            watch(machine.plan.name, percent / 100)


class _Window(Warmup):
    """Keeps the ledger to the stretches of the run that the summary counts."""

    def __init__(self, profiler: Profiler) -> None:
        super().__init__(profiler.kernel)
        self.profiler = profiler

    def end(self) -> None:
        super().end()
        self._count(True)
        self.profiler.ledger.clear()

    def pause(self) -> None:
        super().pause()
        self._count(False)

    def resume(self) -> None:
        super().resume()
        self._count(True)

    def _count(self, from_now_on: bool) -> None:
        self.profiler.settle_all()
        self.profiler.ledger.is_counting = from_now_on


def _tables(document: Record) -> Tables:
    lists = ([Entry(*each) for each in document[name]] for name in (SITES, ALLOCATIONS, REGIONS))
    return Tables(document["metrics"], *lists)


def _read(path: Path, stamp: str) -> Tables | None:
    """None if it is missing, damaged, or of another run."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        document = orjson.loads(path.read_bytes())
        if document["stamp"] == stamp:
            return _tables(document)
    return None


def _store(path: Path, data: bytes) -> None:
    """A folder that cannot be written to only costs the next profile another run."""
    with suppress(OSError):
        path.write_bytes(data)
