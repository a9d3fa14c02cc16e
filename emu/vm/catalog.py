"""The metrics and events of virtual memory and the caches."""

from emu.base.catalog import Metric, tally

TLBS = {"tlb": "the first-level TLB", "itlb": "the fetch TLB", "l2_tlb": "the second-level TLB"}
CACHES = {
    "l1i": "the first-level instruction cache",
    "l1d": "the first-level data cache",
    "l2": "the second-level cache",
    "l3": "the third-level cache",
}
MISS_CLASSES = {
    "compulsory": "on a line's first use",
    "capacity": "that a fully associative LRU cache of its size would have too",
    "conflict": "that a fully associative LRU cache of its size would not have",
    "coherence": "on a line that another core's write took away",
}

METRICS = {
    "accesses": tally(
        "Reads, writes and instruction fetches. Each counts once, however many bytes it covers.",
        "access",
    ),
    "accesses.read": tally("Accesses that read data."),
    "accesses.write": tally("Accesses that write data."),
    "accesses.fetch": tally("Accesses that fetch code."),
    "instructions": tally("Machine instructions, where a trace or a recording counts them."),
    "cycles.memory": Metric("cycles", "Waiting for the caches and main memory."),
    "cycles.tlb": Metric("cycles", "Waiting for lookups in the TLBs."),
    "cycles.walk": Metric("cycles", "Waiting for walks of the page table."),
    "cycles.fault": Metric("cycles", "Handling page faults, and filling or copying their pages."),
    "cycles.io_wait": Metric("cycles", "Time with no thread to run, while the disk is busy."),
    "branch.mispredictions": tally("Branches that did not go where the branch predictor guessed."),
    "l1d.split_misses": tally(
        "Those of `l1d.misses` whose access had already missed on another line. Take them away to "
        "count as cachegrind does."
    ),
    "walk.reads": tally(
        "Page-table entries that walks read. A walk stops at the first invalid one."
    ),
    "walk.cache_hits": tally("Walks that skipped a level or more, thanks to the walk cache."),
    "tlb.shootdowns": tally(
        "Times that a core was interrupted to drop TLB entries for another.", "tlb.shootdown"
    ),
    "paging.faults": tally("Page faults of every kind, first touches included.", "page.fault"),
    "paging.cow_faults": tally("Copy-on-write faults: a write to a shared page made a copy of it."),
    "paging.huge_faults": tally("Faults that got a huge page."),
    "paging.huge_fallbacks": tally(
        "Faults that could not get the huge page that they wanted.", "page.fallback"
    ),
    "paging.huge_splits": tally("Huge pages that were split into small ones.", "page.split"),
    "paging.evictions": tally("Pages that lost their frame to another.", "page.evict"),
    "paging.writebacks": tally("Dirty pages written to swap or a file.", "page.writeback"),
    "paging.page_ins": tally(
        "Pages read from the disk: code, files, and pages that had been evicted.", "page.in"
    ),
    "paging.soft_faults": tally(
        "Faults on pages that the policy had unmapped but left in RAM. They need no disk.",
        "page.soft_fault",
    ),
    "paging.swap_bytes": Metric("bytes", "The most swap that was in use at once."),
    "memory.peak_bytes": Metric("bytes", "The most RAM that pages and page tables held at once."),
    "memory.page_table_bytes": Metric("bytes", "The most RAM that page tables held at once."),
}

EVENTS = {
    "access": "An access ended; its `parts` add up to `cycles`. The cause is its fault or miss.",
    "tlb.shootdown": "Core `target` was interrupted to drop TLB entries.",
    "page.fault": "An access had a page fault, of this `kind`. The cause is the eviction "
    "or fork that led "
    "to it.",
    "page.fallback": "No huge page was to be had, for `reason`, so the range gets small pages.",
    "page.split": "A huge page became small ones, so that some could be changed or evicted.",
    "page.collapse": "Small pages became huge again, once the process that split them had let go.",
    "page.hide": "The policy unmapped a page that stays resident, to learn of its next access.",
    "page.soft_fault": "A hidden page was accessed, and mapped again.",
    "page.evict": "A page lost its frame, for `reason`. The cause is the fault that needed it.",
    "page.writeback": "A dirty page was queued to be written to the disk. The write ends "
    "at cycle `done`.",
    "page.in": "A page was queued to be read from the disk. The read ends at cycle `done`.",
    "page.unmap": "Page-table entries were removed, and dropped from every TLB.",
    "page.protect": "Page-table entries got new rights, and were dropped from every TLB.",
    "region.map": "A range of addresses was mapped, by `mmap` or `sbrk`.",
    "region.unmap": "A range of addresses was unmapped.",
    "region.remap": "A recorded program resized the range `from` an address, and perhaps moved it.",
    "region.protect": "A range of addresses was given another `protection`.",
    "region.advise": "The kernel was given `advice` about a range of addresses.",
    "process.fork": "A process forked a `child`. `pages` counts the private pages that "
    "the two now share.",
}

for _name, _title in (TLBS | CACHES).items():
    _unit = "page" if _name in TLBS else "line"
    METRICS |= {
        f"{_name}.lookups": tally(f"Lookups in {_title}, one for each {_unit} accessed."),
        f"{_name}.hits": tally(f"Lookups that {_title} answered."),
        f"{_name}.misses": tally(f"Lookups that {_title} missed.", f"{_name}.miss"),
        f"{_name}.prefetches": tally(f"Prefetches into {_title}."),
    }
    EVENTS[f"{_name}.miss"] = f"A miss in {_title}. The cause is what last removed that {_unit}."

for _name, _title in TLBS.items():
    METRICS[f"{_name}.flushes"] = tally(f"Times {_title} was emptied.", f"{_name}.flush")
    EVENTS[f"{_name}.flush"] = f"All but the global entries of {_title} were dropped, for `reason`."

for _name, _title in CACHES.items():
    METRICS |= {
        f"{_name}.evictions": tally(f"Lines that made way for another in {_title}."),
        f"{_name}.writebacks": tally(f"Dirty lines that {_title} wrote to the level below."),
        f"{_name}.invalidations": tally(
            f"Lines that writes took out of {_title} of another core.", f"{_name}.invalidate"
        ),
    }
    for _class, _meaning in MISS_CLASSES.items():
        METRICS[f"{_name}.{_class}_misses"] = tally(f"With `classify`: misses {_meaning}.")
    EVENTS[f"{_name}.invalidate"] = f"A write took a line out of {_title} of another core."
