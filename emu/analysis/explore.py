"""Run a scenario under many schedules, and find the seeds with which it fails."""

from dataclasses import replace

from emu.analysis.trials import recipe, run_trials, surprises
from emu.base.events import Record
from emu.runs.findings import mismatch_text
from emu.runs.machine import Machine
from emu.runs.plan import Plan, prepare
from emu.runs.request import Request

SETTING = "kernel.jitter"
# Mean cycles between extra preemptions. Seeds take these in turn: a race between two steps needs
# the first, and one that needs a thread to get far ahead needs the last.
JITTERS = (4, 40, 400, 4000)


def search(request: Request, n_seeds: int, jobs: int | None = None) -> Record:
    """The seeds count up from the request's. A jitter that the config sets is kept."""
    own_jitter = prepare(request).config.kernel.jitter or SETTING in request.settings
    variants = [{}] if own_jitter else [{SETTING: jitter} for jitter in JITTERS]
    failures: list[Record] = []
    for offset, settings in enumerate(variants):
        first = request.seed + (offset - request.seed) % len(variants)
        seeds = range(first, request.seed + n_seeds, len(variants))
        varied = replace(request, settings={**request.settings, **settings})
        failures += run_trials(
            varied, seeds, _try_seed, jobs, f"Schedules {offset + 1}/{len(variants)}"
        )
    failures.sort(key=lambda failure: failure["seed"])
    return {"ok": not failures, "seeds": n_seeds, "failures": failures}


def _try_seed(plan: Plan, seed: int) -> Record | None:
    summary = Machine(replace(plan, request=replace(plan.request, seed=seed))).run()
    findings = surprises(plan, summary) + [
        {
            "kind": "expectation",
            "thread": None,
            "line": verdict["line"],
            "message": mismatch_text(verdict),
        }
        for verdict in summary["expectations"]
        if not verdict["ok"]
    ]
    if not findings:
        return None
    jitter = {key: value for key, value in plan.request.settings.items() if key == SETTING}
    return recipe(plan.request, jitter, seed) | {"findings": findings}
