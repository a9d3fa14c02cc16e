description: One page more than the TLB reaches turns every hit of a loop into a miss

config: {mmu: {tlb: {entries: 64, ways: full, policy: lru}}}
params: {pages: 64, laps: 20}

layout: flat
steps:
  - touch: {span: pages * 4KiB, count: pages * laps}

cases:
  - {name: 64 pages, expect: {metrics: {tlb.misses: pages}}}
  # LRU always replaces the entry that the loop needs next.
  - {name: 65 pages, params: {pages: 65}, expect: {metrics: {tlb.misses: pages * laps}}}
  - name: random TLB
    params: {pages: 65}
    set: {mmu.tlb.policy: random}
    expect: {metrics: {tlb.misses: {max: pages * laps / 4}}}
  - name: 8 KiB pages
    params: {pages: 65}
    set: {mmu.page_size: 8KiB}
    expect: {metrics: {tlb.misses: (pages + 1) / 2}}
