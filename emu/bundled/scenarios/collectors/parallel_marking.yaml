description: Collector threads steal work from each other, so four cores shorten the pause

params: {depth: 10}
config:
  cpu: {cores: 4}
  heap:
    collector: {name: mark_sweep, initial: 64MiB}

classes:
  Node: {refs: [left, right]}

procedures:
  build:
    args: [d]
    steps:
      - new: {class: Node, as: node}
      - if:
          cond: d > 0
          then:
            - call: {procedure: build(d - 1), as: node.left}
            - call: {procedure: build(d - 1), as: node.right}
      - return: node

steps:
  - call: {procedure: build(depth), as: tree}
  - gc.collect

# A node costs 58 cycles: 10 to scan, 4 to sweep, and four accesses of 11.
cases:
  - name: 1 worker
    expect: {metrics: {gc.pause_max: {min: 58 * (2 ** (depth + 1) - 1)}}}
  - name: 2 workers
    set: {heap.collector.workers: 2}
    expect: {metrics: {gc.pause_max: {max: 58 * 2 ** (depth + 1) * 6 / 10}}}
  - name: 4 workers
    set: {heap.collector.workers: 4}
    expect: {metrics: {gc.pause_max: {max: 58 * 2 ** (depth + 1) * 4 / 10}}}
