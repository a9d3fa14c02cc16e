description: Two collector threads both copy an object, unless forwarding it is atomic

params: {atomic: true}
config:
  cpu: {cores: 2}
  heap:
    collector: {name: copying, workers: 2, atomic_forwarding: atomic}

classes:
  Holder: {refs: [shared]}
  Counter: {fields: [n]}

steps:
  - new: {class: Holder, as: a}
  - new: {class: Holder, as: b}
  - new: {class: Counter, as: a.shared}
  - let: {b.shared: a.shared}
  - gc.collect
  - let: {a.shared.n: 7}
  - print: "a sees {a.shared.n}, and b sees {b.shared.n}"

cases:
  - name: atomic
    expect:
      output: ["a sees 7, and b sees 7"]
      findings: []
  - name: racing
    params: {atomic: false}
    expect:
      output: ["a sees 7, and b sees 0"]
      findings: [lost_object]
