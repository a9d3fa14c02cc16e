"""What the steps of one process may name: its globals, procedures, threads and files."""

from collections import deque
from pathlib import Path

from emu.base.document import Map, Node, Text, as_map, as_text, check_keys
from emu.base.errors import InputError, unknown
from emu.config.heap import HeapConfig
from emu.config.layers import Settings
from emu.gc.objects import Layout
from emu.runtime.frame import Procedure
from emu.scenario.schema import Scenario, ThreadSpec
from emu.scenario.uses import Use
from emu.scenario.vocabulary import vocabulary
from emu.traces.cache import TraceCache


class Compilation:
    """What compiling a scenario finds out about it as a whole."""

    def __init__(self, scenario: Scenario, settings: Settings, folder: Path) -> None:
        self.scenario = scenario
        self.settings = settings
        self.folder = folder  # that its paths are relative to
        self.trace_cache = TraceCache()  # finds and opens its traces
        self.traces: dict[Path, None] = {}
        self.spawned: set[str] = set()  # threads and processes that a `spawn` names
        self.compiled: set[str] = set()  # procedures and classes that some process uses
        self.procedures: list[Procedure] = []  # of every process, threads' own steps included
        self.scripts_cycles = False  # it has a `gc.start`
        self.late_stacks: list[str] = []  # threads that a `gc.step` names
        # By process or process/thread: its threads' full names. A `count` makes several.
        self.threads: dict[str, list[str]] = {}
        self.specs: dict[str, ThreadSpec] = {}  # by the same names
        self.names = {*scenario.semaphores, *scenario.mutexes, *scenario.classes}  # all declared
        self.names.update(scenario.procedures, scenario.processes)
        for process_name, process in scenario.processes.items():
            self.names.update(process.threads)
            for thread_name, thread in process.threads.items():
                name = f"{process_name}/{thread_name}"
                replicas = [f"{name}.{i}" for i in range(thread.count or 0)]
                self.threads[name] = replicas if thread.count is not None else [name]
                self.threads |= {replica: [replica] for replica in replicas}
                self.specs |= dict.fromkeys([name, *replicas], thread)


class Unit:
    """A procedure is compiled once for each process that calls it, since globals differ."""

    def __init__(self, program: Compilation, process: str, globals: list[str], layout: str) -> None:
        self.program = program
        self.process = process
        self.globals = globals
        self.layout = layout
        self.has_chunks = layout == "symbian"  # and so stacks and heaps
        self.config = program.settings.config
        self.constants = program.settings.context.constants
        self.plugins = program.settings.context.plugins
        self.fields = list(vocabulary().fields)
        for spec in program.scenario.classes.values():
            self.fields += spec.refs + spec.fields
        self.uses_heap = False  # one of its steps needs a heap
        self.procedures: dict[str, Procedure] = {}
        self.layouts: dict[str, Layout] = {}
        self.uses: dict[Procedure, list[Use]] = {}
        self.unbuilt: deque[tuple[Procedure, Node]] = deque()

    def procedure(self, name: Text) -> Procedure:
        """Its code is filled in by `build_procedures`."""
        specs = self.program.scenario.procedures
        if name not in specs:
            raise InputError(name.place, unknown("procedure", name, specs))
        if name not in self.procedures:
            self.program.compiled.add(name)
            self.procedures[name] = self.declare(str(name), specs[name].args, specs[name].steps)
        return self.procedures[name]

    def declare(self, name: str, arguments: list[str], steps: Node) -> Procedure:
        procedure = Procedure(name, arguments)
        self.unbuilt.append((procedure, steps))
        self.program.procedures.append(procedure)
        return procedure

    def heap_of(self, thread: str, keys: Map) -> tuple[HeapConfig, str | None]:
        """The heap that `keys` give a thread, and its owner if that is another."""
        chain = [thread]
        while "share" in keys:
            check_keys(keys, ["share"], "key beside `share`")
            name = as_text(keys["share"])
            owner = self.resolve(name)
            replicas = self.program.threads.get(owner)
            if not replicas or owner.partition("/")[0] != thread.partition("/")[0]:
                raise InputError(name.place, "name another thread of the same process")
            if replicas[0] in chain:
                raise InputError(name.place, "no thread owns this heap; give one a heap of its own")
            chain.append(replicas[0])
            keys = as_map(self.program.specs[owner].heap)
        return self.program.settings.heap(keys), chain[-1] if len(chain) > 1 else None

    def names_thread(self, name: str) -> bool:
        """Whether it is a process, or a thread of this one."""
        program = self.program
        return name in program.scenario.processes or f"{self.process}/{name}" in program.threads

    def resolve(self, name: Text) -> str:
        """The full name of a thread of this process, a process/thread, or a process."""
        threads, processes = self.program.threads, self.program.scenario.processes
        # A procedure that nothing calls is checked as part of no process, and may name any.
        for process in [self.process] if self.process else processes:
            if f"{process}/{name}" in threads:
                return f"{process}/{name}"
        if name in threads or name in processes:
            return str(name)
        own = [each.partition("/")[2] for each in threads if each.startswith(self.process + "/")]
        raise InputError(
            name.place, unknown("thread or process", name, [*own, *threads, *processes])
        )
