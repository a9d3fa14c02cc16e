description: A little of everything, kept to show that later releases open this run
config:
  paging: {policy: clock, frames: 3}
  heap: {collector: copying, track_accesses: false}
classes: {Node: {refs: [next]}}
processes:
  app:
    data: 16KiB
    threads:
      main:
        steps:
          - touch: {at: data.base, span: 16KiB, count: 8, writes: 1}
          - new: {class: Node, as: kept}
          - new: Node
          - gc.collect
          - alloc: 24
          - print: "{heap.count} live"
expect: {findings: [leak]}
