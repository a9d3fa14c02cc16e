description: Write an allocator that reuses, splits and merges free cells

config: {heap: {allocator: my_allocator, max: 64KiB}}
params: {test: 0}

procedures:
  reuse:
    steps:
      - repeat: {times: 20, do: [alloc: {size: 10KiB, as: p}, free: p]}
  split:
    steps:
      - alloc: {size: 60KiB, as: p}
      - free: p
      - churn: {count: 50, size: 1KiB, lifetime: 50}
  merge:
    args: [upwards]
    steps:
      - alloc: {size: 20KiB, as: a}
      - alloc: {size: 20KiB, as: b}
      - alloc: {size: 20KiB, as: c}
      - if: {cond: upwards, then: [free: a, free: b, free: c], else: [free: c, free: b, free: a]}
      - alloc: {size: 60KiB, as: p}
      - free: p

steps:
  - if: {cond: test == 1, then: [call: reuse()]}
  - if: {cond: test == 2, then: [call: split()]}
  - if: {cond: test == 3, then: [call: merge(true)]}
  - if: {cond: test == 4, then: [call: merge(false)]}
  - if:
      cond: test == 5
      then: [churn: {count: 1500, size: {uniform: [8, 400]}, lifetime: {exponential: 100}}]

expect:
  metrics: {heap.failures: 0}

cases:
  - {name: reuses, params: {test: 1}}
  - {name: splits, params: {test: 2}}
  - {name: merges below, params: {test: 3}}
  - {name: merges above, params: {test: 4}}
  - {name: churn, params: {test: 5}, expect: {metrics: {heap.utilisation: {min: 0.7}}}}
