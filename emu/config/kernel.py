"""The `kernel` section: scheduling, and the cost of the kernel's services."""

from typing import Annotated

from emu.base.plugins import Chosen, Family
from emu.base.scalars import Cycles, Flag, OrWord, Size, Time
from emu.base.section import Section, key
from emu.base.units import Duration
from emu.config.plugin_key import PluginKey

MEMORY_MODELS = Family("memory model", "emu.kernel.models", "emu.kernel.model:MemoryModel")
SCHEDULERS = Family(
    "scheduler",
    "emu.kernel.schedulers",
    "emu.kernel.sched.policy:SchedulingPolicy",
    "emu.kernel.sched.contract:SchedulerContract",
)


class KernelConfig(Section):
    memory_model: Annotated[Chosen, PluginKey(MEMORY_MODELS, "multiple")] = key(
        "multiple", "How address spaces are laid out, and what changing between them costs."
    )
    scheduler: Annotated[Chosen, PluginKey(SCHEDULERS, "symbian")] = key(
        "symbian", "Which ready thread runs next, and for how long."
    )
    timeslice: Annotated[Duration, Time(1)] = key(
        "20ms", "How long a thread's turn lasts, under a scheduler that shares out time."
    )
    tick: Annotated[Duration, Time(1)] = key("15625us", "The system tick, which `after` waits for.")
    high_res_tick: Annotated[Duration, Time(1)] = key(
        "1ms", "The nanokernel's tick, which `after` waits for with `high_res`."
    )
    jitter: Annotated[int, Cycles()] = key(
        0, "The mean cycles between seeded extra preemptions, which vary the schedule. 0 is off."
    )
    inheritance: Annotated[bool, Flag()] = key(
        True, "Whether a mutex's holder inherits its waiters' priority, as it does on Symbian."
    )
    max_stack: Annotated[int | None, OrWord("model", Size(512, 1 << 28))] = key(
        "model", "The largest stack. The model's own is 80 KiB, or 1 MiB if it is `flexible`."
    )
    switch_cycles: Annotated[int, Cycles()] = key(200, "For each switch between threads.")
    call_cycles: Annotated[int, Cycles()] = key(50, "For each call into the kernel.")
    request_cycles: Annotated[int, Cycles()] = key(
        500, "For each request that the kernel server carries out."
    )
    charge_fill: Annotated[bool, Flag()] = key(
        True, "Whether filling a page as it is committed takes time."
    )
    heap_max: Annotated[int, Size(4096, 1 << 29)] = key(
        "16MiB", "The most that the kernel heap can grow to."
    )
