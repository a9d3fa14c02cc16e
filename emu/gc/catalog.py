"""The metrics and events of garbage collection."""

from emu.base.catalog import Metric

METRICS = {
    "gc.collections": Metric("count", "Collections completed, minor ones included.", "gc.end"),
    "gc.minor_collections": Metric("count", "Collections of the nursery alone."),
    "gc.freed_objects": Metric("count", "Reclaimed before their heap died.", "gc.free"),
    "gc.lost_objects": Metric("count", "Freed while reachable, or copied twice."),
    "gc.floating_bytes": Metric("bytes", "Unreachable when a trace ended but kept, summed."),
    "gc.marked_bytes": Metric("bytes", "Of objects marked."),
    "gc.copied_bytes": Metric("bytes", "Of objects copied or slid."),
    "gc.promoted_bytes": Metric("bytes", "Of objects that left the nursery."),
    "gc.allocated_bytes": Metric("bytes", "Of objects made under a collector."),
    "gc.mark_cons": Metric("ratio", "Bytes marked and bytes copied, for each byte allocated."),
    "gc.survival_rate": Metric("ratio", "Of the nursery's bytes, over all minor collections."),
    "gc.remembered_peak": Metric("count", "The largest remembered set that a collection scanned."),
    "gc.barrier_hits": Metric("count", "Times a barrier shaded or remembered.", "gc.barrier"),
    "gc.steals": Metric("count", "Times a collector thread took work from another."),
    "gc.stack_objects": Metric("count", "Objects that escape analysis put on a stack."),
    "gc.pauses": Metric("count", "Times the program, or one thread of it, was held.", "gc.pause"),
    "gc.pause_total": Metric("cycles", "The sum of the pauses."),
    "gc.pause_max": Metric("cycles", "The longest pause."),
    **{
        f"gc.pause_p{rank}": Metric(
            "cycles", f"The {rank}th percentile of pauses, by nearest rank."
        )
        for rank in (50, 95, 99)
    },
    **{
        f"gc.mmu_{ms}ms": Metric("ratio", f"Minimum mutator utilisation over any {ms} ms.")
        for ms in (1, 10, 100)
    },
    **{
        f"gc.bmu_{ms}ms": Metric("ratio", f"Bounded mutator utilisation: over {ms} ms or more.")
        for ms in (1, 10, 100)
    },
}

EVENTS = {
    "gc.start": "A collection began, with `used` bytes not yet reclaimed.",
    "gc.end": "A collection ended. `work` is how many objects each collector thread scanned.",
    "gc.pause": "A pause of this `kind`, which began at `start`, ended.",
    "gc.free": "An object was reclaimed. The cause is its collection, if it had one.",
    "gc.move": "An object was copied or slid `from` one address to another.",
    "gc.shade": "A white object was reached, and turned grey.",
    "gc.scan": "All that an object refers to has been shaded, and it turned black.",
    "gc.invariant": "This line broke the strong or the weak tri-colour `invariant` for a white "
    "object. The black `holder` refers to it, or a root if that is null. Unless `exact`, an "
    "earlier line may have.",
    "gc.barrier": "A barrier shaded or remembered an object.",
    "gc.escape": "Escape analysis decided `where` the `new` on this line puts its object, and why.",
}
