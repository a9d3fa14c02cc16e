"""The page of several runs, side by side."""

from itertools import accumulate
from typing import Any

from emu.analysis.comparison import Comparison, differing, setting_rows
from emu.analysis.headlines import CYCLES, telling
from emu.base.clock import PARTS
from emu.base.errors import InputError, Place
from emu.base.events import Record, Subscription
from emu.report import page
from emu.report.panels.panel import Bins
from emu.runs.result import Result

MAX_RUNS = 64

_CURVES = {"tlb.miss": "tlb.misses", "page.fault": "paging.faults"}


def comparison_page(comparison: Comparison) -> bytes:
    results = list(comparison.results.values())
    if len(results) > MAX_RUNS:
        message = f"a page shows {MAX_RUNS} runs at most; for more, use `emu sweep`"
        raise InputError(Place("emu report"), message)
    metrics = comparison.metrics
    changed = differing(metrics)
    always = [CYCLES, comparison.memory]
    charted = list(dict.fromkeys([*always, *filter(changed.get, telling(comparison.config))]))[:6]
    data = {
        "runs": comparison.runs,
        "parts": [{part: r.metrics.get(f"cycles.{part}", 0) for part in PARTS} for r in results],
        "metrics": [
            about | {"values": metrics[about["name"]]} for about in page.described(charted)
        ],
        "curves": [_curves(result) for result in results],
    }
    return page.render(
        "comparison.html",
        title=_title(comparison),
        comparison=comparison,
        settings=setting_rows(comparison),
        differing=list(dict.fromkeys([*always, *changed])),
        troubles=_troubles(comparison),
        notes=[note for result in results for note in result.history.notes],
        data=data,
    )


def _title(comparison: Comparison) -> str:
    names = comparison.runs
    runs = " · ".join(names) if len(names) < 5 else f"{len(names)} runs"
    scenario, *others = {result.summary["scenario"] for result in comparison.results.values()}
    named_after_it = any(name.startswith(f"{scenario}-") for name in names)
    return runs if others or named_after_it else f"{scenario}: {runs}"


def _troubles(comparison: Comparison) -> list[list[str]]:
    """The runs that have something to report. Those that would say the same are together."""
    alike: dict[str, list[str]] = {}
    for name, result in comparison.results.items():
        failed = [each for each in result.summary["expectations"] if not each["ok"]]
        found = [*result.summary["problems"], *result.findings]
        said = [[each.get(key) for key in ("kind", "thread", "line", "message")] for each in found]
        if failed or said:
            alike.setdefault(repr((failed, said)), []).append(name)
    return list(alike.values())


def _curves(result: Result) -> dict[str, Any]:
    """How many misses and faults there had been by the end of each bin of time."""
    total = int(result.metrics[CYCLES])
    bins = Bins(total)
    counts = {kind: [0] * bins.count for kind, metric in _CURVES.items() if result.metrics[metric]}

    def count(event: Record) -> None:
        counts[event["event"]][bins.of(event["cycle"])] += 1

    if counts:
        result.history.feed(Subscription(count, list(counts)))
    ends = [min((i + 1) * bins.width, total) for i in range(bins.count)]
    return {
        _CURVES[kind]: [(0, 0), *zip(ends, accumulate(series), strict=True)]
        for kind, series in counts.items()
    }
