"""Run one cell of a sweep. Whatever goes wrong becomes part of its row."""

import hashlib
import traceback
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import emu
from emu.analysis.sweeps.grid import SweepCell
from emu.base.errors import InputError, Place
from emu.runs import forwarding
from emu.runs.findings import leaked
from emu.runs.machine import Machine
from emu.runs.places import claim
from emu.runs.plan import Plan, prepare
from emu.runs.storing import record
from emu.traces.cache import DiskTraceCache, TraceCache

if TYPE_CHECKING:
    from structlog.typing import FilteringBoundLogger as Logger

Row = dict[str, Any]

_RUNS = "runs"


class Outcome(NamedTuple):
    row: Row
    stamp: str = ""  # of what it was computed from; without one, a resumed sweep runs it again
    refusal: InputError | None = None  # if bad input is why it failed


def run_cell(
    cell: SweepCell,
    parsed: Path,
    copies: dict[Path, Path] | None = None,
    home: Path | None = None,
    logger: "Logger | None" = None,
) -> Outcome:
    """`parsed` and `copies` are as `DiskTraceCache` takes them.

    A cell that logs gets a run folder within `home`, the sweep's folder.
    """
    stored = {}
    others = forwarding.subscriptions(logger, cell.log or "all", cell=_named(cell))
    try:
        plan = plan_of(cell, DiskTraceCache(parsed, copies))
        stamp = stamp_of(plan)
        if home is None or cell.log is None:
            summary = Machine(plan, others).run()
        else:
            values = [value.text for value in cell.point.values()]
            name = "_".join([*values, f"seed={cell.request.seed}"])
            path = claim(name, home / _RUNS, inside=True)
            stored = {"run": f"{_RUNS}/{path.name}"}
            summary = record(plan, path, cell.log, others)
    except InputError as error:
        return refused(cell, error)
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        what = f"{type(error).__name__}: {error} (at {Path(frame.filename).name}:{frame.lineno})"
        return _failure(cell, f"a bug in emu: {what}")
    unexpected = [problem for problem in summary["problems"] if not problem["expected"]]
    verdicts = summary["expectations"]
    outcome = {
        "ok": not unexpected,
        "end": summary["end"],
        "error": _described(unexpected[0]) if unexpected else None,
        "expectations": {"held": sum(each["ok"] for each in verdicts), "total": len(verdicts)},
        "leaked": leaked(summary["findings"]),
        "clock": plan.config.cpu.clock,
        "nominal": summary["nominal"],
        "assumed": summary["assumed"],
        "metrics": summary["metrics"],
    }
    return Outcome(_named(cell) | outcome | stored, stamp)


def plan_of(cell: SweepCell, cache: TraceCache | None = None) -> Plan:
    """A mistake in a varied value is placed at its `--vary`."""
    try:
        return prepare(cell.request, cache)
    except InputError as error:
        option, _, name = error.place.file.partition(" ")
        key = {"--set": name, "--param": f"params.{name}"}.get(option, option.removeprefix("--"))
        if option.startswith("--") and key in cell.point:
            raise InputError(Place(f"--vary {key}"), error.message) from None
        raise


def refused(cell: SweepCell, error: InputError) -> Outcome:
    """For a cell whose input is bad."""
    return _failure(cell, str(error))._replace(refusal=error)


def _failure(cell: SweepCell, why: str) -> Outcome:
    """For a cell that gave no result."""
    nothing = {"expectations": {"held": 0, "total": 0}, "metrics": {}}
    return Outcome(_named(cell) | {"ok": False, "end": "error", "error": why} | nothing)


def died(cell: SweepCell) -> Outcome:
    """For a cell that took its worker process with it."""
    return _failure(cell, "the process that ran it crashed or was killed; did memory run out?")


def stamp_of(plan: Plan) -> str:
    """It changes with the scenario, the resolved config, any trace or plug-in, and emu itself."""
    files = [(str(path), path.stat()) for path in (*plan.traces, *plan.request.plugins)]
    facts = [
        (name, status.st_size, status.st_ctime_ns, status.st_mtime_ns) for name, status in files
    ]
    digest = hashlib.sha256(plan.request.workload.data)
    digest.update(repr((emu.__version__, plan.config.written(), plan.params, facts)).encode())
    return digest.hexdigest()[:24]


def _named(cell: SweepCell) -> Row:
    return {
        "set": {key: value.data for key, value in cell.point.items()},
        "seed": cell.request.seed,
    }


def _described(problem: dict[str, Any]) -> str:
    thread = f" in {problem['thread']}" if problem["thread"] else ""
    line = f" at line {problem['line']}" if problem["line"] else ""
    return f"{problem['kind'].replace('_', ' ')}{thread}{line}: {problem['message']}"
