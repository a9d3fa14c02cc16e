"""The page of a sweep."""

from typing import Any

from emu.analysis.headlines import CYCLES
from emu.analysis.sweeps.result import Sweep
from emu.base.clock import PARTS
from emu.report import page

_MOST_DATA_BYTES = 7_000_000


def sweep_page(sweep: Sweep) -> bytes:
    """The page has a column of means for each metric that varies, for as many as there is room."""
    best, front = sweep.best(), set(sweep.pareto())
    headline = sweep.headline_metrics()
    parts = [f"cycles.{part}" for part in PARTS]
    parts = [name for name in parts if any(point.metrics.get(name) for point in sweep.points)]
    listed = list(dict.fromkeys([*headline, *sweep.varying()]))
    wanted = list(dict.fromkeys([*headline, *parts, *listed]))
    axes = [
        {"key": axis["key"], "labels": axis["labels"], "values": axis["values"]}
        for axis in sweep.axes
    ]
    columns: dict[str, Any] = {}
    room = _MOST_DATA_BYTES - len(page.script_data(axes))
    for name in wanted:
        column = _column(sweep, name)
        if (room := room - len(page.script_data(column))) < 0 and name not in headline[:2]:
            break
        columns[name] = column
    data = {
        "axes": axes,
        "metrics": page.described(name for name in listed if name in columns),
        "headline": [name for name in headline if name in columns],
        "parts": parts if all(name in columns for name in parts) else [],
        "columns": columns,
        "best": sweep.points.index(best) if best else None,
        "pareto": [i for i, point in enumerate(sweep.points) if point in front],
    }
    good = [point for point in sweep.points if point.ok]
    return page.render(
        "sweep.html",
        title=f"Sweep of {sweep.name}",
        sweep=sweep,
        best=best,
        quickest=sweep.quickest(),
        worst=max(good, key=lambda point: point.metrics[CYCLES], default=None),
        smallest=sweep.best(sweep.memory),
        failures=[(point, row) for point in sweep.points for row in point.rows if not row["ok"]],
        n_left_out=len(wanted) - len(columns),
        data=data,
    )


def _column(sweep: Sweep, metric: str) -> dict[str, list[float | None]]:
    column = {"mean": [_short(point.metrics.get(metric)) for point in sweep.points]}
    margins = [_short(point.margin(metric)) for point in sweep.points]
    return column | ({"margin": margins} if any(margins) else {})


def _short(value: float | None) -> float | None:
    if not isinstance(value, float):
        return value
    return round(value) if value >= 1e5 else float(f"{value:.6g}")
