description: Inheritance follows a chain of mutexes, and ends with each release
mutexes: [m1, m2]
processes:
  app:
    threads:
      low:
        priority: 10
        steps:
          - lock: m1
          - compute: 3ms
          - print: "L holds M1 at {thread.priority}"
          - unlock: m1
          - print: "L after at {thread.priority}"
      middle:
        priority: 12
        start: 1ms
        steps:
          - lock: m2
          - lock: m1
          - unlock: m1
          - print: "M holds M2 at {thread.priority}"
          - unlock: m2
          - print: "M after at {thread.priority}"
      high: {priority: 14, start: 2ms, steps: [{lock: m2}, {print: H has M2}]}
expect:
  output: [L holds M1 at 14, M holds M2 at 14, H has M2, M after at 12, L after at 10]
