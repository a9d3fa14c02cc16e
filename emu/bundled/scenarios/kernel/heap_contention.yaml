description: Threads on four cores queue for a shared heap's lock, and do not with a heap each

params: {whose: parent, rounds: 50}
config: {cpu: {cores: 4}}

processes:
  app:
    threads:
      main:
        steps:
          - spawn: {thread: worker, heap: whose}
          - join: worker
      worker:
        count: 4
        steps:
          - repeat:
              times: rounds
              do:
                - alloc: {size: 256, zero: true, as: cell}
                - free: cell

expect:
  metrics: {heap.allocs: 4 * rounds}

cases:
  - name: one heap
    expect:
      metrics: {heap.contentions: {min: rounds}}
  - name: a heap each
    params: {whose: own}
    expect:
      metrics: {heap.contentions: 0}
