description: Mapping memory costs almost nothing, and each page is paid for when it is first touched

config: x86_64
params: {size: 1GiB, touched: 100}

layout: mapped
steps:
  - mmap: {size: size, as: array}
  - touch: {at: array, count: touched, stride: 4KiB, writes: 100%}

expect:
  metrics:
    paging.faults: touched
    # The rest is page tables.
    memory.peak_bytes: {min: touched * 4KiB, max: touched * 4KiB + 24KiB}

cases:
  - {name: 1 GiB untouched, params: {touched: 0}}
  - {name: 100 pages of 1 GiB}
  - {name: 100 pages of 1 TiB, params: {size: 1TiB}}
  - {name: 1000 pages of 1 GiB, params: {touched: 1000}}
