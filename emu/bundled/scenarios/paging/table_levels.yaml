description: One level of page table makes walks short and the table huge; four do the opposite

config: {mmu: {address_bits: 48, tlb: {entries: 16, ways: full}}}

layout: flat
steps:
  - touch: {span: 32 * 4KiB, count: 320}

cases:
  - name: 1 level
    set: {mmu.levels: 1}
    expect: {metrics: {walk.reads: 320, memory.page_table_bytes: 8 * 2 ** 36}}
  # The first walk stops at the empty root.
  - name: 4 levels
    set: {mmu.levels: 4}
    expect: {metrics: {walk.reads: 1 + 319 * 4, memory.page_table_bytes: 4 * 4KiB}}
  # The second walk fills the cache, and each later one reads only the last level.
  - name: walk cache
    set: {mmu.levels: 4, mmu.walk_cache: 4}
    expect: {metrics: {walk.reads: 1 + 4 + 318, memory.page_table_bytes: 4 * 4KiB}}
