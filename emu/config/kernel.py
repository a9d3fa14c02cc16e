"""The `kernel` section: scheduling, and the cost of the kernel's services."""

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
    memory_model: Chosen = key(
        PluginKey(MEMORY_MODELS, "multiple"),
        "multiple",
        "How address spaces are laid out, and what changing between them costs.",
    )
    scheduler: Chosen = key(
        PluginKey(SCHEDULERS, "symbian"),
        "symbian",
        "Which ready thread runs next, and for how long.",
    )
    timeslice: Duration = key(
        Time(1), "20ms", "How long a thread's turn lasts, under a scheduler that shares out time."
    )
    tick: Duration = key(Time(1), "15625us", "The system tick, which `after` waits for.")
    high_res_tick: Duration = key(
        Time(1), "1ms", "The nanokernel's tick, which `after` waits for with `high_res`."
    )
    jitter: int = key(
        Cycles(),
        0,
        "The mean cycles between seeded extra preemptions, which vary the schedule. 0 is off.",
    )
    inheritance: bool = key(
        Flag(),
        True,
        "Whether a mutex's holder inherits its waiters' priority, as it does on Symbian.",
    )
    max_stack: int | None = key(
        OrWord("model", Size(512, 1 << 28)),
        "model",
        "The largest stack. The model's own is 80 KiB, or 1 MiB if it is `flexible`.",
    )
    switch_cycles: int = key(Cycles(), 200, "For each switch between threads.")
    call_cycles: int = key(Cycles(), 50, "For each call into the kernel.")
    request_cycles: int = key(Cycles(), 500, "For each request that the kernel server carries out.")
    charge_fill: bool = key(Flag(), True, "Whether filling a page as it is committed takes time.")
    heap_max: int = key(Size(4096, 1 << 29), "16MiB", "The most that the kernel heap can grow to.")
