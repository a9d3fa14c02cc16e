description: The same program misses the TLB far less when its allocator keeps small cells together
config: {mmu: {tlb: {entries: 8, ways: full, policy: lru}}}
params: {nodes: 40, rounds: 10}
steps:
  # A list of small nodes, each of which owns a large buffer.
  - let: {head: null}
  - repeat:
      times: nodes
      do:
        - alloc: {size: 2000, as: buffer}
        - alloc: {size: 16, as: node}
        - write: {at: node, value: head}
        - write: {at: node + 4, value: buffer}
        - let: {head: node}
  # Walk the nodes, and never the buffers.
  - repeat:
      times: rounds
      do:
        - let: {node: head}
        - while: {cond: node, do: [{read: {at: node, as: node}}]}
  - while:
      cond: head
      do:
        - read: {at: head + 4, as: buffer}
        - read: {at: head, as: node}
        - free: buffer
        - free: head
        - let: {head: node}
expect: {findings: []}
cases:
  # Nodes lie between buffers, two to a page, so each round misses on every page.
  - name: rheap
    expect: {metrics: {tlb.misses: {min: rounds * (nodes / 2 - 1)}}}
  # The nodes share one page. What misses are left come from making and freeing the buffers.
  - name: segregated
    set: {heap.allocator: segregated}
    expect: {metrics: {tlb.misses: {max: 2 * nodes}}}
