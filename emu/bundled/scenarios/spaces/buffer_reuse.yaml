description: A buffer that is freed and made again faults on every page each time; a kept one, once

config: x86_64
params: {pages: 64, rounds: 20, keep: 0}

layout: mapped
steps:
  - for:
      name: round
      to: rounds
      do:
        - if: {cond: round == 0 or not keep, then: [{mmap: {size: pages * 4KiB, as: buffer}}]}
        - touch: {at: buffer, count: pages, stride: 4KiB, writes: 100%}
        - if: {cond: not keep, then: [{munmap: {at: buffer, size: pages * 4KiB}}]}

cases:
  - {name: made each round, expect: {metrics: {paging.faults: rounds * pages}}}
  - {name: kept, params: {keep: 1}, expect: {metrics: {paging.faults: pages}}}
