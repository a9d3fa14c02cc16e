"""What each metric and event means. A package declares its own in its `catalog` module."""

import importlib
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import NamedTuple


class Metric(NamedTuple):
    unit: str  # cycles, bytes, count, ratio, ...
    description: str
    counts: str = ""  # the kind of event that a full log holds exactly this many of
    by_thread: bool = False  # each thread has a counter of it; see `emu.base.clock.counter`


def tally(description: str, counts: str = "") -> Metric:
    """A count that is kept for each thread."""
    return Metric("count", description, counts, True)


@cache
def _catalogs() -> list[ModuleType]:
    packages = sorted(path.parent.name for path in Path(__file__).parents[1].glob("*/catalog.py"))
    return [importlib.import_module(f"emu.{name}.catalog") for name in packages if name != "base"]


@cache
def metrics() -> dict[str, Metric]:
    found = {name: metric for module in _catalogs() for name, metric in module.METRICS.items()}
    return dict(sorted(found.items()))


def tallies() -> list[str]:
    return [name for name, metric in metrics().items() if metric.by_thread]


@cache
def events() -> dict[str, str]:
    found = {kind: meaning for module in _catalogs() for kind, meaning in module.EVENTS.items()}
    return dict(sorted(found.items()))
