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
    "accesses": tally("Reads, writes and fetches, each once however wide.", "access"),
    "accesses.read": tally("Accesses that read data."),
    "accesses.write": tally("Accesses that write data."),
    "accesses.fetch": tally("Accesses that fetch code."),
    "instructions": tally("Machine instructions, where a trace or a recording counts them."),
    "cycles.memory": Metric("cycles", "Waiting for the caches and main memory."),
    "cycles.tlb": Metric("cycles", "Waiting for lookups in the TLBs."),
    "cycles.walk": Metric("cycles", "Waiting for walks of the page table."),
    "cycles.fault": Metric("cycles", "The fault handler, and filling or copying pages."),
    "cycles.io_wait": Metric("cycles", "With nothing to run while swap is busy."),
    "branch.mispredictions": tally("Fetches that were not where the branch predictor guessed."),
    "walk.reads": tally("Table entries read. A walk stops at the first invalid one."),
    "walk.cache_hits": tally("Walks that the walk cache started below the root."),
    "tlb.shootdowns": tally("Interrupts that drop another core's entries.", "tlb.shootdown"),
    "paging.faults": tally("Page faults of every kind, first touches included.", "page.fault"),
    "paging.cow_faults": tally("Faults in which a write copied a page."),
    "paging.huge_faults": tally("Faults that got a huge page."),
    "paging.huge_fallbacks": tally("Faults that wanted a huge page, in vain.", "page.fallback"),
    "paging.huge_splits": tally("Huge pages that were made small ones.", "page.split"),
    "paging.evictions": tally("Pages that lost their frame to another.", "page.evict"),
    "paging.writebacks": tally("Dirty pages written to swap or a file.", "page.writeback"),
    "paging.page_ins": tally("Pages read: code, files, and pages once evicted.", "page.in"),
    "paging.soft_faults": tally(
        "Accesses to pages that the policy hid. They need no I/O.", "page.soft_fault"
    ),
    "paging.swap_bytes": Metric("bytes", "The most held at once in written pages with no frame."),
    "memory.peak_bytes": Metric("bytes", "The most held in frames and page tables at once."),
    "memory.page_table_bytes": Metric("bytes", "The most held in page tables at once."),
}

EVENTS = {
    "access": "An access ended; its `parts` add up to `cycles`. The cause is its fault or miss.",
    "tlb.shootdown": "Core `target` was interrupted to drop TLB entries.",
    "page.fault": "An access needed the kernel, as `kind` says. Its cause is an eviction or fork.",
    "page.fallback": "A huge page could not be had, for `reason`, so the range gets small ones.",
    "page.split": "A huge page became small ones, so that some could be changed or evicted.",
    "page.collapse": "Small pages became huge again, once the process that split them had let go.",
    "page.hide": "The policy unmapped a page that stays resident, to learn of its next access.",
    "page.soft_fault": "A hidden page was accessed, and mapped again.",
    "page.evict": "A page lost its frame, for `reason`. The cause is the fault that needed it.",
    "page.writeback": "A dirty page joined the swap queue, and will be written at `done`.",
    "page.in": "A read joined the swap queue, and will end at `done`.",
    "page.unmap": "Page-table entries were removed, and dropped from every TLB.",
    "page.protect": "Page-table entries got new rights, and were dropped from every TLB.",
    "region.map": "A range of addresses was mapped, by `mmap` or `sbrk`.",
    "region.unmap": "A range of addresses was unmapped.",
    "region.remap": "A recorded program resized the range `from` an address, and perhaps moved it.",
    "region.protect": "A range of addresses was given another `protection`.",
    "region.advise": "The kernel was given `advice` about a range of addresses.",
    "process.fork": "A process made a `child`, with which it now shares so many private `pages`.",
}

for _name, _title in (TLBS | CACHES).items():
    _unit = "page" if _name in TLBS else "line"
    METRICS |= {
        f"{_name}.lookups": tally(f"Lookups in {_title}, one for each {_unit} accessed."),
        f"{_name}.hits": tally(f"Lookups that {_title} answered."),
        f"{_name}.misses": tally(f"Lookups that {_title} did not.", f"{_name}.miss"),
        f"{_name}.prefetches": tally(f"What its prefetcher brought into {_title}."),
    }
    EVENTS[f"{_name}.miss"] = f"A miss in {_title}. The cause is whatever last took that out."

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
