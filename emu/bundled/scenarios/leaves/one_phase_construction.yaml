description: A constructor that leaves leaks the object and what it owns. Try it with `emu oom`

classes:
  CContact:
    cbase: true
    refs: [name, number]
    constructor:
      - alloc: {size: 40, as: this.name}
      - alloc: {size: 20, as: this.number}
    destructor:
      - free: this.name
      - free: this.number

processes:
  app:
    kind: gui    # the framework provides the cleanup stack and an outer trap
    threads:
      main:
        steps:
          - new: {class: CContact, as: contact}
          - delete: contact

expect:
  metrics: {heap.leaked_cells: 0}
  findings: []
