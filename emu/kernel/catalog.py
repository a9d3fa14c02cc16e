"""The metrics and events of the kernel."""

from emu.base.catalog import Metric

METRICS = {
    "cycles.total": Metric("cycles", "The run's length. Its parts add up to this times the cores."),
    "cycles.switch": Metric("cycles", "Switching threads and address spaces, flushes included."),
    "cycles.kernel": Metric("cycles", "Kernel calls and requests, and filling committed pages."),
    "cycles.gc": Metric("cycles", "Garbage collection and its barriers."),
    "cycles.idle": Metric("cycles", "With nothing to run while swap is quiet."),
    "sched.switches": Metric("count", "Changes of thread on a core.", "sched.switch"),
    "kernel.requests": Metric("count", "Jobs done by the kernel server.", "kernel.request"),
    "kernel.heap_bytes": Metric("bytes", "The kernel heap's greatest size."),
}

EVENTS = {
    "sched.switch": "A core went `from` one thread `to` another. `reason` is why the first left.",
    "kernel.request": "The kernel server took up a request.",
    "process.create": "A process got its address space.",
    "process.exit": "A process's last thread was reaped, and its memory freed.",
    "thread.create": "The thread `name` became ready for the first time.",
    "thread.exit": "A thread ended, with its exit `type`, `reason` and `category`.",
    "chunk.create": "A range of addresses was reserved.",
    "chunk.commit": "Pages of a chunk were committed.",
    "chunk.decommit": "Pages of a chunk were given back.",
    "chunk.destroy": "A chunk's last reference went.",
    "heap.contended": "A thread found a shared heap locked, and waited.",
}
