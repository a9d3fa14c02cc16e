description: After a fork, parent and child share every page, and a write copies just its own page

config: x86_64
params: {pages: 256, written: 16}

layout: mapped
steps:
  - mmap: {size: pages * 4KiB, as: data}
  - for: {name: i, to: pages, do: [{write: {at: data + i * 4KiB, value: 1}}]}
  - fork: {as: child}
  - if:
      cond: not child
      then:
        - for: {name: i, to: written, do: [{write: {at: data + i * 4KiB, value: 2}}]}
        - exit: 0
  - join: child
  - read: {at: data, as: first}
  - print: "the parent still reads {first}"
  # The parent is now the last owner. This write faults, but nothing is copied.
  - write: {at: data, value: 3}

expect:
  output: [the parent still reads 1]
  metrics:
    paging.cow_faults: written
    paging.faults: pages + written + 1
    # A shared frame counts once. The rest is the page tables of both processes.
    memory.peak_bytes: (pages + written) * 4KiB + 32KiB

cases:
  - {name: the child writes nothing, params: {written: 0}}
  - {name: it writes 16 pages}
  - {name: it writes all 256, params: {written: 256}}
