description: Boehm, Ellis and Kovac's GCBench, whose top-down trees put young objects in old ones

# The original is depth 16, with 15,333,862 nodes. Depth 8 has 27,046.
params: {depth: 6}
config:
  heap:
    collector: {name: generational, promotion_age: 1}    # so that a tree grows old as it is built
    max: 2 ** depth * 1KiB

classes:
  Node: {refs: [left, right], fields: [i, j]}
  Double: {size: 8}

procedures:
  populate:    # top down
    args: [d, node]
    steps:
      - if: {cond: d == 0, then: [{return: 0}]}
      - new: {class: Node, as: node.left}
      - new: {class: Node, as: node.right}
      - return: 2 + populate(d - 1, node.left) + populate(d - 1, node.right)
  make_tree:    # bottom up
    args: [d]
    steps:
      - let: {left: null, right: null}
      - if:
          cond: d > 0
          then:
            - call: {procedure: make_tree(d - 1), as: left}
            - call: {procedure: make_tree(d - 1), as: right}
      - new: {class: Node, as: node}
      - let: {node.left: left, node.right: right, nodes: nodes + 1}
      - return: node
  top_down:
    args: [d]
    steps:
      - new: {class: Node, as: tree}
      - call: {procedure: populate, args: [d, tree], as: below}
      - let: {nodes: nodes + 1 + below}
      - return: tree

globals: {nodes: 0}
steps:
  - call: make_tree(depth + 2)
  - call: {procedure: top_down(depth), as: long_lived}
  - new: {class: Double, count: 500000 >> 16 - depth, as: array}
  - touch: {at: array, span: 2000000 >> 16 - depth, stride: 8, writes: 1}
  - let: {d: 4}
  - while:
      cond: d <= depth
      do:
        - let: {trees: 2 * (2 ** (depth + 3) - 1) / (2 ** (d + 1) - 1)}
        - repeat: {times: trees, do: [{call: top_down(d)}]}
        - repeat: {times: trees, do: [{call: make_tree(d)}]}
        - print: "{trees} trees of depth {d}, each way"
        - let: {d: d + 2}
  - assert: long_lived.left.right != null
  - print: "{nodes} nodes in all"
  - assert: depth != 8 or nodes == 27046
  - assert: depth != 16 or nodes == 15333862

expect:
  end: completed
  metrics: {gc.lost_objects: 0}
