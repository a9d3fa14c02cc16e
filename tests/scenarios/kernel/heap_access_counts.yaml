description: A created heap is switched to, given to a thread, and closed once too often
processes:
  app:
    globals: {cell: 0}
    threads:
      main:
        steps:
          - heap.create: {min: 8KiB, max: 64KiB, as: h}
          - heap.switch: {heap: h, as: first}
          - alloc: {size: 100, as: cell}
          - alloc: {size: 64KiB, status: e}
          - assert: cell == h.base + 4 and e == KErrNoMemory
          - heap.switch: first
          - print: "{heap.count} {h.access_count} {first.access_count}"
          - spawn: {thread: worker, heap: h}
          - join: worker
          - heap.open: h
          - heap.close: h
          - let: {before: ram.free}
          - heap.close: h
          - heap.open: {heap: h, status: e}
          - print: "{ram.free - before} bytes came back; {e}"
          - heap.close: h
      worker:
        steps: [{print: "{heap.count} {heap.access_count}"}, {free: cell}]
expect:
  output: [0 1 1, 1 2, 8192 bytes came back; -2]
  threads: {app/main: {type: panic, category: USER, reason: 57}}
