description: A thread's handle works only in that thread, and is closed when the thread ends
processes:
  app:
    globals: {c: 0, base: 0, lasting: 0}
    threads:
      main:
        steps:
          - spawn: a
          - join: a
          - print: "the process's handle has {lasting.size} bytes"
          - read: base
      a:
        steps:
          - chunk.create: {size: 1, owner: thread, as: c}
          - chunk.create: {size: 1, as: lasting}
          - let: {base: c.base}
          - spawn: b
          - join: b
      b:
        steps:
          - read: {at: base, size: 1, as: x}
          - print: "b reads {x}"
          - print: "{c.size}"
expect:
  output: [b reads 3, the process's handle has 4096 bytes]
  threads:
    app/b: {type: panic, category: KERN-EXEC, reason: 0}
    app/main: {type: panic, category: KERN-EXEC, reason: 3}
