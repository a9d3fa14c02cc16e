"""A run folder: a run's results, and all that is needed to run it again.

run.json       the request, the path and hash of each trace and plug-in, and the log's size
scenario.yaml  the scenario, byte for byte
config.yaml    every config key, resolved
events.jsonl   the event log
summary.json   the summary
host.json      wall time and the like: the only file that differs between reruns
INCOMPLETE     present until all of the above have been written
"""

import hashlib
import json
import os
import platform
import re
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

import yaml

import emu
from emu.base.errors import InputError, Place
from emu.base.host import is_compiled
from emu.runs import event_file, event_writer
from emu.runs.machine import FORMAT, Machine
from emu.runs.plan import Plan
from emu.runs.request import Request, Workload
from emu.scenario.expect import Summary

LOGS = Path("logs")
INCOMPLETE = "INCOMPLETE"
SWEEP_MANIFEST = "sweep.json"

# What each document has had in every release. One that lacks any of it is damaged.
_KEYS = {
    "run.json": "scenario case configs set params seed log traces plugins",
    "summary.json": "ok end why scenario seed metrics threads output findings problems log",
    "config.yaml": "cpu memory mmu paging kernel heap limits",
    "host.json": "",
}


def to_json(document: object) -> bytes:
    """Not by orjson, which has no integers past 64 bits: a one-level table can be that large."""
    text = json.dumps(document, indent=2, ensure_ascii=False, default=str)
    return text.encode(errors="backslashreplace") + b"\n"


def claim(name: str, out: Path | None, inside: bool = False) -> Path:
    """Make an empty folder that no other run has or will have.

    It is `out` itself if that is new or empty, unless `inside`; otherwise `NAME-N` within it.
    """
    parent = out or LOGS
    try:
        parent.mkdir(parents=True, exist_ok=True)
        if out is not None and not inside and _take_if_empty(out):
            return out
        if _holds_run(parent):
            raise FileExistsError
        return _numbered(parent, re.sub(r"[^\w.+=-]+", "_", name)[:80].lstrip("."))
    except FileExistsError:
        message = "a run or a file is already here, and is never overwritten; choose another --out"
        raise InputError(Place(str(parent)), message) from None


def _take_if_empty(folder: Path) -> bool:
    if os.listdir(folder):
        return False
    (folder / INCOMPLETE).touch(exist_ok=False)
    if os.listdir(folder) == [INCOMPLETE]:
        return True
    (folder / INCOMPLETE).unlink()  # another run came and finished between the two looks
    return False


def _numbered(parent: Path, name: str) -> Path:
    taken = [path.name.removeprefix(name + "-") for path in parent.glob(f"{name}-*")]
    numbers = count(1 + max((int(n) for n in taken if n.isdecimal()), default=0))
    while True:
        path = parent / f"{name}-{next(numbers)}"
        try:
            path.mkdir()
        except FileExistsError:
            continue
        (path / INCOMPLETE).touch()
        return path


def _holds_run(path: Path) -> bool:
    """The mark comes first and goes last, so looking in this order misses no run."""
    return (path / INCOMPLETE).exists() or (path / "run.json").exists()


def located(name: str | Path) -> Path:
    """The folder that a user means by a path, a file in it, a name in `logs`, or `latest`."""
    path = LOGS if name == "latest" else Path(name)
    if not path.exists() and (LOGS / path).is_dir():
        path = LOGS / path
    if not path.is_file():
        return path
    if _holds_run(path.parent) or (path.parent / SWEEP_MANIFEST).exists():
        return path.parent
    advice = "`emu run` or `emu replay` it first, and give the folder"
    raise InputError(Place(str(name)), f"this is a file, and not a run folder; {advice}")


def oldest_first(files: Iterable[Path]) -> list[Path]:
    """File times are coarse. Of two that tie, `tour-10` is later than `tour-9`."""
    return sorted(files, key=lambda file: (file.stat().st_mtime_ns, len(str(file)), file))


def runs_within(name: str | Path) -> list[Path]:
    """The runs that `--out` put side by side in a folder, for cases or a comparison."""
    if name == "latest" or Path(name).is_file() or _holds_run(path := located(name)):
        return []
    return [manifest.parent for manifest in oldest_first(path.glob("*/run.json"))]


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def record(plan: Plan, path: Path, log: str) -> Summary:
    """Run a plan into a folder that `claim` gave. If anything stops it, the mark stays."""
    try:
        return _record(plan, path, log)
    except (OSError, MemoryError, KeyboardInterrupt) as error:
        error.add_note(f"{path} is marked incomplete")
        raise


def _record(plan: Plan, path: Path, log: str) -> Summary:
    started = time.perf_counter()
    request = plan.request
    (path / "scenario.yaml").write_bytes(request.workload.data)
    config = yaml.dump(plan.config.written(), Dumper=yaml.CSafeDumper, sort_keys=False)
    (path / "config.yaml").write_text(config, "utf-8")
    _write_whole(path / "run.json", _manifest(plan, path, log, {}))
    files = [*plan.traces, *request.plugins]
    # Hashing releases the GIL, so a long trace is hashed on another core while it is replayed.
    with (
        ThreadPoolExecutor(1) as pool,
        (path / "events.jsonl").open("wb", event_file.BUFFER_BYTES) as events,
    ):
        hashes = pool.map(file_hash, files)
        summary = Machine(plan, [event_writer.subscription(events, log)]).run()
        manifest = _manifest(plan, path, log, dict(zip(files, hashes, strict=True)))
        manifest["events_bytes"] = events.tell()
    host = {
        "wall_seconds": round(time.perf_counter() - started, 6),
        "finished": time.strftime("%Y-%m-%dT%H:%M:%S%z"),
        "python": platform.python_version(),
        "compiled": is_compiled(),
        "folder": str(path.resolve()),
    }
    for name, document in (("run", manifest), ("summary", summary), ("host", host)):
        _write_whole(path / f"{name}.json", document)
    (path / INCOMPLETE).unlink()
    return summary


def _write_whole(path: Path, document: object) -> None:
    """The file is never seen half written."""
    partial = path.with_suffix(".part")
    partial.write_bytes(to_json(document))
    partial.replace(path)


def _manifest(plan: Plan, folder: Path, log: str, hashes: dict[Path, str]) -> dict[str, Any]:
    request, workload = plan.request, plan.request.workload

    def spelled(path: Path) -> str:
        """Relative if it is inside the run folder, so that the folder can be moved."""
        whole, root = path.resolve(), folder.resolve()
        return str(whole.relative_to(root) if whole.is_relative_to(root) else whole)

    def files(paths: Any) -> list[dict[str, str | None]]:
        return [{"path": spelled(path), "sha256": hashes.get(path)} for path in paths]

    return {
        "format": FORMAT,
        "emu": emu.__version__,
        "scenario": {
            "name": workload.name,
            "label": workload.label,
            "folder": spelled(workload.folder),
        },
        "case": request.case,
        "configs": request.configs,
        "set": request.settings,
        "params": plan.params,
        "seed": request.seed,
        "log": log,
        "traces": files(plan.traces),
        "plugins": files(request.plugins),
    }


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = self._document("run.json")

    @classmethod
    def find(cls, name: str | Path) -> "RunFolder":
        """A run folder, by path or by its name in `logs`; or the latest in a folder of runs."""
        path = located(name)
        if (path / "run.json").is_file():
            return cls(path)
        if (path / SWEEP_MANIFEST).exists():
            message = "this is a sweep, and not a run; `emu report` and `emu export` read it"
            raise InputError(Place(str(path)), message)
        if (path / INCOMPLETE).exists():
            raise InputError(Place(str(path)), "this run was stopped before it began; run it again")
        manifests = oldest_first(path.glob("*/run.json"))
        if not manifests:
            raise InputError(Place(str(path)), "no run is here; make one with `emu run`")
        return cls(manifests[-1].parent)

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
        manifest = self.manifest
        return Request(
            self.workload(),
            settings=manifest["set"],
            params=manifest["params"],
            seed=manifest["seed"],
            plugins=tuple(self._now_at(plugin["path"]) for plugin in manifest["plugins"]),
            case=manifest["case"],
            resolved=self.config(),
        )

    def changed_files(self) -> list[str]:
        """The traces and plug-ins that are no longer as they were."""
        hashes = {self._now_at(file["path"]): file["sha256"] for file in self._files()}
        return [str(p) for p, old in hashes.items() if not p.is_file() or file_hash(p) != old]

    def _files(self) -> list[dict[str, str]]:
        return [*self.manifest["traces"], *self.manifest["plugins"]]

    def _now_at(self, written: str) -> Path:
        """Where a path in the manifest is now, if it may have been moved along with this folder."""
        path = self.path / written
        if self._moved_from is None or not Path(written).is_absolute():
            return path
        moved = (self.path / os.path.relpath(written, self._moved_from)).resolve()
        return moved if moved.exists() else path

    @cached_property
    def _moved_from(self) -> str | None:
        """Where this folder was made, if a file that it needs is not where it was then."""
        in_place = all((self.path / file["path"]).exists() for file in self._files())
        if in_place or not (self.path / "host.json").exists():
            return None
        return self._document("host.json").get("folder")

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
