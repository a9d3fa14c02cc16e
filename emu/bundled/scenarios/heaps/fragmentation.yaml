description: Internal fragmentation wastes room inside cells, and external the room between them
config: {heap: {max: 16KiB}}
params: {size: 60, free_every_other: 0}
steps:
  # Allocate 100 pairs. Each cell links to the last of its own kind.
  - let: {kept: null, others: null}
  - repeat:
      times: 100
      do:
        - alloc: {size: size, as: p}
        - write: {at: p, value: kept}
        - alloc: {size: size, as: q}
        - write: {at: q, value: others}
        - let: {kept: p, others: q}
  - if: {cond: free_every_other, then: [{call: free_all(others)}]}
  - print: "{heap.available} bytes are free, at most {heap.biggest} together"
  - alloc: {size: 5000, as: big, status: error}
  - free: big
  - call: free_all(kept)
  - if: {cond: not free_every_other, then: [{call: free_all(others)}]}
procedures:
  free_all:
    args: [p]
    steps:
      - while:
          cond: p
          do:
            - read: {at: p, as: next}
            - free: p
            - let: {p: next}
expect: {findings: []}
cases:
  # 200 cells of 33 bytes are only 6,600, but the buddy system gives each 64.
  - name: internal
    set: {heap.allocator: buddy}
    params: {size: 33}
    expect:
      metrics: {heap.internal_fragmentation: 0.484}
      events: [{event: heap.fail, reason: exhausted, free: 3584}]
  # RHeap wastes 4 bytes a cell, and there is room for 5,000 more, but not in one piece.
  - name: external
    params: {free_every_other: 1}
    expect:
      metrics: {heap.internal_fragmentation: 0.0625}
      events: [{event: heap.fail, reason: fragmented, largest: 3524}]
