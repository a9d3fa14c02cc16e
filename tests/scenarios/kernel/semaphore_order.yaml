description: A semaphore wakes by priority and then arrival, passes over the suspended, and times out
semaphores: {s: 0}
procedures:
  take: {args: [n], steps: [{wait: s}, {print: "{n}"}]}
processes:
  app:
    globals: {own: 0}
    threads:
      main:
        priority: 5
        steps:
          - sleep: 4ms
          - suspend: d
          - repeat: {times: 4, do: [{signal: s}]}
          - print: resuming
          - resume: d
          - let: {before: now}
          - wait: {semaphore: s, timeout: 2ms, status: e}
          - print: "{e} after {(now - before) / 1ms} ms"
          - semaphore.create: {count: 1, name: Mine, as: own}
          - semaphore.open: {name: mine, as: second}
          - signal: {semaphore: second, count: 2}
          - print: "count {own.count}"
          - spawn: drainer
          - close: second
          - close: own
      a: {priority: 11, steps: [{call: {procedure: take, args: [1]}}]}
      b: {priority: 13, start: 1ms, steps: [{call: {procedure: take, args: [2]}}]}
      c: {priority: 13, start: 2ms, steps: [{call: {procedure: take, args: [3]}}]}
      d: {priority: 14, start: 3ms, steps: [{call: {procedure: take, args: [4]}}]}
      drainer:
        steps:
          - repeat: {times: 4, do: [{wait: {semaphore: own, status: e}}]}
          - print: "deleted: {e}"
expect:
  output: ["2", "3", "1", resuming, "4", -33 after 2 ms, count 3, "deleted: -2"]
