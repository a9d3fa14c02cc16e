"""Turn a checked scenario into the images that the kernel starts processes from."""

from collections.abc import Callable, Iterable
from functools import partial

from emu.base.blame import blame
from emu.base.document import Map, Text, as_map, as_text, is_null, text
from emu.base.errors import InputError
from emu.base.scalars import Identifier
from emu.kernel.process.images import GuestFile, ProcessImage, ThreadImage
from emu.kernel.sched.thread import Body
from emu.runtime.frame import Procedure
from emu.scenario.classes import layout_of
from emu.scenario.presets import read_map, read_tlb
from emu.scenario.schema import ProcessSpec, ThreadSpec
from emu.scenario.step import build_procedures
from emu.scenario.task_factory import TaskFactory
from emu.scenario.unit import Compilation, Unit


def compile_processes(program: Compilation, document: Map) -> list[ProcessImage]:
    """Raises InputError at the first mistake, even in a procedure that nothing calls."""
    nodes = as_map(document["processes"])
    specs = program.scenario.processes
    units = {
        name: Unit(program, str(name), list(map(str, as_map(spec.globals))), spec.layout)
        for name, spec in specs.items()
    }
    bodies = {name: _compile_threads(units[name], spec) for name, spec in specs.items()}
    _check_uncalled(program, document, [name for unit in units.values() for name in unit.globals])
    all_bare = not any(_needs_chunks(units[name], as_map(nodes[name])) for name in specs)
    factories = {
        name: TaskFactory(spec.kind == "gui", all_bare and "layout" not in as_map(nodes[name]))
        for name, spec in specs.items()
    }
    images = [
        _process_image(units[name], spec, as_map(nodes[name]), bodies[name], factories[name])
        for name, spec in specs.items()
    ]
    _check_collectors(program)
    _check_allocators(program, [*units.values()])
    if any(heap.escape_analysis for heap in program.settings.heaps):
        from emu.scenario.escape import analyse

        for name, unit in units.items():
            factories[name].decisions = analyse(unit)
    if all(image.start is None for image in images):
        raise InputError(nodes.place, "no process starts by itself; give one `start: 0`")
    return images


def _compile_threads(unit: Unit, spec: ProcessSpec) -> dict[str, Procedure]:
    bodies = {
        name: unit.declare(f"{unit.process}/{name}", [], thread.steps)
        for name, thread in spec.threads.items()
    }
    build_procedures(unit)
    return bodies


def _needs_chunks(unit: Unit, node: Map) -> bool:
    """Whether the process uses anything that a flat one lacks."""
    keys = {*node, *(key for each in as_map(node["threads"]).values() for key in as_map(each))}
    return unit.uses_heap or bool(keys & {"kind", "code", "data", "stack", "heap"})


def _check_uncalled(program: Compilation, document: Map, all_globals: list[str]) -> None:
    unit = Unit(program, "", all_globals, layout="symbian")
    spawned, traces = set(program.spawned), dict(program.traces)
    for name in program.scenario.classes:
        if f"class {name}" not in program.compiled:
            layout_of(unit, text(name, document.place))
    for name in program.scenario.procedures:
        if name not in program.compiled:
            unit.procedure(text(name, document.place))
    build_procedures(unit)
    program.spawned, program.traces = spawned, traces


def _check_allocators(program: Compilation, units: Iterable[Unit]) -> None:
    for chosen in [heap.allocator for heap in program.settings.heaps if not heap.allocator.kind]:
        if not all(unit.layout == "mapped" and not unit.uses_heap for unit in units):
            message = "only a recording has a `recorded` allocator; choose another, such as tlsf"
            raise InputError(chosen.node.where("name"), message)


def _check_collectors(program: Compilation) -> None:
    for chosen in [heap.collector for heap in program.settings.heaps if heap.collector.kind]:
        if objection := chosen.kind.objection(dict(chosen.options), program.scripts_cycles):
            if not (isinstance(objection, tuple) and len(objection) == 2):
                problem = f"returned {objection!r:.60}, not None or (option, reason)"
                raise blame(chosen.kind, "objection", problem)
            option, why = objection
            raise InputError(chosen.node.where(option), f"{chosen.name}: {why}")


def _process_image(
    unit: Unit, spec: ProcessSpec, node: Map, bodies: dict[str, Procedure], factory: TaskFactory
) -> ProcessImage:
    config, scenario = unit.config, unit.program.scenario
    if unit.has_chunks and config.mmu.address_bits < 32:
        raise InputError(
            node.place,
            f"a Symbian process needs 32 address bits, and mmu.address_bits is "
            f"{config.mmu.address_bits}; write `layout: flat` or choose another config",
        )
    values = {
        Identifier().parse(name, unit.constants): _first_value(unit, as_text(value))
        for name, value in as_map(spec.globals).named()
    }
    presets = read_map(unit, as_map(spec.map))
    image = ProcessImage(
        name=unit.process,
        priority=spec.priority,
        start=_start(unit, unit.process, spec, node),
        layout=unit.layout,
        code_size=spec.code,
        data_size=max(spec.data, len(values) * config.mmu.word_size) if unit.has_chunks else 0,
        globals=values,
        semaphores={str(name): count for name, count in scenario.semaphores.items()},
        mutexes=scenario.mutexes,
        presets=presets,
        tlb=read_tlb(unit, spec.tlb, presets),
        files={
            str(name): GuestFile(f.size, f.cached, f.fill) for name, f in scenario.files.items()
        },
    )
    thread_nodes = as_map(node["threads"])
    for name, thread in spec.threads.items():
        image.threads += _thread_images(
            unit, name, thread, as_map(thread_nodes[name]), partial(factory.task, bodies[name])
        )
    main = next(iter(spec.threads))
    if spec.threads[main].count == 0:
        raise InputError(thread_nodes[main].place, "the main thread's `count` cannot be 0")
    if len(image.threads) == 1 and "start" not in node:
        _start_with_only_thread(image)
    if image.threads[0].start is None:
        raise InputError(
            thread_nodes[main].place,
            "the main thread is made with its process, so nothing can start it by hand; "
            "put another thread first, or make the process `manual`",
        )
    return image


def _first_value(unit: Unit, written: Text) -> int:
    """YAML's other spellings of null are null too."""
    return 0 if is_null(written) else unit.constants.number(written, "")


def _start_with_only_thread(image: ProcessImage) -> None:
    """A `start` on a process's only thread is the process's."""
    thread = image.threads[0]
    if thread.start != 0:
        image.start, thread.start = thread.start, 0


def _thread_images(
    unit: Unit, name: str, spec: ThreadSpec, node: Map, make_task: Callable[..., Body]
) -> list[ThreadImage]:
    full_name = f"{unit.process}/{name}"
    is_main = name == next(iter(unit.program.scenario.processes[unit.process].threads))
    heap, shares = unit.heap_of(full_name, as_map(spec.heap))
    critical = "ordinary" if not is_main else "last_main" if spec.count else "process_permanent"
    return [
        ThreadImage(
            name=replica_name,
            priority=spec.priority,
            tickets=spec.tickets,
            stack_size=spec.stack,
            heap=heap,
            shares=shares,
            start=_start(unit, replica_name, spec, node),
            make_body=partial(make_task, replica),
            critical=spec.critical or critical,
        )
        for replica, replica_name in enumerate(unit.program.threads[full_name])
    ]


def _start(unit: Unit, name: str, spec: ProcessSpec | ThreadSpec, node: Map) -> int | None:
    if "start" not in node:
        return None if name in unit.program.spawned else 0
    return None if spec.start is None else unit.config.cycles(spec.start)
