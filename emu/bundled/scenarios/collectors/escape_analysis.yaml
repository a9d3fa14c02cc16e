description: Objects that cannot outlive their frame go on the stack, and the collector never sees them

config:
  heap: {collector: mark_sweep, max: 16KiB}

classes:
  Point: {fields: [x, y]}

procedures:
  length_squared:
    args: [p]
    steps: [{return: p.x * p.x + p.y * p.y}]
  make_point:
    steps:
      - new: {class: Point, as: p}    # returned, so it must be in the heap
      - return: p

globals: {origin: null}
steps:
  - new: {class: Point, as: origin}    # in a global, so it must be too
  - call: make_point
  - let: {sum: 0}
  - for:
      name: i
      to: 1000
      do:
        - new: {class: Point, as: p}    # only read by the procedure that it is passed to
        - let: {p.x: i, p.y: 1}
        - let: {sum: sum + length_squared(p)}
  - print: "sum {sum}"

expect:
  output: [sum 332834500]

cases:
  - name: "off"
    expect: {metrics: {heap.allocs: 1002, gc.collections: {min: 1}}}
  - name: "on"
    set: {heap.escape_analysis: true}
    expect: {metrics: {heap.allocs: 2, gc.stack_objects: 1000, gc.collections: 0}}
