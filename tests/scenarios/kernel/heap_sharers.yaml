description: A shared heap is found whichever thread comes first, and outlives its creator
params: {owner_start: 0, sharer_start: 0}
procedures:
  use:
    steps:
      - alloc: {size: 20KiB, as: p}
      - write: {at: p + 20KiB - 4, value: 1}
      - let: {cells: heap.count}
      - sleep: 3ms
      - free: p
processes:
  app:
    globals: {cells: 0}
    threads:
      main: {steps: [{sleep: 20ms}, {print: "{cells} cells"}]}
      late: {heap: {share: sharer}, start: 4ms, steps: [{call: use}]}
      sharer: {heap: {share: owner}, start: sharer_start, steps: [{call: use}]}
      owner: {heap: {max: 64KiB}, start: owner_start, steps: [{call: use}]}
expect:
  output: [2 cells]
  events: [{event: heap.alloc, thread: app/late, heap: app/owner}]
cases:
  - {name: all have gone, expect: {output: [1 cells]}}
  - {name: the owner has gone, params: {sharer_start: 2ms}}
  - {name: the owner comes later, params: {owner_start: 2ms}}
