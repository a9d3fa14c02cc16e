"""The metrics and events of garbage collection."""

from emu.base.catalog import Metric

METRICS = {
    "gc.collections": Metric("count", "Collections completed, minor ones included.", "gc.end"),
    "gc.minor_collections": Metric("count", "Collections of the nursery alone."),
    "gc.freed_objects": Metric(
        "count", "Objects that were freed before their heap was destroyed.", "gc.free"
    ),
    "gc.lost_objects": Metric(
        "count",
        "Objects that were freed while still reachable, or were copied twice. Each is a "
        "collector's bug.",
    ),
    "gc.floating_bytes": Metric(
        "bytes", "Garbage that was kept when marking ended, summed over all collections."
    ),
    "gc.marked_bytes": Metric("bytes", "The bytes of the objects that were marked."),
    "gc.copied_bytes": Metric(
        "bytes", "The bytes of the objects that were moved, by copying or compacting."
    ),
    "gc.promoted_bytes": Metric(
        "bytes", "The bytes of the objects that moved from the nursery to the old space."
    ),
    "gc.allocated_bytes": Metric(
        "bytes", "The bytes of the objects that were made under a collector."
    ),
    "gc.mark_cons": Metric("ratio", "Bytes marked and bytes copied, for each byte allocated."),
    "gc.survival_rate": Metric(
        "ratio", "The share of the nursery's bytes that survived, over all minor collections."
    ),
    "gc.remembered_peak": Metric("count", "The largest remembered set that a collection scanned."),
    "gc.barrier_hits": Metric(
        "count",
        "Times that a barrier turned an object grey, or added it to the remembered set.",
        "gc.barrier",
    ),
    "gc.steals": Metric("count", "Times a collector thread took work from another."),
    "gc.stack_objects": Metric("count", "Objects that escape analysis put on a stack."),
    "gc.pauses": Metric(
        "count", "Times that the collector paused the program, or one of its threads.", "gc.pause"
    ),
    "gc.pause_total": Metric("cycles", "The sum of the pauses."),
    "gc.pause_max": Metric("cycles", "The longest pause."),
    **{
        f"gc.pause_p{rank}": Metric(
            "cycles", f"The {rank}th percentile of pauses, by nearest rank."
        )
        for rank in (50, 95, 99)
    },
    **{
        f"gc.mmu_{ms}ms": Metric(
            "ratio",
            f"Minimum mutator utilisation: the least share of any {ms} ms that "
            "the program, and not the collector, got.",
        )
        for ms in (1, 10, 100)
    },
    **{
        f"gc.bmu_{ms}ms": Metric(
            "ratio",
            f"Bounded mutator utilisation: the least share that the program got "
            f"of any stretch of {ms} ms or more.",
        )
        for ms in (1, 10, 100)
    },
}

EVENTS = {
    "gc.start": "A collection began, with `used` bytes not yet reclaimed.",
    "gc.end": "A collection ended. `work` is how many objects each collector thread scanned.",
    "gc.pause": "A pause of this `kind`, which began at `start`, ended.",
    "gc.free": "An object was reclaimed. The cause is its collection, if it had one.",
    "gc.move": "An object was moved `from` one address to another.",
    "gc.shade": "A white object was reached, and turned grey.",
    "gc.scan": "All that an object refers to has been shaded, and it turned black.",
    "gc.invariant": "This line broke the strong or the weak tri-colour `invariant` for a white "
    "object. The black `holder` refers to it, or a root if that is null. Unless `exact`, an "
    "earlier line may have.",
    "gc.barrier": "A barrier shaded or remembered an object.",
    "gc.escape": "Escape analysis decided `where` the `new` on this line puts its object, and why.",
}
