"""A finished sweep: its rows, their means, the best settings and the Pareto front."""

import math
from collections.abc import Iterable
from functools import cached_property
from itertools import groupby, product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from emu.analysis.headlines import CYCLES, memory_metric, on_allocators_own, shown, telling
from emu.analysis.sweeps import statistics
from emu.analysis.sweeps.cells import Row
from emu.base.errors import InputError, Place, unknown
from emu.base.events import Record

if TYPE_CHECKING:
    import polars

FORMAT = 1


class Point:
    """One choice of settings, over all its seeds. If any seed failed, it has no metrics."""

    def __init__(self, rows: list[Row], labels: dict[str, str]) -> None:
        self.rows = rows
        self.set: dict[str, Any] = rows[0]["set"]
        self.labels = labels  # the values as they were written
        self.ok = all(row["ok"] for row in rows)

    def __repr__(self) -> str:
        return f"<{self.name}>"

    @property
    def name(self) -> str:
        return " ".join(f"{key}={label}" for key, label in self.labels.items()) or "all seeds"

    @cached_property
    def metrics(self) -> dict[str, float]:
        """The means."""
        names = self.rows[0]["metrics"] if self.ok else {}
        if len(self.rows) == 1:
            return names
        return {name: statistics.mean(self._samples(name)) for name in names}

    @property
    def leaked(self) -> Record:
        """The `cells` and `bytes` of the seed that leaked most, if its row says."""
        nothing = {"cells": 0, "bytes": 0}
        leaks: list[Record] = [row.get("leaked", nothing) for row in self.rows]
        return max(leaks, key=lambda each: (each["bytes"], each["cells"]))

    @property
    def clock(self) -> int:
        """In hertz. Only for a point that is ok."""
        return int(self.rows[0]["clock"])

    def margin(self, metric: str) -> float | None:
        """The 95% confidence interval is the mean, plus or minus this."""
        several = self.ok and len(self.rows) > 1
        return statistics.margin(self._samples(metric)) if several else None

    def _samples(self, metric: str) -> list[float]:
        return [row["metrics"][metric] for row in self.rows]


class Sweep:
    """`rows` has each cell and `points` each choice of settings, both in grid order."""

    def __init__(
        self, question: dict[str, Any], rows: list[Row], folder: Path | None = None
    ) -> None:
        self.question = question
        self.rows = rows
        self.folder = folder
        self.name: str = question["scenario"]
        self.axes: list[dict[str, Any]] = question["axes"]
        self.seeds: list[int] = question["seeds"]
        self.ok = all(row["ok"] for row in rows)
        keys, n = [axis["key"] for axis in self.axes], len(self.seeds)
        self.points = [
            Point(rows[i * n : (i + 1) * n], dict(zip(keys, labels, strict=True)))
            for i, labels in enumerate(product(*(axis["labels"] for axis in self.axes)))
        ]
        self._good = [point for point in self.points if point.ok]
        self._tables = [row["metrics"] for point in self._good for row in point.rows]
        self._telling = telling(keys)
        self.memory = memory_metric(self._tables)  # the metric that is weighed against cycles
        self.nominal = any(row.get("nominal") for row in rows)  # so it shows no times
        assumed = dict.fromkeys(each for row in rows for each in row.get("assumed", []))
        self.warnings = [*on_allocators_own(self._tables), *assumed]

    def __repr__(self) -> str:
        n_failed = sum(not row["ok"] for row in self.rows)
        return f"<sweep of {self.name}: {len(self.rows):,} cells, {n_failed:,} failed>"

    def best(self, metric: str = CYCLES, maximise: bool = False) -> Point | None:
        """Ties go to the fewest cycles, then the least memory, then the first in the grid."""
        if self._good and metric not in self._good[0].metrics:
            raise InputError(Place("metric"), unknown("metric", metric, self._good[0].metrics))
        sign = -1 if maximise else 1
        return min(
            self._good,
            key=lambda point: (sign * point.metrics[metric], *self.cost(point)),
            default=None,
        )

    def quickest(self) -> Point | None:
        """The point that takes the least time, if clocks differ so that cycles cannot tell."""
        if self.nominal or len({point.clock for point in self._good}) < 2:
            return None
        return min(self._good, key=lambda point: point.metrics[CYCLES] / point.clock)

    def tied(self, point: Point, metric: str = CYCLES) -> list[Point]:
        """The other points that have the same value."""
        value = point.metrics[metric]
        return [each for each in self._good if each.metrics[metric] == value and each is not point]

    def cost(self, point: Point) -> tuple[float, float]:
        """Its cycles and its memory."""
        return point.metrics[CYCLES], point.metrics[self.memory]

    def pareto(self) -> list[Point]:
        """The points that no other beats on cycles or memory without losing on the other."""
        front: list[Point] = []
        least_memory = math.inf
        for (_, memory), equals in groupby(sorted(self._good, key=self.cost), self.cost):
            if memory < least_memory:
                front += equals
                least_memory = memory
        return front

    def varying(self) -> list[str]:
        """The metrics that are not the same in every cell, the most telling first."""
        tables = self._tables
        names = dict.fromkeys([CYCLES, self.memory, *self._telling, *tables[0]] if tables else [])
        return [
            name
            for name in shown(names, self.nominal)
            if name in tables[0] and any(table[name] != tables[0][name] for table in tables)
        ]

    def headline_metrics(self) -> list[str]:
        varying = [name for name in self.varying() if name in self._telling]
        return list(dict.fromkeys([CYCLES, self.memory, *varying]))[:4]

    def frame(self, means: bool = False) -> "polars.DataFrame":
        """A row for each cell; or with `means`, for each point, with a `.ci95` for each metric."""
        if not means:
            return _frame(
                row["set"]
                | {key: row[key] for key in ("seed", "ok", "end", "error")}
                | row["metrics"]
                for row in self.rows
            )
        return _frame(
            point.set
            | {"ok": point.ok}
            | point.metrics
            | {f"{name}.ci95": point.margin(name) for name in point.metrics}
            for point in self.points
        )

    def document(self, metric: str = CYCLES, maximise: bool = False) -> dict[str, Any]:
        """What `emu sweep --json` prints."""
        best = self.best(metric, maximise)
        document = {
            "format": FORMAT,
            "ok": self.ok,
            "scenario": self.name,
            "axes": self.axes,
            "seeds": self.seeds,
            "best": best.set if best else None,
            "memory": self.memory,
            "warnings": self.warnings,
            "pareto": [point.set for point in self.pareto()],
            "rows": self.rows,
        }
        if len(self.seeds) > 1:
            document["points"] = [
                {
                    "set": point.set,
                    "ok": point.ok,
                    "mean": point.metrics,
                    "ci95": {name: point.margin(name) for name in point.metrics},
                }
                for point in self.points
            ]
        return document


def _frame(rows: Iterable[Row]) -> "polars.DataFrame":
    """A column of numbers and words, such as ways of 2 and `full`, is text."""
    import polars as pl

    frame = pl.DataFrame(list(rows), infer_schema_length=None, strict=False)
    return frame.cast({pl.Null: pl.String, pl.Int128: pl.Float64})
