description: The simplest collector notes each allocation, and frees what is left at exit

procedures:
  goodbye: {steps: [{print: "{heap.count} cells are left when this handler runs"}]}

steps:
  - atexit: goodbye    # registered before the collector's handler, so it runs after it
  - repeat: {times: 5, do: [{alloc: {size: 40, as: cell}}]}
  - free: cell

cases:
  - name: none
    expect:
      output: [4 cells are left when this handler runs]
      findings: [leak]
  - name: atexit
    set: {heap.collector: atexit}
    expect:
      output: [0 cells are left when this handler runs]
      metrics: {heap.frees: 5, gc.freed_objects: 4}
      findings: []
