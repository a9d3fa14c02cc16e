description: Huge pages spare a dense array its faults and TLB misses, and bloat a sparse one

config: x86_64
params: {size: 16MiB, stride: 4KiB}

layout: mapped
steps:
  - mmap: {size: size, as: array}
  - touch: {at: array, span: size, stride: stride, count: 2 * size / stride, writes: 100%}

cases:
  - name: dense, small pages
    set: {paging.huge: never}
    expect: {metrics: {paging.faults: 4096, tlb.misses: 2 * 4096}}
  - name: dense, huge pages
    set: {paging.huge: always}
    expect: {metrics: {paging.faults: 8, paging.huge_faults: 8, tlb.misses: 8}}
  # One byte in every 2 MiB: 8 bytes in all.
  - name: sparse, small pages
    params: {stride: 2MiB}
    set: {paging.huge: never}
    expect: {metrics: {paging.faults: 8, memory.peak_bytes: {max: 80KiB}}}
  - name: sparse, huge pages
    params: {stride: 2MiB}
    set: {paging.huge: always}
    expect: {metrics: {paging.faults: 8, memory.peak_bytes: {min: 16MiB}}}
