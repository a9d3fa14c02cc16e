"""What `run` and `replay` share: run a request, show the result, and set the exit code."""

from pathlib import Path

import typer

from emu.cli.terminal import print_json, printable
from emu.runs.plan import each_case, prepare
from emu.runs.request import Request
from emu.runs.result import CaseResults, run_plans


def run_and_show(request: Request, out: Path | None, log: str, as_json: bool) -> None:
    plans = [prepare(each) for each in each_case(request)]
    results = run_plans(plans, out, log, store=True)
    single = plans[0].request.case == request.case
    if as_json:
        print_json((results[0] if single else CaseResults(results)).summary)
    elif single:
        from emu.cli.summary_view import show_summary

        show_summary(results[0], plans[0].description)
    else:
        from emu.analysis.comparison import Comparison
        from emu.cli.comparison_view import show_comparison

        show_comparison(Comparison(CaseResults(results).cases))
        n_ok = sum(result.ok for result in results)
        folders = ", ".join(str(result.folder) for result in results)
        print(f"\n{n_ok} of {len(results)} cases ok. Saved in {printable(folders)}")
    if not all(result.ok for result in results):
        raise typer.Exit(1)
