description: Two objects that refer to each other keep their counts at 1 for ever

classes:
  Node: {refs: [other]}

steps:
  - new: {class: Node, as: a}
  - new: {class: Node, as: b}
  - let: {a.other: b, b.other: a}
  - let: {a: null, b: null}
  - gc.collect

expect:
  metrics: {gc.freed_objects: 2}
  findings: []

cases:
  - name: refcount
    set: {heap.collector: refcount}
    expect:
      metrics: {gc.freed_objects: 0, heap.leaked_cells: 2}
      findings: [leak, leak]
  - name: trial deletion
    set: {heap.collector: {name: refcount, cycles: true}}
  - name: mark_sweep
    set: {heap.collector: mark_sweep}
