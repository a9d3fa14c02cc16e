description: Only a flexible kernel enforces a read-only chunk, and only one that was created so
params: {read_only: false, restricted: false}
semaphores: {made: 0}
processes:
  p:
    threads:
      main:
        steps:
          - chunk.create:
              {name: c, size: 4KiB, max: 1MiB, read_only: read_only, restricted: restricted, as: c}
          - write: {at: c.base, value: 7}
          - signal: made
          - join: q
          - chunk.adjust: {chunk: c, size: 12KiB}
          - read: {at: c.base, as: x}
          - write: {at: c.base, value: 9}
          - print: "p reads {x}"
  q:
    threads:
      main:
        steps:
          - wait: made
          - chunk.open: {name: c, read_only: true, as: c}
          - chunk.adjust: {chunk: c, size: 8KiB, status: resized}
          - chunk.protect: {chunk: c, access: read_write, status: raised}
          - read: {at: c.base, as: x}
          - print: "{resized} {raised}, q reads {x}"
          - write: {at: c.base, value: 8}
expect:
  output: ["0 0, q reads 7", p reads 8]
cases:
  - {name: ordinary}
  - {name: not enforced, params: {read_only: true}}
  - name: restricted
    params: {restricted: true}
    expect: {output: ["-21 0, q reads 7", p reads 8]}
  - name: flexible
    params: {read_only: true}
    set: {kernel.memory_model: flexible}
    expect:
      output: ["-21 -21, q reads 7", p reads 7]
      threads: {q/main: {type: panic, category: KERN-EXEC, reason: 3}}
