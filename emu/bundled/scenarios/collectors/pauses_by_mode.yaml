description: One program under the five modes of mark and sweep. Compare gc.pause_max with cycles.total

# Each mode makes one collection. Slices shorten the pause but lengthen the run, and a concurrent
# collector does its work on the second core.
params: {live: 1000, garbage: 1800}
config:
  cpu: {cores: 2}
  heap:
    collector: {name: mark_sweep, initial: live * 32, slice: 40}

classes:
  Node: {refs: [next]}

steps:
  - let: {list: null}
  - repeat:
      times: live
      do:
        - new: {class: Node, as: node}
        - let: {node.next: list, list: node}
  - repeat:
      times: garbage
      do: [{new: Node}, {compute: 400}]

expect:
  findings: []
  metrics:
    gc.collections: {min: 1}
    gc.pause_max: {max: 15_000}
    gc.pauses: {min: 1}

cases:
  - name: stop_the_world
    # Each live object is at least scanned and swept, for 10 + 4 cycles and three accesses.
    expect: {metrics: {gc.pause_max: {min: live * (14 + 3 * 11)}}}
  - {name: incremental, set: {heap.collector.mode: incremental}}
  - {name: concurrent, set: {heap.collector.mode: concurrent}}
  - {name: mostly_concurrent, set: {heap.collector.mode: mostly_concurrent}}
  # Mostly concurrent, and incremental too if the collector falls behind.
  - {name: both, set: {heap.collector.mode: mostly_concurrent_incremental}}
