"""The textbook's table of frames against time, from a run of the pager under each policy."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from emu.analysis.moments import watch
from emu.base.clock import END_OF_TIME
from emu.base.errors import InputError, Place
from emu.base.events import Record, Subscription
from emu.kernel.kernel import Kernel
from emu.runs import api
from emu.runs.machine import Machine
from emu.runs.plan import Plan, prepare
from emu.runs.request import Request, given, is_stream, trace_file, trace_workload
from emu.runs.state import describe
from emu.traces.files import read_sample
from emu.traces.lists import DASH, SEPARATOR, as_list, dashes_separate, title_end

MOST_REFERENCES = 100_000
MOST_CELLS = 2_000_000  # references times frames
DEFAULT_POLICIES = "fifo,lru,opt"

_NUMBER = re.compile(r"(?i)(0x[0-9a-f]{1,16}|[0-9]{1,20})([rw]?)")
_FILE_NAME = re.compile(r"[^\s,;]*([/\\]|\.\w)[^\s,;]*")


class Reference(NamedTuple):
    page: str
    writes: bool


def pages(
    references: str | Path | Iterable[int | str],
    frames: int,
    policy: str | Iterable[str] = DEFAULT_POLICIES,
    *,
    bits: bool = False,
    page_size: int | str | None = None,
    seed: int = 0,
    plugins: api.PluginFiles = (),
    **arguments: object,
) -> Record:
    """What `emu pages --json` prints, for a reference string, a list of pages or a trace file.

    A policy may have options, as in `aging:interval=4`. With `bits`, each step has the
    bits, hands and counters too. Further keywords are for reading a trace.
    """
    paths = api.plugin_paths(plugins)
    policies = _policies(policy.split(",") if isinstance(policy, str) else policy)
    if frames < 1:
        raise InputError(Place("--frames"), "give 1 or more")
    most = min(MOST_REFERENCES, MOST_CELLS // frames)
    if isinstance(references, Path) or (isinstance(references, str) and _is_trace(references)):
        listed = _of_trace(trace_file(references), page_size, paths, arguments, most)
    else:
        for name in given({"page_size": page_size, **arguments}):
            option = "--" + name.replace("_", "-")
            raise InputError(Place(option), "this is for a trace file, not for a list of pages")
        text = references if isinstance(references, str) else " ".join(map(str, references))
        listed = _typed(text)
    if not listed:
        raise InputError(Place("references"), "there are none; write some, such as 7,0,1,2,0")
    if len(listed) > most:
        problem = f"a table of {frames:,} frames holds at most {most:,} references"
        raise InputError(Place("references"), f"{problem}; take some with --skip and --limit")
    return {"frames": frames, "policies": _tables(listed, frames, policies, seed, paths, bits)}


def _policies(written: Iterable[str]) -> dict[str, dict[str, str]]:
    """The value of `paging.policy` for each."""
    found = {}
    for each in map(str.strip, written):
        name, *options = each.split(":")
        if not name or name.lower() == "none" or not all("=" in option for option in options):
            advice = "write names such as fifo,lru, or with options such as aging:interval=4"
            raise InputError(Place("--policy"), f"'{each}' is not a policy; {advice}")
        found[each] = {"name": name} | dict(option.split("=", 1) for option in options)
    return found


def _is_trace(text: str) -> bool:
    with suppress(OSError):  # a long string is too long for a file's name
        return is_stream(text) or Path(text).is_file() or bool(_FILE_NAME.fullmatch(text))
    return False


def _typed(text: str) -> list[Reference]:
    """Any word names a page. Numbers of equal value name one page, and `6w` is a write."""
    line = text.encode(errors="replace")
    if b":" in line:
        line = line[title_end(line) :]
    if dashes_separate(line):
        line = DASH.sub(b" ", line)
    found, names = [], dict[int, str]()
    for word in SEPARATOR.sub(b" ", line).decode().split():
        if number := _NUMBER.fullmatch(word):
            name = names.setdefault(_value(number[1]), number[1])
            found.append(Reference(name, number[2].lower() == "w"))
        elif re.fullmatch(r"\w+", word):
            found.append(Reference(word, False))
        else:
            problem = f"'{word}' is not a page; write numbers or names, such as 7,0,1 or A,B,C"
            raise InputError(Place(f"reference {len(found) + 1}"), problem)
    return found


def _value(number: str) -> int:
    return int(number, 16 if number.lower().startswith("0x") else 10)


def _of_trace(
    path: Path,
    page_size: int | str | None,
    plugins: tuple[Path, ...],
    arguments: Mapping[str, object],
    most: int,
) -> list[Reference]:
    """An access that spans pages is a reference to each."""
    if arguments.get("warmup") is not None:
        raise InputError(Place("--warmup"), "the table starts with empty frames; use --skip")
    settings = {} if page_size is None else {"mmu.page_size": page_size}
    plan = prepare(
        Request(trace_workload(path, plugins, **arguments), (), settings, {}, 0, plugins)
    )
    shift, found = plan.config.mmu.page_shift, list[tuple[str, int, bool]]()

    def take(event: Record) -> None:
        if event["event"] != "access":
            raise InputError(Place(str(path)), "this is a trace of allocations, and not of pages")
        address, process = int(event["address"], 16), event["thread"].partition("/")[0]
        for page in range(address >> shift, (address + event["size"] - 1 >> shift) + 1):
            found.append((process, page, event["access"] == "write"))
        if len(found) > most:
            machine.kernel.stop_at_limit("the most references")

    machine = Machine(plan, [Subscription(take, ["access", "heap.alloc"])])
    is_list = any(each["format"] == "pages" for each in machine.run()["traces"])
    names = _names_in(path, arguments) if is_list else {}
    several = len({process for process, _, _ in found}) > 1
    return [
        Reference(f"{process}:" * several + names.get(n, str(n) if is_list else hex(n)), writes)
        for process, n, writes in found
    ]


def _names_in(path: Path, arguments: Mapping[str, object]) -> dict[int, str]:
    """How a file that lists pages writes each, where that is not in decimal."""
    sample = as_list(read_sample(str(path), 0, 1 << 16))
    if sample is None or arguments.get("base") is not None:
        return {}
    names = {}
    for word in map(bytes.decode, reversed(sample.references)):
        if number := _NUMBER.fullmatch(word):
            names[_value(number[1])] = number[1]
        elif len(word) == 1:
            names[ord(word.lower()) - ord("a")] = word
    return names


def _tables(
    references: list[Reference],
    frames: int,
    policies: dict[str, dict[str, str]],
    seed: int,
    plugins: tuple[Path, ...],
    bits: bool,
) -> dict[str, Record]:
    numbers = {name: n for n, name in enumerate(dict.fromkeys(each.page for each in references))}
    with TemporaryDirectory(prefix="emu-") as folder:
        path = Path(folder, "references.txt")
        path.write_text("".join(f"{numbers[page]}{'w' * writes}\n" for page, writes in references))
        workload = trace_workload(path, format="pages")
        plans = {}
        for title, policy in policies.items():
            settings = {"paging.policy": policy, "paging.frames": frames}
            try:
                plans[title] = prepare(Request(workload, (), settings, {}, seed, plugins))
            except InputError as error:
                if "paging.policy" not in error.place.file:
                    raise
                raise InputError(Place(f"--policy {title}"), error.message) from None
        names = {hex(number): name for name, number in numbers.items()}
        return {
            title: _table(plan, references, names, frames, bits) for title, plan in plans.items()
        }


def _table(
    plan: Plan, references: list[Reference], names: dict[str, str], frames: int, bits: bool
) -> Record:
    steps: list[Record] = []

    def look(kernel: Kernel, event: Record) -> Record:
        return describe(kernel, ["frames"], frames)

    def take(state: Record) -> None:
        page, writes = references[len(steps)]
        held = {row["frame"]: row for row in state["frames"]}
        rows = [held.get(frame) for frame in range(frames)]
        now = [row and names[row["page"]] for row in rows]
        before = steps[-1]["frames"] if steps else [None] * frames
        fault = page not in before
        step = {"page": page, "fault": fault, "victim": before[now.index(page)] if fault else None}
        step |= {"frames": now, "write": writes}
        if bits:
            step["hands"] = state["policy"]["hands"]
            for key in ("referenced", "dirty", "counters"):
                step[key] = [row and row[key] for row in rows]
        steps.append(step)

    watch(plan, range(1, END_OF_TIME), look, take, "access")
    return {"faults": sum(step["fault"] for step in steps), "steps": steps}
