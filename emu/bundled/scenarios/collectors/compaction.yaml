description: Half the heap is free, but only in small holes until a collector slides the rest together

config:
  heap: {max: 64KiB}

classes:
  Small: {size: 500, refs: [next]}
  Large: {size: 20KiB}

steps:
  - let: {kept: null}
  - repeat:
      times: 60
      do:
        - new: Small    # garbage, between each two that are kept
        - new: {class: Small, as: node}
        - let: {node.next: kept, kept: node}
  - gc.collect
  - new: {class: Large, status: error}
  - print: "a large object: {error}"

cases:
  - name: mark_sweep
    set: {heap.collector: mark_sweep}
    expect: {output: ["a large object: -4"]}
  - name: mark_compact
    set: {heap.collector: mark_compact}
    expect: {output: ["a large object: 0"]}
