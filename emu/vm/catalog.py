"""The metrics and events of virtual memory."""

from emu.base.catalog import Metric

_TLBS = {"tlb": "the first-level TLB", "itlb": "the fetch TLB", "l2_tlb": "the second-level TLB"}

METRICS = {
    "accesses": Metric("count", "Reads, writes and fetches, each once however wide.", "access"),
    "cycles.memory": Metric("cycles", "`memory.access_cycles` for each page accessed."),
    "cycles.tlb": Metric("cycles", "`hit_cycles` for each lookup in each TLB."),
    "cycles.walk": Metric("cycles", "`mmu.walk_cycles` for each table entry read."),
    "cycles.fault": Metric("cycles", "The fault handler, and filling pages on first touch."),
    "cycles.io_wait": Metric("cycles", "With nothing to run while swap is busy."),
    "walk.reads": Metric("count", "Table entries read. A walk stops at the first invalid one."),
    "walk.cache_hits": Metric("count", "Walks that the walk cache started below the root."),
    "tlb.shootdowns": Metric(
        "count", "Interrupts that drop another core's entries.", "tlb.shootdown"
    ),
    "paging.faults": Metric("count", "Page faults, first touches included.", "page.fault"),
    "paging.evictions": Metric("count", "Pages that lost their frame to another.", "page.evict"),
    "paging.writebacks": Metric("count", "Dirty pages written to swap.", "page.writeback"),
    "paging.page_ins": Metric("count", "Pages read: code, and pages once evicted.", "page.in"),
    "paging.soft_faults": Metric(
        "count", "Accesses to pages that the policy hid. They need no I/O.", "page.soft_fault"
    ),
    "paging.swap_bytes": Metric("bytes", "The most held at once in written pages with no frame."),
    "memory.peak_bytes": Metric("bytes", "The most held in frames and page tables at once."),
    "memory.page_table_bytes": Metric("bytes", "The most held in page tables at once."),
}

EVENTS = {
    "access": "An access ended; its `parts` add up to `cycles`. The cause is its fault or miss.",
    "tlb.shootdown": "Core `target` was interrupted to drop TLB entries.",
    "page.fault": "A page had no frame. The cause is its eviction, if it had one before.",
    "page.hide": "The policy unmapped a page that stays resident, to learn of its next access.",
    "page.soft_fault": "A hidden page was accessed, and mapped again.",
    "page.evict": "A page lost its frame, for `reason`. The cause is the fault that needed it.",
    "page.writeback": "A dirty page joined the swap queue, and will be written at `done`.",
    "page.in": "A read joined the swap queue, and will end at `done`.",
    "page.unmap": "Page-table entries were removed, and dropped from every TLB.",
    "page.protect": "Page-table entries got new rights, and were dropped from every TLB.",
}

for _name, _title in _TLBS.items():
    METRICS |= {
        f"{_name}.lookups": Metric("count", f"Lookups in {_title}, one for each page accessed."),
        f"{_name}.hits": Metric("count", f"Lookups that {_title} answered."),
        f"{_name}.misses": Metric("count", f"Lookups that {_title} did not.", f"{_name}.miss"),
        f"{_name}.flushes": Metric("count", f"Times {_title} was emptied.", f"{_name}.flush"),
    }
    EVENTS |= {
        f"{_name}.miss": f"A miss in {_title}. The cause is whatever last took the entry out.",
        f"{_name}.flush": f"All but the global entries of {_title} were dropped, for `reason`.",
    }
