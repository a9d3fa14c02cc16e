"""The keys of a scenario file. Steps are read by the builder, and `expect` by its own module."""

from typing import Annotated, Any

from emu.base.document import Map, Text, as_map, mapping, to_node
from emu.base.errors import InputError
from emu.base.scalars import Choice, Flag, Identifier, Integer, OrWord, Size, Time, Words
from emu.base.section import ByName, ListOf, Section, Unread, key
from emu.base.units import Duration
from emu.kernel.sched.priorities import ProcessPriority, ThreadPriority

MAX_THREADS = 20_000
_OF_PROCESS = ["layout", "map", "tlb", "globals"]  # what may stand beside top-level `steps`

Steps = Annotated[Any, Unread({"type": "array", "items": {"$ref": "#/$defs/Step"}})]
Keys = Annotated[Any, Unread({"type": "object"})]
Pages = Annotated[Any, Unread({"type": "array"})]
Names = ListOf[Annotated[str, Identifier()]]
Method = Annotated[Any, Unread({"type": ["array", "string"], "items": {"$ref": "#/$defs/Step"}})]
LayoutName = Annotated[str, Choice("symbian", "flat", "mapped")]
Start = Annotated[Duration | None, OrWord("manual", Time())]


class ThreadSpec(Section):
    priority: Annotated[Any, ThreadPriority()] = key(
        "normal", "A Symbian name, such as `more` or `absolute_high`, or a level from 1 to 62."
    )
    tickets: Annotated[int | None, Integer(1, 10**9)] = key(
        None, "Its share under the `lottery` and `stride` schedulers. By default, its first level."
    )
    stack: Annotated[int, Size(0, 1 << 28)] = key(
        "8KiB", "From 512 bytes to `kernel.max_stack`, rounded up to pages."
    )
    heap: Keys = key({}, "Keys of the `heap` config for its own heap, or `{share: THREAD}`.")
    start: Start = key(
        None, "A time after its process starts, or `manual`. By default 0, unless it is spawned."
    )
    count: Annotated[int | None, Integer(0, MAX_THREADS)] = key(
        None, "Makes replicas `NAME.0`, `NAME.1`, ..., which `replica` tells apart."
    )
    critical: Annotated[str | None, Choice("ordinary", "process_critical", "process_permanent")] = (
        key(
            None,
            "Whether its process ends with it: never, unless the exit type is `kill`, or always. "
            "By default the main thread is `process_permanent`, and the others `ordinary`; "
            "a main thread with `count` takes its process with it when its last replica ends.",
        )
    )
    steps: Steps = key([], "What it does.")


class ProcessSpec(Section):
    priority: Annotated[str, ProcessPriority()] = key(
        "foreground", "`low`, `background`, `foreground`, `high`, or a system server's."
    )
    layout: LayoutName = key(
        "symbian",
        "A `flat` process has every address as memory, and a `mapped` one only what it maps. "
        "Neither has a stack or a heap.",
    )
    kind: Annotated[str, Choice("console", "gui")] = key(
        "console", "A `gui` main thread gets a cleanup stack, an outer trap and a leak check."
    )
    code: Annotated[int, Size(0, 1 << 40)] = key(
        0, "Size of its code chunk. With 0 it runs from ROM."
    )
    data: Annotated[int, Size(0, 1 << 40)] = key(0, "Size of its data chunk, at the least.")
    globals: Keys = key({}, "Variables that all its threads see, with their first values.")
    start: Start = key(None, "A time, or `manual`. By default 0, unless it is spawned.")
    map: Keys = key(
        {},
        "The page table that a flat or mapped process starts with: `PAGE: FRAME`, or "
        "`PAGE: {frame, protection, dirty, referenced}`.",
    )
    tlb: Pages = key([], "Pages of `map` that the TLBs start with, the oldest first.")
    threads: ByName[ThreadSpec] = key(..., "By name. The first is the main thread.")

    def check(self, node: Map) -> None:
        threads = as_map(node["threads"])
        if not threads:
            raise InputError(threads.place, "a process needs a thread; add `main: {steps: [...]}`")
        _check_names(threads)
        if self.layout == "symbian":
            _refuse(node, ["map", "tlb"], "needs `layout: flat` or `layout: mapped`")
            return
        no_effect = f"has no effect in a {self.layout} process; remove it"
        _refuse(node, ["code", "data", "kind"], no_effect)
        for thread in threads.values():
            _refuse(as_map(thread), ["stack", "heap"], no_effect)


class FileSpec(Section):
    size: Annotated[int, Size(1, 1 << 60)] = key(..., "In bytes.")
    fill: Annotated[int, Integer(0, 255)] = key(0, "The byte that it is full of at first.")
    cached: Annotated[bool, Flag()] = key(
        False, "Whether it starts in the page cache, so that a first touch reads no disk."
    )


class ProcedureSpec(Section):
    args: ListOf[Annotated[str, Identifier()]] = key([], "The names of its arguments.")
    steps: Steps = key([], "What it does.")

    def check(self, node: Map) -> None:
        if len(set(self.args)) != len(self.args):
            raise InputError(node.where("args"), "two arguments have one name; rename one")


class ClassSpec(Section):
    size: Annotated[int | None, Size(0, 1 << 30)] = key(
        None, "In bytes, without any header. By default, and at least, a word for each field."
    )
    refs: Names = key([], "Fields that hold references. They come first, and start as null.")
    fields: Names = key([], "Fields that hold numbers.")
    cbase: Annotated[bool, Flag()] = key(
        False, "Derived from CBase: `new` clears it, and the cleanup stack runs its destructor."
    )
    args: Names = key([], "The constructor's arguments.")
    constructor: Method = key(None, "Steps, or a procedure's name. `this` is the object.")
    destructor: Method = key(None, "Likewise.")

    def check(self, node: Map) -> None:
        names = self.refs + self.fields
        if twice := [name for name in names if names.count(name) > 1]:
            place = node.where("refs", "fields")
            raise InputError(place, f"two fields are named '{twice[0]}'; rename one")
        if self.size is not None and self.size < 4 * len(names):
            message = f"{len(names)} fields do not fit {self.size} bytes"
            raise InputError(node.where("size"), f"{message}; write {4 * len(names)} or more")
        if self.args and self.constructor is None:
            raise InputError(node.where("args"), "`args` needs a `constructor` to use them")


class Case(Section):
    name: Annotated[str, Words()] = key(..., "Its column's heading.")
    config: Annotated[Any, Unread()] = key({}, "A config laid over the scenario's.")
    set: Keys = key({}, "Config keys, as `--set` takes them.")
    params: Keys = key({}, "Values for the scenario's params.")
    expect: Keys = key({}, "Laid over the scenario's `expect`.")


class Scenario(Section):
    """It is read after `with_processes`, so its own `steps` and their keys are never set."""

    description: Annotated[str, Words()] = key("", "What the scenario shows.")
    config: Annotated[Any, Unread()] = key({}, "Config keys, or a config's name or path.")
    params: Keys = key({}, "Named values, which `--param` and `cases` can change.")
    semaphores: ByName[Annotated[int, Integer()]] = key(
        {}, "Semaphores that every thread can use, with their first counts."
    )
    mutexes: ListOf[Annotated[str, Words()]] = key([], "Mutexes that every thread can use.")
    files: ByName[FileSpec] = key({}, "Files that `mmap` can map, by name.")
    classes: ByName[ClassSpec] = key({}, "By name.")
    procedures: ByName[ProcedureSpec] = key({}, "By name.")
    steps: Steps = key([], "What the one thread `app/main` does, in place of `processes`.")
    layout: LayoutName = key("symbian", "With `steps`: the `layout` of the process `app`.")
    map: Keys = key({}, "With `steps`: its `map`.")
    tlb: Pages = key([], "With `steps`: its `tlb`.")
    globals: Keys = key({}, "With `steps`: its `globals`.")
    processes: ByName[ProcessSpec] = key({}, "By name.")
    expect: Keys = key({}, "What must hold when the run ends.")
    cases: ListOf[Case] = key([], "Variants, each run and shown beside the others.")

    def check(self, node: Map) -> None:
        if "processes" not in node:
            advice = "write `steps:` and a list of them, or `processes:`"
            raise InputError(node.place, f"the scenario has nothing to run; {advice}")
        processes = as_map(node["processes"])
        _check_names(processes)
        if not processes:
            raise InputError(processes.place, "a scenario needs a process")
        if "kernel" in processes:
            raise InputError(
                processes.where("kernel"), "the name 'kernel' is taken; choose another"
            )
        if len({*self.mutexes, *self.semaphores}) < len(self.mutexes) + len(self.semaphores):
            message = "two mutexes or semaphores have one name; rename one"
            raise InputError(node.where("mutexes"), message)
        counts = [t.count or 1 for p in self.processes.values() for t in p.threads.values()]
        if sum(counts) > MAX_THREADS:
            raise InputError(processes.place, f"a scenario may have {MAX_THREADS:,} threads")


def with_processes(document: Map) -> Map:
    """The scenario with any top-level `steps` written out as the thread `app/main`."""
    if "steps" not in document:
        _refuse(document, _OF_PROCESS, "goes with top-level `steps`; move it into its process")
        return document
    _refuse(document, ["processes"], "cannot stand beside `steps`; make those a thread's steps")
    place = next(name.place for name, _ in document.named() if name == "steps")
    process = {name: node for name, node in document.items() if name in _OF_PROCESS}
    rest = {name: node for name, node in document.items() if name not in [*process, "steps"]}
    app = {**process, "threads": {"main": {"steps": document["steps"]}}}
    return mapping(rest | as_map(to_node({"processes": {"app": app}}, place)), document.place)


def _check_names(named: Map) -> None:
    for name, _ in named.named():
        _check_name(name)


def _check_name(name: Text) -> None:
    if not name or "/" in name:
        raise InputError(name.place, f"'{name}' cannot be a name; write one with no '/'")


def _refuse(node: Map, keys: list[str], problem: str) -> None:
    for name, _ in node.named():
        if name in keys:
            raise InputError(name.place, f"`{name}` {problem}")
