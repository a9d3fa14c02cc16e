description: With no barrier, moving a reference into a scanned object hides it from the collector

params: {barrier: none}
config:
  heap:
    collector: {name: mark_sweep, mode: incremental, barrier: barrier}

classes:
  Node: {refs: [next]}

processes:
  app:
    threads:
      main:
        steps:
          - new: {class: Node, as: a}
          - new: {class: Node, as: b}
          - new: {class: Node, as: b.next}
          - gc.start                       # a and b are grey
          - gc.step: {scan: a}             # a is black: the collector will not look at it again
          - let: {a.next: b.next}          # black now refers to white ...
          - let: {b.next: null}            # ... and nothing grey does
          - gc.finish

expect:
  metrics: {gc.lost_objects: 0, gc.barrier_hits: 1}
  findings: []

cases:
  - name: no barrier
    expect:
      metrics: {gc.lost_objects: 1, gc.barrier_hits: 0}
      findings: [lost_object]
  - {name: dijkstra, params: {barrier: dijkstra}}    # shades what is stored
  - {name: steele, params: {barrier: steele}}        # turns a grey again
  - {name: yuasa, params: {barrier: yuasa}}          # shades what is overwritten
  - {name: baker, params: {barrier: baker}}          # shades what is loaded
