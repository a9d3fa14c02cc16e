description: What C++ new and delete do, step by step. Read it with `emu log latest --event 'o*,heap.*'`

config: {heap: {max: 8KiB}}

classes:
  Widget:
    size: 2000
    fields: [id]
    args: [id]
    constructor: [{let: {this.id: id}}, {print: "construct {id}"}]
    destructor: [{print: "destroy {this.id}"}]

procedures:
  release_reserve:
    steps:
      - print: the new-handler frees the reserve
      - free: reserve
      - new_handler: null

globals: {reserve: null}
steps:
  - alloc: {size: 7000, as: reserve}
  - new_handler: release_reserve
  - new: {class: Widget, args: [1], style: cpp, as: widget}
  - try:
      do: [{new: {class: Widget, args: [2], count: 10, style: cpp}}]
      as: thrown
  - if: {cond: thrown == bad_alloc, then: [{print: ten more throw bad_alloc}]}
  - delete: widget

expect:
  output:
    - the new-handler frees the reserve
    - construct 1
    - ten more throw bad_alloc
    - destroy 1
  metrics: {heap.leaked_cells: 0}
  events:
    - object.new
    - operator.new
    - heap.fail
    - operator.new_handler
    - heap.alloc
    - object.construct
    - object.delete
    - object.destruct
    - operator.delete
    - heap.free
