description: A heap of 100 bytes, as on paper. Each fit takes another free block for the same request

params: {fit: first}
config:
  heap: {allocator: {name: free_list, fit: fit}, min: 100, max: 100, align: 1}

steps:
  - alloc: {size: 20, as: a}
  - alloc: {size: 5, as: b}
  - alloc: {size: 15, as: c}
  - alloc: {size: 5, as: d}
  - free: a
  - free: c                                     # the free list is now 0:20, 25:15, 45:55
  - alloc: {size: 12, as: p}
  - print: "12 bytes go at {p - heap.base}"
  - heap.walk: {free_lists: true, print: true}
  - free: b
  - free: d
  - free: p

cases:
  - name: first
    expect: {output: [12 bytes go at 0, "free 12:8", "free 25:15", "free 45:55"]}
  - name: best
    params: {fit: best}
    expect: {output: [12 bytes go at 25, "free 0:20", "free 37:3", "free 45:55"]}
  - name: worst
    params: {fit: worst}
    expect: {output: [12 bytes go at 45, "free 0:20", "free 25:15", "free 57:43"]}
