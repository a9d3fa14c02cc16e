"""What a run or a sweep was given, as the top of its page names it."""

from collections.abc import Mapping
from typing import Any

from emu.analysis.sweeps.result import Sweep
from emu.base import yaml_reader
from emu.base.document import as_map, to_plain
from emu.base.errors import InputError
from emu.runs.folder import RunFolder
from emu.runs.result import Result

Settings = list[tuple[str, object]]


def of_run(result: Result) -> Settings:
    """Its configs, case, settings and params, if it has a folder."""
    if not isinstance(result.source, RunFolder):
        return []
    return _listed(result.source.manifest, result.history.workload.data)


def of_sweep(sweep: Sweep) -> Settings:
    """Those that all its points share."""
    stored = sweep.folder / "scenario.yaml" if sweep.folder else None
    listed = _listed(sweep.question, stored.read_bytes() if stored and stored.exists() else b"")
    varies_config = any(axis["key"] == "config" for axis in sweep.axes)
    return [each for each in listed if not (varies_config and each == ("config", "default"))]


def scenario_key(scenario: bytes, key: str) -> Any:
    """A top-level value, or None. A stored scenario need not be one that this release accepts."""
    try:
        found = as_map(yaml_reader.load(scenario, "scenario.yaml")).get(key)
    except InputError:
        return None
    return None if found is None else to_plain(found)


def _listed(request: Mapping[str, Any], scenario: bytes) -> Settings:
    own = scenario_key(scenario, "config")
    if isinstance(own, dict):
        own = own.get("extends", "in the scenario")
    configs = [each for each in (own, *request["configs"]) if each] or ["default"]
    return [
        *(("config", each) for each in configs),
        *([] if request["case"] is None else [("case", request["case"])]),
        *request["set"].items(),
        *((f"params.{name}", value) for name, value in request["params"].items()),
    ]
