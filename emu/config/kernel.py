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
    tick: Duration = key(
        Time(1), "15625us", "The time between the kernel's ticks. The `after` step waits for one."
    )
    high_res_tick: Duration = key(
        Time(1), "1ms", "The time between the finer ticks that `after` waits for with `high_res`."
    )
    jitter: int = key(
        Cycles(),
        0,
        "Preempts threads at random, about once in this many cycles, so that each seed gives "
        "another schedule. With 0, it does not.",
    )
    inheritance: bool = key(
        Flag(),
        True,
        "Whether a mutex's holder inherits its waiters' priority, as it does on Symbian.",
    )
    max_stack: int | None = key(
        OrWord("model", Size(512, 1 << 28)),
        "model",
        "The largest stack that a thread may have. `model` is the memory model's own limit: 1 "
        "MiB for `flexible`, and 80 KiB for the others.",
    )
    switch_cycles: int = key(Cycles(), 200, "The cycles for each switch between threads.")
    call_cycles: int = key(Cycles(), 50, "The cycles for each call into the kernel.")
    request_cycles: int = key(
        Cycles(),
        500,
        "The cycles for each job of the kernel server, the thread that makes and destroys "
        "kernel objects.",
    )
    charge_fill: bool = key(
        Flag(), True, "Whether it takes time to fill a chunk's new pages when they are committed."
    )
    heap_max: int = key(Size(4096, 1 << 29), "16MiB", "The most that the kernel heap can grow to.")
