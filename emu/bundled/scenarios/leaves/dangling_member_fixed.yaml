description: Setting a field to null after freeing it makes the destructor safe on every path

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
      - let: {label.text: null}
      - alloc: {size: length, as: label.text}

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
