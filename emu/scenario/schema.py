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
        "The thread's priority: a Symbian name such as `more` or `absolute_high`, or a level "
        "from 1 to 62.",
    )
    tickets: int | None = key(
        Integer(1, 10**9),
        None,
        "The thread's share of the CPU under the `lottery` and `stride` schedulers. By default, "
        "the level of the priority that it starts with.",
    )
    stack: int = key(
        Size(0, 1 << 28),
        "8KiB",
        "The size of its stack, from 512 bytes to `kernel.max_stack`. It is rounded up to whole "
        "pages.",
    )
    heap: Any = key(
        _KEYS,
        {},
        "Keys of the `heap` config, for this thread's own heap. `{share: THREAD}` uses another "
        "thread's heap.",
    )
    start: Duration | None = key(
        _START,
        None,
        "When it starts, counted from the start of its process. With `manual`, it waits for a "
        "`resume` step. By default it starts at once, unless a `spawn` step names it.",
    )
    count: int | None = key(
        Integer(0, MAX_THREADS),
        None,
        "Makes this many copies of the thread, called replicas, and named `NAME.0`, `NAME.1` "
        "and so on. Each can read its own number from `replica`.",
    )
    critical: str | None = key(
        Choice("ordinary", "process_critical", "process_permanent"),
        None,
        "Whether the thread's end also ends its process: never (`ordinary`), unless its exit "
        "type is `kill` (`process_critical`), or always (`process_permanent`). By default the "
        "main thread is `process_permanent`, and the others are `ordinary`. A main thread with "
        "`count` ends its process when its last replica ends.",
    )
    steps: Any = key(_STEPS, [], "The steps that it runs.")


class ProcessSpec(Section):
    priority: str = key(
        ProcessPriority(),
        "foreground",
        "The process's priority: `low`, `background`, `foreground`, `high`, or that of a system "
        "server.",
    )
    layout: str = key(
        _LAYOUT,
        "symbian",
        "A `symbian` process has stacks, heaps and chunks. In a `flat` one, every address can "
        "be used. In a `mapped` one, only what it maps can be. Those two have no stack or heap.",
    )
    kind: str = key(
        Choice("console", "gui"),
        "console",
        "The main thread of a `gui` process gets what Symbian gives an app: a cleanup stack, a "
        "trap around its steps, and a check for leaks. That of a `console` one does not.",
    )
    code: int = key(
        Size(0, 1 << 40), 0, "The size of its code. With 0, the code is in ROM and takes no RAM."
    )
    data: int = key(
        Size(0, 1 << 40), 0, "The least size of its static data, which holds its `globals`."
    )
    globals: Any = key(_KEYS, {}, "Variables that all its threads see, with their first values.")
    start: Duration | None = key(
        _START,
        None,
        "When it starts. With `manual`, it waits for a `resume` step. By default it starts at "
        "once, unless a `spawn` step names it.",
    )
    map: Any = key(
        _KEYS,
        {},
        "The page table that a flat or mapped process starts with: `PAGE: FRAME`, or "
        "`PAGE: {frame, protection, dirty, referenced}`.",
    )
    tlb: Any = key(
        _PAGES, [], "The pages of `map` that are in the TLBs at the start, the oldest first."
    )
    threads: dict[str, ThreadSpec] = key(
        ByName(Nested(ThreadSpec)), ..., "Its threads, by name. The first is the main thread."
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
    size: int = key(Size(1, 1 << 60), ..., "The file's size in bytes.")
    fill: int = key(Integer(0, 255), 0, "The value that each of its bytes starts with.")
    cached: bool = key(
        Flag(), False, "Whether it starts in the page cache, so that a first touch reads no disk."
    )


class ProcedureSpec(Section):
    args: list[str] = key(ListOf(Identifier()), [], "The names of its arguments.")
    steps: Any = key(_STEPS, [], "The steps that it runs.")

    def check(self, node: Map) -> None:
        if len(set(self.args)) != len(self.args):
            raise InputError(node.where("args"), "two arguments have one name; rename one")


class ClassSpec(Section):
    size: int | None = key(
        Size(0, 1 << 30),
        None,
        "An object's size in bytes, without any header. It needs a word for each field, which "
        "is the default.",
    )
    refs: list[str] = key(
        _NAMES, [], "Fields that hold references. They come first, and start as null."
    )
    fields: list[str] = key(_NAMES, [], "Fields that hold numbers.")
    cbase: bool = key(
        Flag(),
        False,
        "Whether it derives from Symbian's `CBase`. If so, `new` fills it with zeros, and the "
        "cleanup stack runs its destructor.",
    )
    args: list[str] = key(_NAMES, [], "The constructor's arguments.")
    constructor: Any = key(
        _METHOD,
        None,
        "What runs when an object is made: steps, or a procedure's name. `this` is the object.",
    )
    destructor: Any = key(
        _METHOD, None, "What runs when an object is destroyed, written as `constructor` is."
    )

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
    name: str = key(
        Words(), ..., "The case's name, which `--case` takes and which heads its column."
    )
    config: Any = key(
        Unread(), {}, "Config keys, or a config's name or path. They override the scenario's."
    )
    set: Any = key(_KEYS, {}, "Config keys, as `--set` takes them.")
    params: Any = key(_KEYS, {}, "Values for the scenario's params.")
    expect: Any = key(
        _KEYS,
        {},
        "What must hold for this case. It overrides those parts of the scenario's `expect`.",
    )


class Scenario(Section):
    """It is read after `with_processes`, so its own `steps` and their keys are never set."""

    description: str = key(Words(), "", "What the scenario shows.")
    config: Any = key(Unread(), {}, "Config keys, or a config's name or path.")
    params: Any = key(_KEYS, {}, "Named values, which `--param` and `cases` can change.")
    semaphores: dict[str, int] = key(
        ByName(Integer()), {}, "Semaphores that every thread can use, as `NAME: COUNT`."
    )
    mutexes: list[str] = key(ListOf(Words()), [], "Mutexes that every thread can use.")
    files: dict[str, FileSpec] = key(
        ByName(Nested(FileSpec)), {}, "Files that `mmap` can map, by name."
    )
    classes: dict[str, ClassSpec] = key(
        ByName(Nested(ClassSpec)), {}, "The classes that `new` can make objects of, by name."
    )
    procedures: dict[str, ProcedureSpec] = key(
        ByName(Nested(ProcedureSpec)), {}, "The procedures that steps can call, by name."
    )
    steps: Any = key(
        _STEPS,
        [],
        "The steps of a scenario with one thread, which is named `app/main`. Write this or "
        "`processes`.",
    )
    layout: str = key(_LAYOUT, "symbian", "With `steps`: the `layout` of the process `app`.")
    map: Any = key(_KEYS, {}, "With `steps`: the `map` of the process `app`.")
    tlb: Any = key(_PAGES, [], "With `steps`: the `tlb` of the process `app`.")
    globals: Any = key(_KEYS, {}, "With `steps`: the `globals` of the process `app`.")
    processes: dict[str, ProcessSpec] = key(
        ByName(Nested(ProcessSpec)), {}, "The processes, by name."
    )
    expect: Any = key(_KEYS, {}, "What must hold when the run ends.")
    cases: list[Case] = key(
        ListOf(Nested(Case)),
        [],
        "Variants of the scenario. emu runs each, and shows them side by side.",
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
