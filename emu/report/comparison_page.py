"""The page of several runs, side by side."""

from itertools import accumulate
from typing import Any

from emu.analysis.comparison import Comparison, differing, setting_rows
from emu.analysis.headlines import CYCLES, MEMORY, TELLING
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
    charted = [CYCLES, MEMORY, *(name for name in TELLING if name in changed)][:6]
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
        title=" · ".join(comparison.runs) if len(results) < 5 else f"{len(results)} runs",
        comparison=comparison,
        settings=setting_rows(comparison),
        differing=list(dict.fromkeys([CYCLES, MEMORY, *changed])),
        notes=[note for result in results for note in result.history.notes],
        data=data,
    )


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
