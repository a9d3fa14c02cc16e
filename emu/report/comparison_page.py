"""The page of several runs, side by side."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

from emu.analysis.comparison import Comparison, setting_rows
from emu.analysis.headlines import CYCLES, MEMORY, telling
from emu.base.errors import InputError, Place
from emu.base.events import Record, Subscription
from emu.report import inputs, page
from emu.report.panels.panel import Bins
from emu.report.troubles import Trouble, troubles
from emu.runs.findings import leaked
from emu.runs.result import Result
from emu.vm.catalog import CACHES

MAX_RUNS = 64

_MOST_HEADLINES = 6
_CURVES = {f"{name}.miss": f"{name}.misses" for name in ("tlb", *CACHES)} | {
    "page.fault": "paging.faults"
}


def comparison_page(comparison: Comparison) -> bytes:
    """Runs are ranked by cycles; or if their clocks differ, by time."""
    results = list(comparison.results.values())
    if len(results) > MAX_RUNS:
        message = f"a page shows {MAX_RUNS} runs at most; for more, use `emu sweep`"
        raise InputError(Place("emu report"), message)
    by_time = "cpu.clock" in comparison.config and not comparison.nominal
    changed = comparison.changed
    always = [CYCLES, comparison.memory]
    metrics = [page.TIME | {"values": comparison.seconds}] * by_time + [
        page.described(name) | {"values": comparison.metrics[name]}
        for name in dict.fromkeys([*always, MEMORY, *changed])
    ]
    headlines = ["time"] * by_time + [*always, *filter(changed.get, telling(comparison.config))]
    data = {
        "runs": [_run(name, result) for name, result in comparison.results.items()],
        "metrics": metrics,
        "headlines": list(dict.fromkeys(headlines))[:_MOST_HEADLINES],
        "settings": [
            (key, [page.clip(value) for value in row])
            for key, row in setting_rows(comparison).items()
        ],
    }
    cases = _are_cases(results)
    return page.render(
        "comparison.html",
        title=_title(comparison),
        comparison=comparison,
        ok=all(result.ok for result in results) if cases else comparison.ok,
        asked=_asked_of_all(results),
        n_leaking=sum(leaked(result.findings)["cells"] > 0 for result in results),
        by_time=by_time,
        several_cores=any(result.config["cpu"]["cores"] > 1 for result in results),
        troubles=_together(comparison, _troubles),
        outputs=_together(comparison, lambda result: result.output),
        notes=[note for result in results for note in result.history.notes],
        data=data,
    )


def _run(name: str, result: Result) -> dict[str, Any]:
    """A run is `sound` if it can be ranked: nothing went wrong but, at most, an expectation."""
    checks, leaks = result.summary["expectations"], leaked(result.findings)
    configs = [page.clip(value) for key, value in inputs.of_run(result) if key == "config"]
    return {
        "name": page.clip(name, 120),
        "folder": page.clip(result.folder or ""),
        "config": ", ".join(configs),
        "case": page.clip(result.summary["case"] or ""),
        "ok": result.ok,
        "sound": all(problem["expected"] for problem in result.summary["problems"]),
        "end": result.end,
        "expectations": [sum(check["ok"] for check in checks), len(checks)],
        "leaked": leaks["bytes"] if leaks["cells"] else None,
        "hz": result.config["cpu"]["clock"],
        "parts": page.cycle_parts(result.metrics),
        "curves": _curves(result),
    }


def _asked_of_all(results: list[Result]) -> inputs.Settings:
    first, *others = map(inputs.of_run, results)
    return [item for item in first if all(item in other for other in others)]


def _are_cases(results: list[Result]) -> bool:
    """Of runs side by side, only a scenario's own cases are judged by their expectations."""
    cases = {result.summary["case"] for result in results}
    return None not in cases and len(cases) == len(results)


def _together(
    comparison: Comparison, lines_of: Callable[[Result], Sequence[object]]
) -> list[tuple[list[str], Sequence[object]]]:
    """Each distinct list of lines that is not empty, after the names of the runs that have it."""
    alike: dict[str, tuple[list[str], Sequence[object]]] = {}
    for name, result in comparison.results.items():
        if lines := lines_of(result):
            alike.setdefault(repr(lines), ([], lines))[0].append(name)
    return list(alike.values())


def _troubles(result: Result) -> list[Trouble]:
    """Without the numbers of events, which would tell apart runs that say the same."""
    return [
        each._replace(seq=None, lines=[(what, line, None) for what, line, _ in each.lines])
        for each in troubles(result.summary)
    ]


def _title(comparison: Comparison) -> str:
    names = comparison.runs
    runs = " · ".join(names) if len(names) < 5 else f"{len(names)} runs"
    scenario, *others = {result.summary["scenario"] for result in comparison.results.values()}
    named_after_it = any(name.startswith(f"{scenario}-") for name in names)
    return runs if others or named_after_it else f"{scenario}: {runs}"


def _curves(result: Result) -> dict[str, Any]:
    """How many misses and faults there had been by the end of each bin of time."""
    total = int(result.metrics[CYCLES])
    bins = Bins(total)
    counts = {
        kind: [0] * bins.count for kind, metric in _CURVES.items() if result.metrics.get(metric)
    }

    def count(event: Record) -> None:
        counts[event["event"]][bins.of(event["cycle"])] += 1

    if counts:
        result.history.feed(Subscription(count, list(counts)))
    ends = [min((i + 1) * bins.width, total) for i in range(bins.count)]
    return {
        _CURVES[kind]: [(0, 0), *zip(ends, accumulate(series), strict=True)]
        for kind, series in counts.items()
    }
