description: A field still points at a freed cell when a leave runs the destructor. Try `emu oom`

classes:
  CLabel:
    cbase: true
    refs: [text]
    destructor:
      - free: this.text

procedures:
  SetTextL:
    args: [label, length]
    steps:
      - free: label.text
      - alloc: {size: length, as: label.text}    # if this leaves, the field dangles

processes:
  app:
    kind: gui
    threads:
      main:
        steps:
          - new: {class: CLabel, as: label}
          - cleanup.push: label
          - call: SetTextL(label, 20)
          - call: SetTextL(label, 80)
          - cleanup.destroy: 1

expect:
  findings: []
