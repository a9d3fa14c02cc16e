"""The metrics and events of the kernel."""

from emu.base.catalog import Metric

METRICS = {
    "cycles.total": Metric(
        "cycles",
        "The run's length. The other `cycles` metrics add up to this times the number of cores.",
    ),
    "cycles.switch": Metric("cycles", "Switching threads and address spaces, flushes included."),
    "cycles.kernel": Metric("cycles", "Kernel calls and requests, and filling committed pages."),
    "cycles.gc": Metric("cycles", "Garbage collection and its barriers."),
    "cycles.idle": Metric("cycles", "Time with no thread to run, while the disk is idle too."),
    "sched.switches": Metric("count", "Changes of thread on a core.", "sched.switch"),
    "sched.turnaround": Metric(
        "cycles",
        "The time from a thread's first being ready to its end, averaged over the program's "
        "threads.",
    ),
    "sched.response": Metric(
        "cycles",
        "The time from a thread's first being ready to its first run, averaged over the "
        "program's threads.",
    ),
    "sched.waiting": Metric(
        "cycles",
        "The time that a thread spent ready but not running, averaged over the program's threads.",
    ),
    "kernel.requests": Metric("count", "Jobs done by the kernel server.", "kernel.request"),
    "kernel.heap_bytes": Metric("bytes", "The kernel heap's greatest size."),
    "heap.contentions": Metric("count", "Waits for a shared heap's lock.", "heap.contended"),
    "cache.flushes": Metric("count", "Data-cache flushes by the moving model.", "cache.flush"),
    "energy.microjoules": Metric(
        "microjoules",
        "The energy used: `cpu.idle_power` while a core is idle or waits for the disk, and "
        "otherwise `cpu.active_power`.",
    ),
}

# Each thread has these, and a run as a whole does not.
THREAD_TIMES = {
    "turnaround": Metric("cycles", "For a thread: from when it was first ready until it ended."),
    "response": Metric("cycles", "For a thread: from when it was first ready until it first ran."),
    "waiting": Metric("cycles", "For a thread: all the time that it was ready but had no core."),
}

EVENTS = {
    "sched.switch": "A core switched `from` one thread `to` another. `reason` is why the "
    "first stopped.",
    "kernel.request": "The kernel server took up a request.",
    "process.create": "A process got its address space.",
    "process.exit": "A process's last thread had ended, so its memory was freed.",
    "thread.create": "The thread `name` was made.",
    "thread.exit": "A thread ended, with its exit `type`, `reason` and `category`.",
    "thread.priority": "The thread `name` changed level, perhaps to one that it `inherited`.",
    "thread.suspend": "The thread `name` was suspended; `count` resumes will free it.",
    "thread.resume": "The thread `name` was resumed; `count` more resumes will free it.",
    "thread.rendezvous": "A thread completed the rendezvous requests made of it.",
    "cache.flush": "The moving model flushed the data cache, and `moved` directory entries.",
    "semaphore.wait": "A thread asked for a token, and found `count`. With 0 it blocks.",
    "semaphore.signal": "Tokens were added, making `count` before any waiter took one.",
    "mutex.lock": "A thread locked a mutex. `depth` is how many times it has done so "
    "without unlocking.",
    "mutex.unlock": "A thread unlocked a mutex. At `depth` 0 it is free.",
    "mutex.contended": "A thread found that `holder` had a mutex, and waited.",
    "request.complete": "An asynchronous request made by the thread `for` got its `status`.",
    "message.send": "A message joined a server's queue.",
    "message.copy": "Bytes were copied between a server and its client. The cause is the send.",
    "message.complete": "A message was answered with `code`. The cause is the send.",
    "chunk.reserve": "A chunk's reservation was enlarged to `size`.",
    "chunk.map": "A `process` opened its first handle to a chunk, and sees it at `address`.",
    "chunk.create": "A range of addresses was reserved.",
    "chunk.commit": "Pages of a chunk were committed.",
    "chunk.decommit": "Pages of a chunk were given back.",
    "chunk.destroy": "A chunk was destroyed, because nothing held it open any more.",
    "heap.contended": "A thread found a shared heap locked, and waited.",
}
