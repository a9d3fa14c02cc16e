"""Read a run folder: a run's results, and all that is needed to run it again.

run.json       the request, the path and hash of each trace and plug-in, and the log's size
scenario.yaml  the scenario, byte for byte
config.yaml    every config key, resolved
events.jsonl   the event log
summary.json   the summary
host.json      wall time and the like: the only file that differs between reruns
INCOMPLETE     present until all of the above have been written
"""

import json
import os
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from emu.base.errors import InputError, Place
from emu.runs.machine import FORMAT
from emu.runs.places import INCOMPLETE, SWEEP_MANIFEST, located, oldest_first
from emu.runs.request import Request, Workload
from emu.runs.storing import file_hash
from emu.scenario.expect import Summary

# What each document has had in every release. One that lacks any of it is damaged.
_KEYS = {
    "run.json": "scenario case configs set params seed log traces plugins",
    "summary.json": "ok end why scenario seed metrics threads output findings problems log",
    "config.yaml": "cpu memory mmu paging kernel heap limits",
    "host.json": "",
}
FILES = (*_KEYS, "scenario.yaml", "events.jsonl")


class RunFolder:
    """A folder may be a stranger's, so of the plug-ins that it names only `plugins` are loaded."""

    def __init__(self, path: Path, plugins: Iterable[Path] = ()) -> None:
        self.path = path
        self.plugins = {plugin.stem.lower(): plugin for plugin in plugins}
        self.manifest = self._document("run.json")

    @classmethod
    def find(cls, name: str | Path, plugins: Iterable[Path] = ()) -> "RunFolder":
        """A run folder, by path or by its name in `logs`; or the latest in a folder of runs."""
        path = located(name)
        if (path / "run.json").is_file():
            return cls(path, plugins)
        if (path / SWEEP_MANIFEST).exists():
            message = "this is a sweep, and not a run; `emu report` and `emu export` read it"
            raise InputError(Place(str(path)), message)
        if (path / INCOMPLETE).exists():
            raise InputError(Place(str(path)), "this run was stopped before it began; run it again")
        manifests = oldest_first(path.glob("*/run.json"))
        if not manifests:
            raise InputError(Place(str(path)), "no run is here; make one with `emu run`")
        return cls(manifests[-1].parent, plugins)

    @property
    def complete(self) -> bool:
        return not (self.path / INCOMPLETE).exists()

    @property
    def events_path(self) -> Path:
        return self.path / "events.jsonl"

    def has_whole_log(self) -> bool:
        """False if the log has gone, or lost its end, as in a copy that was cut short."""
        if not self.events_path.exists():
            return False
        with self.events_path.open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(size - 1, 0))
            return size >= self.manifest.get("events_bytes", 0) and file.read() in (b"", b"\n")

    def summary(self) -> Summary:
        """Raises InputError if the run did not finish."""
        if not self.complete:
            raise InputError(Place(str(self.path)), "this run did not finish; run it again")
        return self._document("summary.json")

    def config(self) -> dict[str, Any]:
        return self._document("config.yaml", lambda data: yaml.load(data, yaml.CSafeLoader))

    def workload(self) -> Workload:
        about = self.manifest["scenario"]
        data = (self.path / "scenario.yaml").read_bytes()
        return Workload(about["name"], about["label"], data, self._now_at(about["folder"]))

    def request(self) -> Request:
        """What makes this run again, if there are no `withheld_plugins` or `changed_files`."""
        manifest = self.manifest
        return Request(
            self.workload(),
            settings=manifest["set"],
            params=manifest["params"],
            seed=manifest["seed"],
            plugins=tuple(self._given_plugins()),
            case=manifest["case"],
            resolved=self.config(),
        )

    def changed_files(self) -> list[str]:
        """The traces and plug-ins that are no longer as they were."""
        hashes = {self._now_at(file["path"]): file["sha256"] for file in self.manifest["traces"]}
        hashes |= self._given_plugins()
        return [str(p) for p, old in hashes.items() if not p.is_file() or file_hash(p) != old]

    def withheld_plugins(self) -> list[Path]:
        """Those that the run used, and that the user has not named again."""
        used = [self._now_at(file["path"]) for file in self.manifest["plugins"]]
        return [path for path in used if path.stem.lower() not in self.plugins]

    def files(self) -> list[Path]:
        """Its own, and those that the run was made from."""
        scenario = self.manifest["scenario"]
        return [
            *(self.path / name for name in FILES),
            *(self._now_at(each) for each in self._host.get("inputs", ())),
            *(self._now_at(file["path"]) for file in self._files()),
            self._now_at(scenario["folder"]) / Path(scenario["label"]).name,
            *(Path(config) for config in self.manifest["configs"] if isinstance(config, str)),
            *self.plugins.values(),
        ]

    def _given_plugins(self) -> dict[Path, str]:
        """Each with the hash that the run's plug-in of that name had."""
        used = {
            Path(file["path"]).stem.lower(): file["sha256"] for file in self.manifest["plugins"]
        }
        return {self.plugins[name]: sha256 for name, sha256 in used.items() if name in self.plugins}

    def _files(self) -> list[dict[str, str]]:
        return [*self.manifest["traces"], *self.manifest["plugins"]]

    def _now_at(self, written: str) -> Path:
        """Where a path in the manifest is now, if it may have been moved along with this folder."""
        path = self.path / written
        if self._moved_from is None or not Path(written).is_absolute():
            return path
        try:
            moved = (self.path / os.path.relpath(written, self._moved_from)).resolve()
        except ValueError:  # on Windows it was on another drive, so it cannot have moved along
            return path
        return moved if moved.exists() else path

    @cached_property
    def _moved_from(self) -> str | None:
        """Where this folder was made, if a file that it needs is not where it was then."""
        in_place = all((self.path / file["path"]).exists() for file in self._files())
        return None if in_place else self._host.get("folder")

    @cached_property
    def _host(self) -> dict[str, Any]:
        return self._document("host.json") if (self.path / "host.json").exists() else {}

    def _document(self, name: str, parse: Callable[[bytes], Any] = json.loads) -> dict[str, Any]:
        try:
            document = parse((self.path / name).read_bytes())
        except (ValueError, yaml.YAMLError):
            document = None
        if isinstance(document, dict) and document.get("format", FORMAT) != FORMAT:
            message = f"this emu reads run folders of format {FORMAT} only; upgrade emu"
        elif isinstance(document, dict) and document.keys() >= set(_KEYS[name].split()):
            return document
        else:
            message = "this file is damaged; run the scenario again"
        raise InputError(Place(str(self.path / name)), message)
