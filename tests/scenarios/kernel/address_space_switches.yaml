description: From P to null, P, Q and P, the moving model flushes twice and the others never
processes:
  p:
    threads:
      main:
        steps: [{sleep: 1ms}, {spawn: q}, {join: q}]
  q: {threads: {main: {}}}
expect:
  metrics: {cache.flushes: 0, tlb.flushes: 0}
cases:
  - {name: multiple}
  - {name: flexible, set: {kernel.memory_model: flexible}}
  - name: multiple without ASIDs
    set: {mmu.asids: 0}
    expect: {metrics: {tlb.flushes: 2}}
  - name: moving
    set: {kernel.memory_model: moving}
    expect: {metrics: {cache.flushes: 2, tlb.flushes: 2}}
