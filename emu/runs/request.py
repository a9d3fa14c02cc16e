"""Everything that decides a run's result, as plain data that can be stored or sent to a worker."""

import atexit
import json
import shutil
import sys
import tempfile
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from emu.base import yaml_reader
from emu.base.blame import blaming
from emu.base.bundled import locate
from emu.base.errors import InputError, Place
from emu.base.files import as_utf8
from emu.base.plugins import Plugins
from emu.runtime.traced import process_name, thread_name
from emu.traces.files import read_start
from emu.traces.formats.recording import Recording
from emu.traces.options import Options
from emu.traces.reader import Reader
from emu.traces.segments import Segments

_FOR_RECORDINGS = "{extends: replay, heap: {allocator: recorded, max: 1GiB, align: 16}}"
_YAML_SUFFIXES = ("", ".yaml", ".yml", ".json")


@dataclass(frozen=True)
class Workload:
    """A scenario's text."""

    name: str
    label: str  # what messages call the file
    data: bytes
    folder: Path  # that its paths are relative to
    submission: "Workload | None" = None  # a student's scenario, which fills in this one's blanks
    machine: str | None = None  # the config that it starts from, unless the request names one


@dataclass(frozen=True)
class Request:
    workload: Workload
    configs: tuple[str | Mapping[str, Any], ...] = ()  # each a name, a path, or the keys
    settings: Mapping[str, object] = field(default_factory=dict)  # by dotted key
    params: Mapping[str, object] = field(default_factory=dict)
    seed: int = 0
    plugins: tuple[Path, ...] = ()
    case: str | None = None
    # The whole config, as an earlier run resolved it. It replaces every layer but `settings`.
    resolved: Mapping[str, Any] | None = None


def scenario_workload(name: str | Path) -> Workload:
    path = locate("scenario", str(name), Place(str(name)))
    return Workload(as_utf8(path.stem), as_utf8(path), yaml_reader.read_file(path), path.parent)


def is_stream(trace: str | Path) -> bool:
    """Whether it can be read only once: standard input, or a pipe."""
    return trace == "-" or Path(trace).is_fifo()


def spool(stream: str | Path, folder: Path) -> Path:
    """Copy a stream into a file in `folder`."""
    path = folder / "stdin.trace"
    with path.open("wb") as file:
        if stream == "-":
            shutil.copyfileobj(sys.stdin.buffer, file)
        else:
            with open(stream, "rb") as pipe:
                shutil.copyfileobj(pipe, file)
    return path


def trace_file(trace: str | Path) -> Path:
    """A stream is spooled to a file that lasts as long as this process."""
    if is_stream(trace):
        scratch = tempfile.mkdtemp(prefix="emu-")
        atexit.register(shutil.rmtree, scratch, ignore_errors=True)
        return spool(trace, Path(scratch))
    if not Path(trace).is_file():
        raise InputError(Place(str(trace)), "there is no such trace file")
    return Path(trace)


def trace_workload(
    trace: str | Path, plugins: tuple[Path, ...] = (), **arguments: object
) -> Workload:
    """The scenario that replays a trace. `arguments` are those of the `replay` step."""
    path = trace_file(trace)
    if path.name != as_utf8(path.name):
        raise InputError(Place(as_utf8(path)), "the file's name is not in UTF-8; rename it")
    known = Plugins(plugins)
    with blaming(known.foreign):
        options = Options.of(given(arguments))
        reader = options.reader(str(path), known)
        process, thread = _first_names(reader)
    step = json.dumps({"file": path.name} | options.written(), ensure_ascii=False)
    config, layout, machine = "replay", "symbian" if reader.allocates else "flat", None
    if isinstance(reader, Recording):
        config, layout, machine = _FOR_RECORDINGS, "mapped", "x86_64"
    scenario = (
        f"config: {config}\n"
        "processes:\n"
        f"  {process}:\n"
        f"    layout: {layout}\n"
        "    threads:\n"
        f"      {thread}:\n"
        "        steps:\n"
        f"          - replay: {step}\n"
    )
    name = path.name.partition(".")[0] or "trace"
    label = f"replay of {as_utf8(path)}"
    return Workload(name, label, scenario.encode(), path.parent, machine=machine)


def _first_names(reader: Reader) -> tuple[str, str]:
    """For the process and thread that make the first access, and so run the `replay` step."""
    owner = ("", "")
    if isinstance(reader, Recording):
        owner = (reader.command()[0].rpartition("/")[2], "")
    elif reader.has_owners:
        with closing(type(reader)(reader.replay)) as source:
            segments = Segments(source, 0)
            segments.advance()
            owner = segments.owner
    return process_name(owner[0]), thread_name(owner[1])


def given(arguments: Mapping[str, object]) -> dict[str, object]:
    """Those that were asked for. `skip_bad` is a flag, and so is False when it was not."""
    given = {name: value for name, value in arguments.items() if value is not None}
    if given.get("skip_bad") is False:
        del given["skip_bad"]
    return given


def is_named_as_trace(name: str | Path) -> bool:
    return Path(name).suffix.lower() not in _YAML_SUFFIXES


def any_workload(name: str | Path, plugins: tuple[Path, ...] = (), **arguments: object) -> Workload:
    """A scenario if it is bundled or named as YAML. A file with no suffix is told by content."""
    if given(arguments) or name == "-" or is_named_as_trace(name):
        return trace_workload(name, plugins, **arguments)
    if not Path(name).suffix and Path(name).is_file():
        try:
            return trace_workload(name, plugins)
        except InputError:
            if b":" not in read_start(str(name), 1 << 16):  # so it cannot be a scenario
                raise
    return scenario_workload(name)
