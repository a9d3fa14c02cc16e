"""Runs side by side."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os.path import isfile
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from emu.analysis import divergence, remarks
from emu.analysis.headlines import memory_metric, on_allocators_own, shown
from emu.base.clock import PARTS
from emu.base.errors import InputError, Place
from emu.base.events import Record
from emu.base.units import format_size
from emu.config.schema import Config, flatten
from emu.runs import api, event_file, frames
from emu.runs.plan import Plan, each_case, prepare
from emu.runs.request import Request
from emu.runs.result import Result, run_plans

if TYPE_CHECKING:
    import polars
    from structlog.typing import FilteringBoundLogger as Logger

_SIZE_KEYS = (
    "size",
    "max_stride",
    "page_size",
    "ram",
    "min",
    "max",
    "grow_by",
    "heap_max",
    "bandwidth",
)


class Comparison:
    """Each table has a value for each run. The first run is the one that others are set against.

    `config` and `params` have only what differs, and `metrics` everything.
    """

    def __init__(self, results: dict[str, Result]) -> None:
        self.results = results
        self.runs = list(results)
        runs = list(results.values())
        self.config = differing(_columns([flatten(run.config) for run in runs]))
        self.params = differing(_columns([run.params for run in runs]))
        self.metrics = _columns([run.metrics for run in runs])
        self.memory = memory_metric([run.metrics for run in runs])  # what is shown beside cycles
        self.nominal = any(run.summary.get("nominal") for run in runs)
        # Changing the config changes results on purpose, so failed expectations do not count.
        self.ok = all(problem["expected"] for run in runs for problem in run.summary["problems"])

    def __repr__(self) -> str:
        cycles = zip(self.runs, self.metrics["cycles.total"], strict=True)
        return "<" + ", ".join(f"{name}: {n:,} cycles" for name, n in cycles) + ">"

    @property
    def changed(self) -> dict[str, list[Any]]:
        """The metrics that differ, less any that mean nothing for one of the runs."""
        return differing({name: self.metrics[name] for name in shown(self.metrics, self.nominal)})

    def deltas(self, metric: str) -> list[float | None]:
        """Each run's value less the first run's; None where either lacks the metric."""
        row = self.metrics[metric]
        return [None if None in (row[0], n) else n - row[0] for n in row]

    def ratios(self, metric: str) -> list[float | None]:
        """Each run's value over the first run's; None where that is 0, or either lacks it."""
        row = self.metrics[metric]
        return [n / row[0] if row[0] and n is not None else None for n in row]

    @property
    def cycle_parts(self) -> dict[str, list[float | None]]:
        """The difference by part. They add up to the difference in cycles times cores."""
        return differing({part: self.deltas(f"cycles.{part}") for part in PARTS})

    @property
    def seconds(self) -> list[float]:
        """Simulated time. Where clocks differ, it ranks the runs and cycles do not."""
        runs = self.results.values()
        return [run.metrics["cycles.total"] / run.config["cpu"]["clock"] for run in runs]

    @property
    def on_clocks(self) -> list[str]:
        if self.nominal:
            return remarks.on_nominal(self.results)
        return remarks.on_clocks(self.results) if "cpu.clock" in self.config else []

    @property
    def ties(self) -> list[str]:
        """Why runs with other settings took the same cycles."""
        return remarks.on_ties(self.results, self.config)

    @property
    def warnings(self) -> list[str]:
        """How the runs' work differs, and what their figures leave out."""
        own = on_allocators_own(run.metrics for run in self.results.values())
        assumed = (s for run in self.results.values() for s in run.summary.get("assumed", []))
        return [*remarks.on_workloads(self.results, self.params), *own, *dict.fromkeys(assumed)]

    def first_difference(self, kinds: str | None = None) -> dict[str, Record | None]:
        """For each later run, the first event at which it parts from the first run, if it does."""
        globs = None if kinds is None else event_file.globs(kinds, "--event")
        first, *others = (result.history for result in self.results.values())
        found = [divergence.first_difference(first, other, globs) for other in others]
        return dict(zip(self.runs[1:], found, strict=True))

    def metrics_frame(self) -> "polars.DataFrame":
        """A row for each metric, and a column for each run."""
        return frames.of_metrics({name: run.metrics for name, run in self.results.items()})

    def document(self) -> dict[str, Any]:
        """What `emu compare --json` prints."""
        changed = differing(self.metrics)
        return {
            "runs": self.runs,
            "ok": self.ok,
            "config": self.config,
            "params": self.params,
            "metrics": self.metrics,
            "deltas": {name: self.deltas(name) for name in changed},
            "ratios": {name: self.ratios(name) for name in changed},
            "cycle_parts": self.cycle_parts,
            "seconds": self.seconds,
            "ties": self.ties,
            "warnings": self.warnings,
            "expectations": [run.summary["expectations"] for run in self.results.values()],
        }


def differing(table: Mapping[str, list[Any]]) -> dict[str, list[Any]]:
    """The rows whose values are not all equal."""
    return {key: row for key, row in table.items() if row.count(row[0]) < len(row)}


def _columns(tables: list[Mapping[str, Any]]) -> dict[str, list[Any]]:
    keys = {key: None for table in tables for key in table}
    return {key: [table.get(key) for table in tables] for key in keys}


def setting_rows(comparison: Comparison) -> dict[str, list[str]]:
    """The config keys, params and seeds that differ, as they are shown."""
    seeds = differing({"seed": [run.summary["seed"] for run in comparison.results.values()]})
    params = {f"params.{name}": row for name, row in comparison.params.items()}
    sections = list(Config.keys)
    keys = sorted(comparison.config, key=lambda key: _position(sections, key))
    rows = {key: comparison.config[key] for key in keys} | params | seeds
    # An optional section that some runs lack is told by its keys.
    rows = {key: row for key, row in rows.items() if set(map(str, row)) != {"none", "None"}}
    return {
        key: [_setting(key, value) for value in row]
        for key, row in rows.items()
        if not _follows_from_size(key, rows)
    }


def _follows_from_size(key: str, rows: Mapping[str, list[Any]]) -> bool:
    """Whether a cache's key differs only because some runs lack the cache, as its size shows."""
    size = ".".join([*key.split(".")[:2], "size"])
    if key == size or size not in rows:
        return False
    pairs = zip(rows[key], rows[size], strict=True)
    return len({value for value, n_bytes in pairs if n_bytes is not None}) == 1


def _position(sections: list[str], key: str) -> int:
    section = key.partition(".")[0]
    return sections.index(section) if section in sections else len(sections)


def _setting(key: str, value: Any) -> str:
    if type(value) is not int:
        return "-" if value is None else str(value).lower() if type(value) is bool else str(value)
    if key == "cpu.clock" and value % 10**6 == 0:
        return f"{value // 10**6:,} MHz"
    exact = key.rpartition(".")[2] in _SIZE_KEYS and "." not in format_size(value)
    return format_size(value) if exact and value % 1024 == 0 else f"{value:,}"


def named(results: Iterable[tuple[str, Result]]) -> dict[str, Result]:
    """Number any name that is used again."""
    columns: dict[str, Result] = {}
    for name, result in results:
        columns[f"{name} ({len(columns) + 1})" if name in columns else name] = result
    return columns


def asks_for_change(arguments: Mapping[str, object], *options: object) -> bool:
    """Whether a trace's arguments, or any of the other options, differ from their defaults."""
    return any((*options, *arguments.values())) or arguments.get("split") is False


def of_runs(runs: Iterable[Result | str | Path], plugins: tuple[Path, ...] = ()) -> Comparison:
    """Results go by their scenarios' names, and run folders by their own."""
    return Comparison(named(_titled(run, plugins) for run in runs))


def _titled(run: Result | str | Path, plugins: tuple[Path, ...]) -> tuple[str, Result]:
    if isinstance(run, Result):
        return run.summary["scenario"], run
    result = api.load(run, plugins=plugins)
    return Path(result.folder or run).resolve().name, result


def of_configs(
    request: Request, out: Path | None, log: str, store: bool, logger: "Logger | None" = None
) -> Comparison:
    """Run the request once for each of its configs, which are columns here and not layers."""
    titles, plans = zip(*_plans(request), strict=True)
    results = run_plans(list(plans), out, log, store, logger)
    return Comparison(named(zip(titles, results, strict=True)))


class _Column(NamedTuple):
    configs: tuple[Any, ...]
    settings: dict[str, str]


def _plans(request: Request) -> list[tuple[str, Plan]]:
    """A column for each of the request's configs, and each of its scenario's cases."""
    found = []
    for title, one in _requests(request) or [("", request)]:
        for case in each_case(one):
            found.append((" ".join(filter(None, (title, case.case))) or "default", prepare(case)))
    if len(found) < 2:
        message = "nothing to compare; give two or more of -c, or two or more run folders"
        raise InputError(Place(request.workload.label), message)
    return found


def _requests(request: Request) -> list[tuple[str, Request]]:
    """A column of settings alone changes the config of the first column that has one."""
    columns = [_column(written) for written in request.configs]
    base = next((column.configs for column in columns if column.configs), ())
    # The values alone tell columns apart if all set the same keys of the same machine.
    alike = len({(str(configs or base), *settings) for configs, settings in columns}) == 1
    found = []
    for number, (configs, own) in enumerate(columns, 1):
        names = [
            Path(each).stem if isinstance(each, str) else f"config {number}" for each in configs
        ]
        words = [*own.values()] if alike and own else [*names, *map("=".join, own.items())]
        shared = {key: value for key, value in request.settings.items() if key not in own}
        one = replace(request, configs=configs or base, settings={**own, **shared})
        found.append((",".join(words), one))
    return found


def _column(written: Any) -> _Column:
    """From the keys, a path, or `CONFIG,KEY=VALUE,KEY=VALUE` with any of its parts left out."""
    if not isinstance(written, str) or "=" not in written or isfile(written):
        return _Column((written,), {})
    items = [item.strip() for item in re.split(r",(?=\s*[\w.]+\s*=)", written)]
    configs = (items.pop(0),) if "=" not in items[0] or isfile(items[0]) else ()
    pairs = [item.partition("=") for item in items]
    return _Column(configs, {key.strip(): value.strip() for key, _, value in pairs})


def compare(
    *subjects: Any,
    config: Iterable[api.ConfigLayer] = (),
    set: Mapping[str, object] | None = None,
    params: Mapping[str, object] | None = None,
    seed: int = 0,
    case: str | None = None,
    plugins: api.PluginFiles = (),
    out: str | Path | None = None,
    log: str = "auto",
    logger: "Logger | None" = None,
    **arguments: object,
) -> Comparison:
    """Compare results or run folders; or one scenario or trace, with a column for each `config`.

    Run folders are written only if `out` is given. Further keywords are for a trace.
    """
    if len(subjects) == 1 and isinstance(subjects[0], list | tuple):
        subjects = tuple(subjects[0])
    if not subjects or (len(subjects) == 1 and isinstance(subjects[0], Result)):
        raise InputError(Place("emu.compare"), "give two or more runs, or a scenario and configs")
    if len(subjects) > 1:
        if asks_for_change(arguments, config, set, params, case, seed, logger):
            message = "finished runs cannot be changed; give one scenario to run"
            raise InputError(Place("emu.compare"), message)
        return of_runs(subjects, api.plugin_paths(plugins))
    paths = api.plugin_paths(plugins)
    source = api.scenario_or_trace(subjects[0], paths, arguments)
    request = Request(source, api.layers(config), set or {}, params or {}, seed, paths, case)
    return of_configs(request, Path(out) if out else None, log, out is not None, logger)
