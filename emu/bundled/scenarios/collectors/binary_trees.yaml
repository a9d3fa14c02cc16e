description: The binary-trees benchmark. Compare collectors with `emu sweep binary_trees --vary heap.collector=...`

# At depth 10 the checks are the published 4095; 31744, 32512, 32704, 32752; 2047.
params: {depth: 6}
config:
  heap: {collector: mark_sweep, max: 2 ** depth * 1KiB}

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
  count:
    args: [node]
    steps:
      - if: {cond: not node.left, then: [{return: 1}]}
      - return: 1 + count(node.left) + count(node.right)
  build_and_count:
    args: [d]
    steps:
      - call: {procedure: build(d), as: tree}
      - call: {procedure: count(tree), as: n}
      - assert: n == 2 ** (d + 1) - 1
      - return: n

steps:
  - call: {procedure: build_and_count(depth + 1), as: check}
  - print: "stretch tree of depth {depth + 1}: {check}"
  - call: {procedure: build(depth), as: long_lived}
  - let: {d: 4}
  - while:
      cond: d <= depth
      do:
        - let: {trees: 2 ** (depth - d + 4), check: 0}
        - repeat:
            times: trees
            do:
              - let: {check: check + build_and_count(d)}
        - print: "{trees} trees of depth {d}: {check}"
        - let: {d: d + 2}
  - call: {procedure: count(long_lived), as: check}
  - print: "long-lived tree of depth {depth}: {check}"
  - assert: check == 2 ** (depth + 1) - 1

expect:
  end: completed
  metrics: {gc.lost_objects: 0}
