"""What each metric and event means. A package declares its own in its `catalog` module."""

import importlib
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from emu.base.plugins import modules_in


class Metric(NamedTuple):
    unit: str  # cycles, bytes, count, ratio, ...
    description: str
    counts: str = ""  # the kind of event that a full log holds exactly this many of


@cache
def _catalogs() -> list[ModuleType]:
    packages = [name for name in modules_in("emu") if (Path(__file__).parents[1] / name).is_dir()]
    names = [f"emu.{package}.catalog" for package in packages if package != "base"]
    return [importlib.import_module(name) for name in names if find_spec(name)]


@cache
def metrics() -> dict[str, Metric]:
    found = {name: metric for module in _catalogs() for name, metric in module.METRICS.items()}
    return dict(sorted(found.items()))


@cache
def events() -> dict[str, str]:
    found = {kind: meaning for module in _catalogs() for kind, meaning in module.EVENTS.items()}
    return dict(sorted(found.items()))
