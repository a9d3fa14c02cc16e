description: Write the marking of a mark-sweep garbage collector

config: {heap: {collector: my_collector}}
params: {length: 1, ring: 0, doubled: 0}

classes:
  Node: {refs: [left, right]}

steps:
  - new: {class: Node, as: first}                  # a list that stays in use
  - let: {last: first}
  - for:
      name: i
      from: 1
      to: length
      do:
        - new: {class: Node, as: node}
        - if: {cond: i % 2 or doubled, then: [let: {last.left: node}]}
        - if: {cond: i % 2 == 0 or doubled, then: [let: {last.right: node}]}
        - let: {last: node, node: null}
  - if: {cond: ring, then: [let: {last.left: first}]}
  - new: {class: Node, as: a}                      # two objects of garbage
  - new: {class: Node, as: b}
  - let: {a.left: b, b.left: a, b.right: first}
  - let: {a: null, b: null, last: null}
  - gc.collect

expect:
  metrics: {gc.freed_objects: 2}
  findings: []

cases:
  - {name: garbage cycle}
  - {name: list, params: {length: 5}}
  - {name: live cycle, params: {length: 5, ring: 1}}
  - {name: shared, params: {length: 40, doubled: 1}}
  - {name: long list, params: {length: 3000}}
