"""Runs side by side."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from emu.base.errors import InputError, Place
from emu.config.schema import flatten
from emu.runs import api
from emu.runs.folder import RunFolder
from emu.runs.plan import Plan, each_case, prepare
from emu.runs.request import Request, any_workload
from emu.runs.result import Result, run_plans


class Comparison:
    """`config` has only the keys that differ, and `metrics` all of them: a value for each run."""

    def __init__(self, results: dict[str, Result]) -> None:
        self.results = results
        self.runs = list(results)
        configs = _columns([flatten(result.config) for result in results.values()])
        self.config = {key: row for key, row in configs.items() if row.count(row[0]) < len(row)}
        self.metrics = _columns([result.metrics for result in results.values()])
        # Changing the config changes results on purpose, so failed expectations do not count.
        self.ok = all(
            problem["expected"]
            for result in results.values()
            for problem in result.summary["problems"]
        )

    def document(self) -> dict[str, Any]:
        expectations = [result.summary["expectations"] for result in self.results.values()]
        return {
            "runs": self.runs,
            "ok": self.ok,
            "config": self.config,
            "metrics": self.metrics,
            "expectations": expectations,
        }


def _columns(tables: list[Mapping[str, Any]]) -> dict[str, list[Any]]:
    keys = {key: None for table in tables for key in table}
    return {key: [table.get(key) for table in tables] for key in keys}


def named(results: Iterable[tuple[str, Result]]) -> dict[str, Result]:
    """Number any name that is used again."""
    columns: dict[str, Result] = {}
    for name, result in results:
        columns[f"{name} ({len(columns) + 1})" if name in columns else name] = result
    return columns


def stored(name: str | Path) -> tuple[str, Result]:
    folder = RunFolder.find(name)
    return folder.path.resolve().name, Result(folder.summary(), folder)


def columns(request: Request) -> list[tuple[str, Plan]]:
    """A column for each of the request's configs, and each of its scenario's cases."""
    found = []
    for number, config in enumerate(request.configs or [None], 1):
        one = request if config is None else replace(request, configs=(config,))
        title = Path(config).stem if isinstance(config, str) else f"config {number}" * bool(config)
        for case in each_case(one):
            found.append((" ".join(filter(None, (title, case.case))) or "default", prepare(case)))
    if len(found) < 2:
        message = "nothing to compare; give two or more of -c, or two or more run folders"
        raise InputError(Place(request.workload.label), message)
    return found


def compare(
    *subjects: Any,
    config: Iterable[api.ConfigLayer] = (),
    set: Mapping[str, object] | None = None,
    params: Mapping[str, object] | None = None,
    seed: int = 0,
    plugins: Iterable[str | Path] = (),
) -> Comparison:
    """Compare results or run folders; or one scenario or trace, with a column for each `config`."""
    if len(subjects) != 1:
        pairs = [
            (each.summary["scenario"], each) if isinstance(each, Result) else stored(each)
            for each in subjects
        ]
        return Comparison(named(pairs))
    paths = tuple(map(Path, plugins))
    (subject,) = subjects
    source = api.workload(subject) if isinstance(subject, Mapping) else any_workload(subject, paths)
    plans = columns(Request(source, api.layers(config), set or {}, params or {}, seed, paths))
    results = run_plans([plan for _, plan in plans], None, "off", store=False)
    return Comparison(named(zip([name for name, _ in plans], results, strict=True)))
