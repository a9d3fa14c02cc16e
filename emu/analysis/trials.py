"""Run one scenario many times in search of a failure: what `oom` and `explore` share."""

import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from emu.analysis.pool import map_in_order, n_cores
from emu.base.bundled import bundled
from emu.base.events import Record
from emu.runs.places import claim
from emu.runs.plan import Plan, prepare
from emu.runs.request import Request, Workload
from emu.runs.storing import record
from emu.scenario.expect import FINDING_KINDS, Summary

_LARGEST_BATCH = 25


class _Trials(NamedTuple):
    """Trials that one worker makes from one plan, so that it compiles the scenario once."""

    request: Request
    numbers: range
    trial: Callable[[Plan, int], Record | None]


def _run_batch(batch: _Trials) -> list[Record]:
    plan = prepare(batch.request)
    return [failure for n in batch.numbers if (failure := batch.trial(plan, n)) is not None]


def run_trials(
    request: Request,
    numbers: range,
    trial: Callable[[Plan, int], Record | None],
    jobs: int | None,
    title: str,
) -> list[Record]:
    """The failures, in order. `trial` must pickle."""
    size = max(1, min(_LARGEST_BATCH, len(numbers) // (8 * (jobs or n_cores()))))
    batches = [_Trials(request, numbers[i : i + size], trial) for i in range(0, len(numbers), size)]
    return list(chain.from_iterable(map_in_order(_run_batch, batches, jobs, title)))


def surprises(plan: Plan, summary: Summary) -> list[Record]:
    """The findings, panics and limits that the scenario's `expect` does not name."""
    named = [problem["kind"] for problem in summary["problems"] if problem["expected"]]
    found = [
        finding
        for finding in summary["findings"]
        if finding["kind"] not in named and not plan.expectations.names_finding(finding["kind"])
    ]
    problems = [
        {name: value for name, value in problem.items() if name != "expected"}
        for problem in summary["problems"]
        if not problem["expected"] and problem["kind"] not in FINDING_KINDS
    ]
    return problems + found


def by_cause(failures: Iterable[Record]) -> list[list[Record]]:
    """Failures are of one cause if the same kinds of thing went wrong at the same lines."""
    groups: dict[frozenset[tuple[Any, ...]], list[Record]] = {}
    for failure in failures:
        groups.setdefault(frozenset(map(_site, failure["findings"])), []).append(failure)
    return list(groups.values())


def _site(finding: Record) -> tuple[Any, ...]:
    callers = frozenset(call["line"] for call in finding.get("call_chain", ()))
    return finding["kind"], finding["line"], callers


def keep_runs(request: Request, failures: list[Record], out: Path | None, log: str) -> None:
    """Give the first failure of each cause a run folder, and note that as its `folder`."""
    for first, *_ in by_cause(failures):
        settings = {**request.settings, **first["set"]}
        plan = prepare(replace(request, settings=settings, seed=first["seed"]))
        folder = claim(plan.name, out, inside=True)
        record(plan, folder, log)
        first["folder"] = str(folder)


def recipe(request: Request, settings: Mapping[str, object], seed: int) -> Record:
    """How to make one trial again."""
    return {"seed": seed, "set": dict(settings), "command": _command(request, settings, seed)}


def _command(request: Request, settings: Mapping[str, object], seed: int) -> str:
    words = ["emu", "run", _as_typed(request.workload)]
    words += [word for config in request.configs for word in ("-c", str(config))]
    for option, pairs in (("-s", {**request.settings, **settings}), ("-p", request.params)):
        words += [word for key, value in pairs.items() for word in (option, f"{key}={value}")]
    words += [word for plugin in request.plugins for word in ("--plugin", str(plugin))]
    words += [] if request.case is None else ["--case", request.case]
    return shlex.join(words + (["--seed", str(seed)] if seed else []))


def _as_typed(workload: Workload) -> str:
    is_bundled = str(bundled("scenario").get(workload.name)) == workload.label
    return workload.name if is_bundled else workload.label
