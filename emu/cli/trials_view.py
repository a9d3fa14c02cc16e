"""What `oom` and `explore` found, grouped by cause."""

import shlex
import sys
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path

from rich.text import Text

from emu.analysis.trials import by_cause, keep_runs
from emu.base.events import Record
from emu.cli import options as o
from emu.cli.terminal import console, print_json, printable
from emu.runs import event_file
from emu.runs.findings import gathered
from emu.runs.plan import each_case
from emu.runs.request import Request

_MOST_CAUSES = 20
_MOST_FINDINGS = 4
_MOST_RANGES = 12

out_option = o.out("Save a run here for each cause of failure.")
log_option = o.log(
    "Which events those saved runs store. With no --out, giving all or a pattern "
    "saves them in logs."
)


def search_and_show(
    request: Request,
    search: Callable[[Request], Record],
    number: str,
    verdict: Callable[[Record], str],
    out: Path | None,
    log: str,
    as_json: bool,
) -> None:
    """Search each of the scenario's cases. `number` is the key that tells failures apart."""
    keeps_runs = event_file.asks_for_events(log) or out is not None
    reports = {}
    for each in each_case(request):
        report = reports[each.case] = search(each)
        if keeps_runs:
            keep_runs(each, report["failures"], out, log)
    ok = all(report["ok"] for report in reports.values())
    if as_json and request.case in reports:
        print_json(reports[request.case])
    elif as_json:
        print_json({"ok": ok, "cases": [{"name": name} | each for name, each in reports.items()]})
    else:
        for case, report in reports.items():
            name = " ".join(filter(None, (request.workload.name, case)))
            head = Text.assemble(
                ("ok", "bold green") if report["ok"] else ("FAILED", "bold red"),
                (f"  {printable(name)}", "bold"),
                f": {verdict(report)}",
            )
            console().print(Text("\n").join([head, *_causes(report, number)]), soft_wrap=True)
    if not ok:
        sys.exit(1)


def _causes(report: Record, number: str) -> Iterator[Text]:
    groups = by_cause(report["failures"])
    for group in groups[:_MOST_CAUSES]:
        first = group[0]
        title = f"{number} = {_ranges([failure[number] for failure in group])}"
        lines = sorted({failure["line"] for failure in group if failure.get("line")})
        if lines:
            title += f", failing the allocation at line {_ranges(lines)}"
        elif "line" in first:
            title += ", which is past the last allocation, so with no failure at all"
        yield Text()
        yield Text(title, "bold")
        distinct = gathered(first["findings"])
        yield from map(_finding, distinct[:_MOST_FINDINGS])
        if len(distinct) > _MOST_FINDINGS:
            yield Text(f"  ... and {len(distinct) - _MOST_FINDINGS:,} more", "dim")
        yield Text(f"  $ {printable(first['command'])}", "cyan")
        if "folder" in first:
            yield Text(f"  $ emu explain {printable(shlex.quote(first['folder']))}", "cyan")
    if len(groups) > _MOST_CAUSES:
        yield Text(f"\n... and {len(groups) - _MOST_CAUSES:,} more causes; --json lists all", "dim")
    if groups:
        yield Text()


def _finding(finding: Record) -> Text:
    where = f" at line {finding['line']}" if finding["line"] else ""
    times = f" ({finding['occurrences']:,} times)" if finding["occurrences"] > 1 else ""
    told = f"{times}{where}: {printable(finding['message'])}"
    return Text.assemble("  ", (finding["kind"], "yellow"), told)


def _ranges(numbers: list[int]) -> str:
    """`1-3, 7`."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda x: x[1] - x[0])]
    shown = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:_MOST_RANGES]]
    return ", ".join(shown) + (f", ... ({len(numbers):,} in all)" if len(runs) > len(shown) else "")
