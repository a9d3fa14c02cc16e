"""What `run` and `replay` share: run a request, show the result, and set the exit code."""

import sys
from pathlib import Path

from emu.cli.terminal import print_json
from emu.cli.trace_progress import trace_progress
from emu.runs.folder import RunFolder
from emu.runs.plan import each_case, prepare
from emu.runs.request import Request
from emu.runs.result import CaseResults, Result, run_plans
from emu.runs.storing import record


def run_and_show(
    request: Request, out: Path | None, log: str, as_json: bool, claimed: Path | None = None
) -> None:
    """`claimed` is the run's folder, if that had to be made first."""
    plans = [prepare(each) for each in each_case(request)]
    with trace_progress():
        if claimed is None:
            results = run_plans(plans, out, log, store=True)
        else:
            results = [Result(record(plans[0], claimed, log), RunFolder(claimed, request.plugins))]
    single = plans[0].request.case == request.case
    if as_json:
        print_json((results[0] if single else CaseResults(results)).summary)
    elif single:
        from emu.cli.summary_view import show_summary

        show_summary(results[0], plans[0].description)
    else:
        from emu.cli.comparison_view import show_cases

        show_cases(CaseResults(results).cases, plans[0].description)
    if not all(result.ok for result in results):
        sys.exit(1)
