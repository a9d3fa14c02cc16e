"""A sweep's question. A point is one value of each axis, and a cell is a point with a seed."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

from emu.analysis.sweeps.axes import MAX_CELLS, Axis, AxisValue, read_axis
from emu.base import yaml_reader
from emu.base.document import to_plain
from emu.base.errors import InputError, Place
from emu.runs import event_file
from emu.runs.plan import each_case
from emu.runs.request import Request

_PARAM = "params."


class SweepCell(NamedTuple):
    """One run of a sweep: a point, with a seed."""

    point: dict[str, AxisValue]
    request: Request
    log: str | None = None  # the events to store, if it is to have a run folder


class Grid:
    """The last axis changes fastest, and the seed faster still."""

    def __init__(
        self, request: Request, vary: Mapping[str, object], n_seeds: int = 1, log: str = "auto"
    ) -> None:
        self.request = request
        self.log = log if event_file.asks_for_events(log) else None
        self.axes = [read_axis(key, values) for key, values in vary.items()]
        cases = [each.case for each in each_case(request) if each.case != request.case]
        if cases and "case" not in vary:
            self.axes.insert(0, Axis("case", [AxisValue(str(name), str(name)) for name in cases]))
        self.seeds = range(request.seed, request.seed + n_seeds)
        self._check(n_seeds)
        keys = [axis.key for axis in self.axes]
        points = product(*(axis.values for axis in self.axes))
        self.cells = [
            SweepCell(point, self._request(point, seed), self.log)
            for point in (dict(zip(keys, values, strict=True)) for values in points)
            for seed in self.seeds
        ]

    def _check(self, n_seeds: int) -> None:
        request = self.request
        if n_seeds < 1:
            raise InputError(Place("--seeds"), "write 1 or more")
        if not self.axes and n_seeds == 1:
            message = "nothing varies; give --vary KEY=A,B,C or --seeds N"
            raise InputError(Place(request.workload.label), message)
        if request.seed + n_seeds > 1 << 63:
            raise InputError(Place("--seed"), "the last seed would pass 2**63 - 1; start lower")
        fixed = [*request.settings, *(_PARAM + name for name in request.params)]
        for axis in self.axes:
            if axis.key in fixed or (axis.key == "case" and request.case is not None):
                raise InputError(
                    Place(f"--vary {axis.key}"),
                    "this key is also set with --set; remove one of the two",
                )
        sizes = [len(axis.values) for axis in self.axes] + [n_seeds] * (n_seeds > 1)
        if math.prod(sizes) > MAX_CELLS:
            asked = " x ".join(f"{size:,}" for size in sizes)
            message = f"{asked} cells is over the limit of {MAX_CELLS:,}; split the sweep"
            raise InputError(Place("emu sweep"), message)

    def _request(self, point: dict[str, AxisValue], seed: int) -> Request:
        base = self.request
        texts = {key: value.text for key, value in point.items()}
        case = texts.pop("case", base.case)
        configs = (
            (*base.configs, _layer(texts.pop("config"))) if "config" in texts else base.configs
        )
        params, settings = dict(base.params), dict(base.settings)
        for key, text in texts.items():
            (params if key.startswith(_PARAM) else settings)[key.removeprefix(_PARAM)] = text
        # A varied plug-in's name goes before its options, which a new name would drop.
        for key in texts:
            for option in [each for each in settings if each.startswith(key + ".")]:
                settings[option] = settings.pop(option)
        return replace(
            base, configs=configs, settings=settings, params=params, seed=seed, case=case
        )

    def question(self) -> dict[str, Any]:
        """As JSON. An interrupted sweep is resumed only by one that asks the same."""
        request = self.request
        return {
            "scenario": request.workload.name,
            "case": request.case,
            "configs": list(request.configs),
            "set": dict(request.settings),
            "params": dict(request.params),
            "log": self.log,
            "plugins": [str(path) for path in request.plugins],
            "axes": [
                {
                    "key": axis.key,
                    "values": [value.data for value in axis.values],
                    "labels": [value.text for value in axis.values],
                }
                for axis in self.axes
            ],
            "seeds": list(self.seeds),
        }


def _layer(written: str) -> Any:
    """A config's name or path, or its keys in braces."""
    if not written.startswith("{"):
        return written
    return to_plain(yaml_reader.load(written.encode(errors="replace"), "--vary config"))
