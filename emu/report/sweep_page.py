"""The page of a sweep."""

from collections.abc import Iterable
from typing import Any

from emu.analysis.headlines import CYCLES
from emu.analysis.sweeps.goal import Goal
from emu.analysis.sweeps.result import Point, Sweep
from emu.base.clock import PARTS
from emu.report import inputs, page

_MOST_DATA_BYTES = 8_000_000
_MOST_ERROR_BYTES = 1_000_000
_TIME = page.TIME["name"]


class _TimedSweep(Sweep):
    """Where clocks differ, time takes the place of cycles in ties and on the Pareto front."""

    def __init__(self, sweep: Sweep) -> None:
        rows = [
            row | {"metrics": row["metrics"] | {_TIME: row["metrics"][CYCLES] / row["clock"]}}
            if row["ok"]
            else row
            for row in sweep.rows
        ]
        super().__init__(sweep.question, rows, sweep.folder)

    def cost(self, point: Point) -> tuple[float, float]:
        return point.metrics[_TIME], point.metrics[self.memory]


def sweep_page(sweep: Sweep) -> bytes:
    """The page has a column of means for each metric that varies, for as many as there is room."""
    goal, speed = Goal.of(sweep.folder), CYCLES
    if sweep.quickest():
        sweep, speed = _TimedSweep(sweep), _TIME
    if goal.metric == CYCLES:
        goal = goal._replace(metric=speed)
    best, front = sweep.best(goal.metric, goal.maximise), set(sweep.pareto())
    known = best.metrics if best else {}
    asked = [goal.metric, *goal.shown, speed, *sweep.headline_metrics()]
    headlines = [name for name in dict.fromkeys(asked) if name in known]
    parts = [f"cycles.{part}" for part in PARTS]
    parts = [name for name in parts if any(point.metrics.get(name) for point in sweep.points)]
    listed = list(dict.fromkeys([*headlines, *sweep.varying()]))
    data: dict[str, Any] = {
        "axes": [_axis(axis) for axis in sweep.axes],
        "seeds": sweep.seeds,
        "goal": goal._asdict(),
        "speed": speed,
        "memory": sweep.memory,
        "best": sweep.points.index(best) if best else None,
        "pareto": [i for i, point in enumerate(sweep.points) if point in front],
        "expectations": _expectations(sweep),
        "leaked": {i: p.leaked["bytes"] for i, p in enumerate(sweep.points) if p.leaked["cells"]},
        "failures": _failures(sweep),
    }
    room = _MOST_DATA_BYTES - len(page.script_data(data).encode())
    needed = [name for name in (goal.metric, speed, sweep.memory) if name in known]
    columns = _columns(sweep, [*needed, *headlines, *parts, *listed], headlines, room)
    data |= {
        "columns": columns,
        "metrics": [_described(name) for name in listed if name in columns],
        "headlines": [name for name in headlines if name in columns],
        "parts": parts if all(name in columns for name in parts) else [],
    }
    return page.render(
        "sweep.html",
        title=f"Sweep of {sweep.name}",
        sweep=sweep,
        asked=inputs.of_sweep(sweep),
        n_leaking=sum(bool(row.get("leaked", {}).get("cells")) for row in sweep.rows),
        by_time=speed == _TIME,
        several_cores=any(map(_has_several_cores, sweep.points)),
        n_left_out=sum(name not in columns for name in listed),
        data=data,
    )


def _axis(axis: dict[str, Any]) -> dict[str, Any]:
    """Its values are given only where they are numbers."""
    values = [value if type(value) in (int, float) else None for value in axis["values"]]
    return {"key": axis["key"], "labels": axis["labels"], "values": values}


def _has_several_cores(point: Point) -> bool:
    """The parts add up to the total times the cores."""
    return sum(page.cycle_parts(point.metrics).values()) > 1.5 * point.metrics.get(CYCLES, 0)


def _described(metric: str) -> dict[str, Any]:
    return page.TIME if metric == _TIME else page.described(metric)


def _columns(sweep: Sweep, metrics: list[str], headlines: list[str], room: int) -> dict[str, Any]:
    """By metric, each point's `mean` and `margin`; and for a headline, each cell's value."""
    columns: dict[str, Any] = {}
    for name in dict.fromkeys(metrics):
        column = {"mean": _short(point.metrics.get(name) for point in sweep.points)}
        if any(margins := _short(point.margin(name) for point in sweep.points)):
            column["margin"] = margins
        if name in headlines and len(sweep.seeds) > 1:
            column["cells"] = _short(row["metrics"].get(name) for row in sweep.rows)
        if (room := room - len(page.script_data(column))) < 0:
            break
        columns[name] = column
    return columns


def _short(values: Iterable[float | None]) -> list[float | None]:
    return [float(f"{value:.12g}") if isinstance(value, float) else value for value in values]


def _expectations(sweep: Sweep) -> list[list[int]]:
    """For each point, how many held and how many there were; or nothing, if there were none."""
    counts = [
        [sum(row["expectations"][key] for row in point.rows) for key in ("held", "total")]
        for point in sweep.points
    ]
    return counts if any(total for _, total in counts) else []


def _failures(sweep: Sweep) -> dict[str, list[int]]:
    """By error, the numbers of the cells that it stopped."""
    failures: dict[str, list[int]] = {}
    room = _MOST_ERROR_BYTES
    for number, row in enumerate(sweep.rows):
        if not row["ok"]:
            error = page.clip(row["error"], 400)
            if error not in failures and (room := room - len(page.script_data(error).encode())) < 0:
                error = "see cells.jsonl"
            failures.setdefault(error, []).append(number)
    return failures
