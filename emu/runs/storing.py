"""Run a plan into a run folder. `folder` lists the files."""

import hashlib
import json
import platform
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

import emu
from emu.base.events import Subscription
from emu.base.host import is_compiled
from emu.runs import event_file, event_writer
from emu.runs.machine import FORMAT, Machine
from emu.runs.places import INCOMPLETE
from emu.runs.plan import Plan
from emu.scenario.expect import Summary


def to_json(document: object) -> bytes:
    """Not by orjson, which has no integers past 64 bits: a one-level table can be that large."""
    text = json.dumps(document, indent=2, ensure_ascii=False, default=str)
    return text.encode(errors="backslashreplace") + b"\n"


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def record(plan: Plan, path: Path, log: str, others: Sequence[Subscription] = ()) -> Summary:
    """Run a plan into a folder that `claim` gave. If anything stops it, the mark stays."""
    try:
        with stored_run(plan, path, log, others) as machine:
            return machine.run()
    except (OSError, MemoryError, KeyboardInterrupt) as error:
        error.add_note(f"{path} is marked incomplete")
        raise


@contextmanager
def stored_run(
    plan: Plan, path: Path, log: str, others: Sequence[Subscription]
) -> Iterator[Machine]:
    """A machine that writes into the folder, which is completed once it has been run."""
    started = time.perf_counter()
    request, log = plan.request, log.lower()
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
        machine = Machine(plan, [event_writer.subscription(events, log), *others])
        yield machine
        manifest = _manifest(plan, path, log, dict(zip(files, hashes, strict=True)))
        manifest["events_bytes"] = events.tell()
    host = {
        "wall_seconds": round(time.perf_counter() - started, 6),
        "finished": time.strftime("%Y-%m-%dT%H:%M:%S%z"),
        "python": platform.python_version(),
        "compiled": is_compiled(),
        "folder": str(path.resolve()),
        "inputs": plan.inputs,
    }
    for name, document in (("run", manifest), ("summary", machine.summary), ("host", host)):
        _write_whole(path / f"{name}.json", document)
    (path / INCOMPLETE).unlink()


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
