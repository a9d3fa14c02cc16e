description: Normal, double-ended and disconnected chunks round, fail and keep bytes as RChunk does
params: {exact: 0}
config: {memory: {ram: 8MiB}}
procedures:
  holds:
    args: [at, byte]
    steps:
      - read: {at: at, size: 1, as: first}
      - read: {at: at + 0xFFF, size: 1, as: last}
      - assert: first == byte and last == byte
processes:
  rounding:
    threads:
      main:
        steps:
          - chunk.create: {size: 1, max: 1, as: c}
          - assert: c.size == 0x1000 and c.max == 0x100000 - exact * 0xFF000
          - chunk.create: {size: 0, max: 0, as: none, status: e}
          - assert: e == KErrArgument and none == null
          - chunk.create: {size: 1, max: 0x8000, as: c}
          - chunk.adjust: {chunk: c, size: 0x5FF4}
          - assert: c.size == 0x6000
          - chunk.adjust: {chunk: c, size: 0x5FEE}
          - assert: c.size == 0x6000 and c.bottom == 0 and c.top == 0x6000
          - chunk.adjust: {chunk: c, size: c.max + 0x1000, status: e}
          - assert: e == KErrArgument
          - chunk.create: {size: 0x1000, max: 0x2000, as: c}
          - chunk.adjust: {chunk: c, size: 0x80000, status: e}
          - assert: e == exact * KErrArgument
  fresh_bytes:
    threads:
      main:
        steps:
          - chunk.create: {size: 0x1000, as: c}
          - call: {procedure: holds, args: [c.base, 3]}
          - write: {at: c.base, size: 0x1000, fill: 5}
          - chunk.adjust: {chunk: c, size: 0}
          - chunk.adjust: {chunk: c, size: 0x1000}
          - call: {procedure: holds, args: [c.base, 3]}
          - chunk.create: {size: 0x1000, fill: 0x77, as: c}
          - call: {procedure: holds, args: [c.base, 0x77]}
  wrong_kind:
    threads:
      main:
        steps:
          - chunk.create: {max: 1MiB, as: normal}
          - chunk.create: {max: 1MiB, kind: double_ended, as: double}
          - chunk.create: {max: 1MiB, kind: disconnected, as: holey}
          - chunk.commit: {chunk: normal, offset: 0, size: 0x1000, status: a}
          - chunk.adjust: {chunk: double, size: 0x1000, status: b}
          - chunk.adjust: {chunk: holey, bottom: 0, top: 0x1000, status: c}
          - assert: a == KErrGeneral and b == KErrGeneral and c == KErrGeneral
  no_ram:
    start: 10ms
    threads:
      main:
        steps:
          - chunk.create: {kind: double_ended, bottom: 0x1000, top: 0x3000, max: 16MiB, as: c}
          - let: {before: ram.free}
          - chunk.adjust: {chunk: c, bottom: 0, top: 16MiB, status: e}
          - assert: e == KErrNoMemory and ram.free == before
          - assert: c.bottom == 0x1000 and c.top == 0x3000 and c.size == 0x2000
          - chunk.adjust: {chunk: c, bottom: 0x10000, top: 16MiB, status: e}
          - assert: e == KErrNoMemory and ram.free == before + 0x2000
          - assert: c.size == 0 and c.bottom == 0x10000 and c.top == 0x10000
  double_ended:
    threads:
      main:
        steps:
          - chunk.create: {kind: double_ended, bottom: 0x1000, top: 0x3000, max: 1MiB, as: c}
          - write: {at: c.base + 0x1000, size: 0x2000, fill: 0xAA}
          - chunk.adjust: {chunk: c, bottom: 0x2800, top: 0x3001}
          - assert: c.bottom == 0x2000 and c.top == 0x4000
          - call: {procedure: holds, args: [c.base + 0x2000, 0xAA]}
          - call: {procedure: holds, args: [c.base + 0x3000, 3]}
          - chunk.adjust: {chunk: c, bottom: 0x1800, top: 0x1800}
          - assert: c.bottom == 0x1000 and c.top == 0x2000
          - call: {procedure: holds, args: [c.base + 0x1000, 3]}
  disconnected:
    threads:
      main:
        steps:
          - chunk.create: {kind: disconnected, max: 8MiB, as: c}
          - chunk.commit: {chunk: c, offset: 0, size: 0x1000}
          - chunk.commit: {chunk: c, offset: 0, size: 0x1000, status: e}
          - assert: e == KErrAlreadyExists
          - chunk.commit: {chunk: c, offset: 0x3000, size: 0x1000}
          - chunk.commit: {chunk: c, offset: 0x2000, size: 0x3000, status: e}
          - assert: e == KErrAlreadyExists and c.size == 0x2000
          - chunk.allocate: {chunk: c, size: 0x5000, as: large}
          - chunk.allocate: {chunk: c, size: 0x1000, as: small}
          - assert: large == 0x4000 and small == 0x1000
          - chunk.decommit: {chunk: c, offset: 0, size: 0x4000}
          - chunk.decommit: {chunk: c, offset: 0, size: 0x4000}
          - chunk.allocate: {chunk: c, size: 0x4000, as: offset}
          - assert: offset == 0 and c.size == 0x9000
          - chunk.allocate: {chunk: c, size: 8MiB, status: no_hole}
          - chunk.allocate: {chunk: c, size: 8MiB + 1, status: too_big}
          - chunk.allocate: {chunk: c, size: 0, status: nothing}
          - assert: no_hole == KErrNoMemory and too_big == KErrArgument
          - assert: nothing == (not exact) * KErrArgument
  partial_pages:
    threads:
      main:
        steps:
          - chunk.create: {kind: disconnected, max: 1MiB, as: c}
          - chunk.commit: {chunk: c, offset: 0xFFF, size: 2}
          - assert: c.size == 0x2000
          - read: c.base + 0x1000
          - chunk.decommit: {chunk: c, offset: 0x1FFF, size: 1}
          - print: "{c.size:#x} left"
          - read: c.base + 0x1000
  reservation:
    threads:
      main:
        steps:
          - chunk.create: {size: 4KiB, reserve: 8KiB, max: 4MiB, as: c}
          - chunk.create: {size: 4KiB, max: 2MiB, as: neighbour}
          - assert: c.reserved == 8KiB and neighbour.reserved == 2MiB
          - let: {base: c.base}
          - write: {at: base, value: 42}
          - chunk.adjust: {chunk: c, size: 3MiB}
          - read: {at: base, as: kept}
          - write: base + 3MiB - 4
          - assert: c.reserved == 3MiB and c.base == base and kept == 42
          - chunk.adjust: {chunk: c, size: 4MiB + 1, status: e}
          - assert: e == KErrArgument
expect:
  output: [0x1000 left]
  threads:
    partial_pages/main: {type: panic, category: KERN-EXEC, reason: 3}
  events: [{event: chunk.reserve, thread: kernel/server, size: 3MiB}]
cases:
  - {name: multiple}
  - {name: moving, set: {kernel.memory_model: moving}}
  - {name: flexible, set: {kernel.memory_model: flexible}, params: {exact: 1}}
