description: The moving model gives a process 16 chunks, its data and its heaps among them
params: {data: 4KiB, fit: 14}
config: arm926
processes:
  app:
    code: 4KiB
    data: data
    threads:
      main:
        steps:
          - repeat: {times: fit, do: [{chunk.create: {size: 1, as: c}}]}
          - chunk.create: {size: 1, status: e}
          - assert: e == KErrOverflow
          - spawn: {thread: worker, status: e}
          - assert: e == KErrOverflow
          - spawn: {thread: worker, heap: parent}
          - join: worker
          - close: c
          - chunk.create: 1
          - print: done
      worker: {}
expect: {output: [done]}
cases:
  - {name: with data}
  - {name: without, params: {data: 0, fit: 15}}
