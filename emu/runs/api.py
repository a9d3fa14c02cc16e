"""`emu.run`, `emu.start`, `emu.replay` and `emu.load`."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from emu.base.errors import InputError, Place
from emu.runs.folder import RunFolder
from emu.runs.history import History
from emu.runs.plan import each_case, prepare
from emu.runs.request import Request, Workload, any_workload, scenario_workload, trace_workload
from emu.runs.result import CaseResults, Result, run_plans

if TYPE_CHECKING:
    from structlog.typing import FilteringBoundLogger as Logger

    from emu.runs.stepper import PausedRun

ConfigLayer = str | Path | Mapping[str, Any]
ScenarioSource = str | Path | Mapping[str, Any]
Run = Result | History | str | Path
PluginFiles = str | Path | Iterable[str | Path]


def run(
    scenario: ScenarioSource,
    config: ConfigLayer | Iterable[ConfigLayer] = (),
    set: Mapping[str, object] | None = None,
    params: Mapping[str, object] | None = None,
    seed: int = 0,
    *,
    case: str | None = None,
    plugins: PluginFiles = (),
    out: str | Path | None = None,
    log: str = "auto",
    logger: "Logger | None" = None,
) -> Any:
    """Run a scenario: a bundled name, a path, or the scenario itself as a dict.

    Gives a `Result`; or for a scenario with `cases`, unless `case` picks one, `CaseResults`.
    A run folder is written only if `out` is given. A structlog `logger` gets each event as it
    happens. Bad input raises `emu.InputError`.
    """
    paths = plugin_paths(plugins)
    request = Request(
        workload(scenario), layers(config), set or {}, params or {}, seed, paths, case
    )
    plans = [prepare(each) for each in each_case(request)]
    results = run_plans(plans, Path(out) if out else None, log, out is not None, logger)
    return results[0] if plans[0].request.case == case else CaseResults(results)


def start(
    scenario: ScenarioSource,
    config: ConfigLayer | Iterable[ConfigLayer] = (),
    set: Mapping[str, object] | None = None,
    params: Mapping[str, object] | None = None,
    seed: int = 0,
    *,
    case: str | None = None,
    plugins: PluginFiles = (),
    out: str | Path | None = None,
    log: str = "auto",
    logger: "Logger | None" = None,
) -> "PausedRun":
    """Like `run`, but the run is paused before anything has happened. It takes a trace too."""
    from emu.runs.stepper import PausedRun

    paths = plugin_paths(plugins)
    source = scenario_or_trace(scenario, paths, {})
    requests = each_case(
        Request(source, layers(config), set or {}, params or {}, seed, paths, case)
    )
    if len(requests) > 1:
        names = ", ".join(repr(each.case) for each in requests)
        raise InputError(
            Place(source.label), f"only one case can be paused; give case= one of {names}"
        )
    return PausedRun(prepare(requests[0]), Path(out) if out else None, log, logger)


def replay(
    trace: str | Path,
    config: ConfigLayer | Iterable[ConfigLayer] = (),
    set: Mapping[str, object] | None = None,
    seed: int = 0,
    *,
    plugins: PluginFiles = (),
    out: str | Path | None = None,
    log: str = "auto",
    logger: "Logger | None" = None,
    **arguments: object,
) -> Result:
    """Replay a trace. Further keywords, such as `format` and `only`, go to the `replay` step."""
    paths = plugin_paths(plugins)
    source = trace_workload(trace, paths, **arguments)
    plan = prepare(Request(source, layers(config), set or {}, {}, seed, paths))
    return run_plans([plan], Path(out) if out else None, log, out is not None, logger)[0]


def load(
    folder: str | Path = "latest", *, plugins: PluginFiles = (), stored: bool = False
) -> Result:
    """Open a run folder.

    Events that were not stored are made by running it again, for which `plugins` must name any
    that it used. With `stored` it is never run again, and gives just the events that it holds.
    """
    found = RunFolder.find(folder, plugin_paths(plugins))
    return Result(found.summary(), found, stored)


def history_of(run: Run) -> History:
    """A folder is opened as `load` does."""
    found = load(run) if isinstance(run, str | Path) else run
    return found.history if isinstance(found, Result) else found


def workload(scenario: ScenarioSource) -> Workload:
    if not isinstance(scenario, Mapping):
        return scenario_workload(scenario)
    data = yaml.dump(dict(scenario), Dumper=yaml.CSafeDumper, sort_keys=False, encoding="utf-8")
    return Workload("scenario", "<scenario>", data, Path())


def scenario_or_trace(
    subject: ScenarioSource, plugins: tuple[Path, ...], arguments: Mapping[str, object]
) -> Workload:
    """`arguments` are for a trace's `replay` step."""
    if isinstance(subject, Mapping):
        return workload(subject)
    return any_workload(subject, plugins, **arguments)


def plugin_paths(plugins: PluginFiles) -> tuple[Path, ...]:
    return (Path(plugins),) if isinstance(plugins, str | Path) else tuple(map(Path, plugins))


def layers(config: ConfigLayer | Iterable[ConfigLayer] | None) -> tuple[Any, ...]:
    """One config or several, as a request's `configs`."""
    listed = [config] if isinstance(config, str | Path | Mapping) else list(config or ())
    return tuple(layer if isinstance(layer, Mapping) else str(layer) for layer in listed)
