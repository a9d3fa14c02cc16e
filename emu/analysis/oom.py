"""Fail each allocation of a scenario in turn, and see which failures it does not survive."""

from functools import partial

from emu.analysis.trials import recipe, run_trials, surprises
from emu.base.events import Record
from emu.runs.machine import Machine
from emu.runs.plan import Plan, prepare
from emu.runs.request import Request

SETTING = "inject.fail_allocation"


def search(request: Request, jobs: int | None = None) -> Record:
    """Each run is the same as one with no failure until its k-th allocation.

    So the last run, the first to make fewer than k, is the one with no failure, and its count is
    known from the start. A leak behind a swallowed failure is therefore never missed.
    """
    plan = prepare(request)
    machine = Machine(plan)
    machine.kernel.heaps.attempts.fail_at = 0
    summary = machine.run()
    attempts = machine.kernel.heaps.attempts.count
    # `expect` excuses only the panics that happen with no failure injected.
    usual = [_identity(problem) for problem in summary["problems"] if problem["expected"]]
    trial = partial(_fail_one, usual=usual)
    failures = run_trials(request, range(1, attempts + 1), trial, jobs, "Failing allocations")
    if findings := surprises(plan, summary):
        again = recipe(request, {}, request.seed)
        failures.append({"k": attempts + 1, "line": None, "findings": findings} | again)
    return {"ok": not failures, "attempts": attempts, "failures": failures}


def _identity(problem: Record) -> tuple[object, ...]:
    return problem["kind"], problem["thread"], problem["line"]


def _fail_one(plan: Plan, k: int, usual: list[tuple[object, ...]]) -> Record | None:
    machine = Machine(plan)
    machine.kernel.heaps.attempts.fail_at = k
    summary = machine.run()
    for problem in summary["problems"]:
        problem["expected"] = _identity(problem) in usual
    findings = surprises(plan, summary)
    if not findings:
        return None
    again = recipe(plan.request, {SETTING: k}, plan.request.seed)
    return {"k": k, "line": machine.kernel.heaps.attempts.failed_line, "findings": findings} | again
