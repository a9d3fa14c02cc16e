description: emu finds a use after free, a double free and a leak. RHeap notices one, and TLSF none
steps:
  - alloc: {size: 20, as: a}
  - alloc: {size: 40, as: b}
  - free: a
  - read: a + 8
  - free: a
expect: {findings: [use_after_free, double_free, leak]}
cases:
  - name: rheap
    expect: {threads: {app/main: {category: USER, reason: 44}}}
  - name: tlsf
    set: {heap.allocator: tlsf}
    expect: {threads: {app/main: {type: kill, reason: 0}}}
