description: Only a realloc that needs a longer cell is an attempt
config: {heap: {debug: true}}
procedures:
  resize:
    args: [cell, size]
    steps:
      - realloc: {cell: cell, size: size, as: p, status: error}
      - if: {cond: error, then: [{print: "{error}"}], else: [{print: "{p - heap.base}"}]}
processes:
  app:
    threads:
      main:
        steps:
          - alloc: {size: 100, as: a}
          - heap.fail: 1
          - call: {procedure: resize, args: {cell: a, size: 50}}
          - call: {procedure: resize, args: {cell: a, size: 52}}
          - call: {procedure: resize, args: {cell: a, size: 60}}
          - call: {procedure: resize, args: {cell: a, size: 60}}
          - assert: heap.simulated_failures == 1
expect:
  output: ["12", "12", "-4", "12"]
  events: [{event: heap.fail, reason: simulated, request: 60}]
