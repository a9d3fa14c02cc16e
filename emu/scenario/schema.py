"""The keys of a scenario file. Steps are read by the builder, and `expect` by its own module."""

from typing import Any

from emu.base.document import Map, Text, as_map, mapping, to_node
from emu.base.errors import InputError
from emu.base.scalars import Choice, Flag, Identifier, Integer, OrWord, Size, Time, Words
from emu.base.section import ByName, ListOf, Nested, Section, Unread, key
from emu.base.units import Duration
from emu.kernel.sched.priorities import ProcessPriority, ThreadPriority

MAX_THREADS = 20_000
_OF_PROCESS = ["layout", "map", "tlb", "globals"]  # what may stand beside top-level `steps`

_STEPS = Unread({"type": "array", "items": {"$ref": "#/$defs/Step"}})
_KEYS = Unread({"type": "object"})
_PAGES = Unread({"type": "array"})
_NAMES = ListOf(Identifier())
_METHOD = Unread({"type": ["array", "string"], "items": {"$ref": "#/$defs/Step"}})
_LAYOUT = Choice("symbian", "flat", "mapped")
_START = OrWord("manual", Time())


class ThreadSpec(Section):
    priority: Any = key(
        ThreadPriority(),
        "normal",
        "A Symbian name, such as `more` or `absolute_high`, or a level from 1 to 62.",
    )
    tickets: int | None = key(
        Integer(1, 10**9),
        None,
        "Its share under the `lottery` and `stride` schedulers. By default, its first level.",
    )
    stack: int = key(
        Size(0, 1 << 28), "8KiB", "From 512 bytes to `kernel.max_stack`, rounded up to pages."
    )
    heap: Any = key(_KEYS, {}, "Keys of the `heap` config for its own heap, or `{share: THREAD}`.")
    start: Duration | None = key(
        _START,
        None,
        "A time after its process starts, or `manual`. By default 0, unless it is spawned.",
    )
    count: int | None = key(
        Integer(0, MAX_THREADS),
        None,
        "Makes replicas `NAME.0`, `NAME.1`, ..., which `replica` tells apart.",
    )
    critical: str | None = key(
        Choice("ordinary", "process_critical", "process_permanent"),
        None,
        "Whether its process ends with it: never, unless the exit type is `kill`, or always. "
        "By default the main thread is `process_permanent`, and the others `ordinary`; "
        "a main thread with `count` takes its process with it when its last replica ends.",
    )
    steps: Any = key(_STEPS, [], "What it does.")


class ProcessSpec(Section):
    priority: str = key(
        ProcessPriority(),
        "foreground",
        "`low`, `background`, `foreground`, `high`, or a system server's.",
    )
    layout: str = key(
        _LAYOUT,
        "symbian",
        "A `flat` process has every address as memory, and a `mapped` one only what it maps. "
        "Neither has a stack or a heap.",
    )
    kind: str = key(
        Choice("console", "gui"),
        "console",
        "A `gui` main thread gets a cleanup stack, an outer trap and a leak check.",
    )
    code: int = key(Size(0, 1 << 40), 0, "Size of its code chunk. With 0 it runs from ROM.")
    data: int = key(Size(0, 1 << 40), 0, "Size of its data chunk, at the least.")
    globals: Any = key(_KEYS, {}, "Variables that all its threads see, with their first values.")
    start: Duration | None = key(
        _START, None, "A time, or `manual`. By default 0, unless it is spawned."
    )
    map: Any = key(
        _KEYS,
        {},
        "The page table that a flat or mapped process starts with: `PAGE: FRAME`, or "
        "`PAGE: {frame, protection, dirty, referenced}`.",
    )
    tlb: Any = key(_PAGES, [], "Pages of `map` that the TLBs start with, the oldest first.")
    threads: dict[str, ThreadSpec] = key(
        ByName(Nested(ThreadSpec)), ..., "By name. The first is the main thread."
    )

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
    size: int = key(Size(1, 1 << 60), ..., "In bytes.")
    fill: int = key(Integer(0, 255), 0, "The byte that it is full of at first.")
    cached: bool = key(
        Flag(), False, "Whether it starts in the page cache, so that a first touch reads no disk."
    )


class ProcedureSpec(Section):
    args: list[str] = key(ListOf(Identifier()), [], "The names of its arguments.")
    steps: Any = key(_STEPS, [], "What it does.")

    def check(self, node: Map) -> None:
        if len(set(self.args)) != len(self.args):
            raise InputError(node.where("args"), "two arguments have one name; rename one")


class ClassSpec(Section):
    size: int | None = key(
        Size(0, 1 << 30),
        None,
        "In bytes, without any header. By default, and at least, a word for each field.",
    )
    refs: list[str] = key(
        _NAMES, [], "Fields that hold references. They come first, and start as null."
    )
    fields: list[str] = key(_NAMES, [], "Fields that hold numbers.")
    cbase: bool = key(
        Flag(),
        False,
        "Derived from CBase: `new` clears it, and the cleanup stack runs its destructor.",
    )
    args: list[str] = key(_NAMES, [], "The constructor's arguments.")
    constructor: Any = key(_METHOD, None, "Steps, or a procedure's name. `this` is the object.")
    destructor: Any = key(_METHOD, None, "Likewise.")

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
    name: str = key(Words(), ..., "Its column's heading.")
    config: Any = key(Unread(), {}, "A config laid over the scenario's.")
    set: Any = key(_KEYS, {}, "Config keys, as `--set` takes them.")
    params: Any = key(_KEYS, {}, "Values for the scenario's params.")
    expect: Any = key(_KEYS, {}, "Laid over the scenario's `expect`.")


class Scenario(Section):
    """It is read after `with_processes`, so its own `steps` and their keys are never set."""

    description: str = key(Words(), "", "What the scenario shows.")
    config: Any = key(Unread(), {}, "Config keys, or a config's name or path.")
    params: Any = key(_KEYS, {}, "Named values, which `--param` and `cases` can change.")
    semaphores: dict[str, int] = key(
        ByName(Integer()), {}, "Semaphores that every thread can use, with their first counts."
    )
    mutexes: list[str] = key(ListOf(Words()), [], "Mutexes that every thread can use.")
    files: dict[str, FileSpec] = key(
        ByName(Nested(FileSpec)), {}, "Files that `mmap` can map, by name."
    )
    classes: dict[str, ClassSpec] = key(ByName(Nested(ClassSpec)), {}, "By name.")
    procedures: dict[str, ProcedureSpec] = key(ByName(Nested(ProcedureSpec)), {}, "By name.")
    steps: Any = key(_STEPS, [], "What the one thread `app/main` does, in place of `processes`.")
    layout: str = key(_LAYOUT, "symbian", "With `steps`: the `layout` of the process `app`.")
    map: Any = key(_KEYS, {}, "With `steps`: its `map`.")
    tlb: Any = key(_PAGES, [], "With `steps`: its `tlb`.")
    globals: Any = key(_KEYS, {}, "With `steps`: its `globals`.")
    processes: dict[str, ProcessSpec] = key(ByName(Nested(ProcessSpec)), {}, "By name.")
    expect: Any = key(_KEYS, {}, "What must hold when the run ends.")
    cases: list[Case] = key(
        ListOf(Nested(Case)), [], "Variants, each run and shown beside the others."
    )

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
