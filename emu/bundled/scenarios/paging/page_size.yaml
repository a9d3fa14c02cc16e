description: Larger pages save TLB misses on a dense array, and waste memory on scattered objects

config: {mmu: {page_size: page, tlb: {entries: 16, ways: full}}}
params: {page: 4KiB, array: 1MiB, objects: 32}

layout: flat
steps:
  - touch: {span: array, stride: 1KiB}
  - touch: {at: 16MiB, stride: 1MiB, count: objects, writes: 100%}

expect:
  metrics:
    tlb.misses: array / page + objects
    # Each one-byte object takes a whole page. The rest is page tables.
    memory.peak_bytes: {min: array + objects * page, max: array + objects * page + 64KiB}

cases:
  - {name: 4 KiB}
  - {name: 16 KiB, params: {page: 16KiB}}
  - {name: 64 KiB, params: {page: 64KiB}}
  - {name: 1 MiB, params: {page: 1MiB}}
