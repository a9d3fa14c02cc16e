description: Allocate, push, and only then do what can leave. `emu oom` finds no leak

classes:
  CContact:
    cbase: true
    refs: [name, number]
    destructor:    # it may see a half-built object, whose unset fields are null
      - free: this.name
      - free: this.number

procedures:
  NewL:
    steps:
      - new: {class: CContact, as: self}
      - cleanup.push: self
      - alloc: {size: 40, as: self.name}
      - alloc: {size: 20, as: self.number}
      - cleanup.pop: 1
      - return: self

processes:
  app:
    kind: gui
    threads:
      main:
        steps:
          - call: {procedure: NewL, as: contact}
          - delete: contact

expect:
  metrics: {heap.leaked_cells: 0}
  findings: []
