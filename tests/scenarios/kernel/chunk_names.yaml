description: Global chunks are named, opened and found as on Symbian
processes:
  app:
    threads:
      main:
        steps:
          - chunk.create: {name: Chunk0, size: 1, as: c}
          - chunk.create: {name: Chunk0, size: 1, status: same}
          - chunk.create: {name: CHUNK0, size: 1, status: folded}
          - chunk.create: {name: "a:b", size: 1, status: colon}
          - print: "{same} {folded} {colon}"
          - close: c
          - close: c
          - chunk.create: {name: "Chunk{c}", size: 1, max: 1MiB, as: c}
          - chunk.open: {name: Chunk0, as: a}
          - chunk.open: {name: chunk0, as: b}
          - close: c
          - chunk.adjust: {chunk: a, size: 0x3000}
          - print: "{a.base == b.base} {a.size:#x} {b.size:#x}"
          - chunk.create: {name: BufB, size: 0x1000}
          - chunk.create: {name: BufA, size: 0x2000}
          - chunk.create: {name: Buf10, size: 0x3000}
          - chunk.find: {pattern: "buf?", as: first}
          - chunk.find: {pattern: "buf?", skip: 1, as: second}
          - chunk.find: {pattern: "buf?", skip: 2, status: third}
          - chunk.find: {pattern: "*f*0", as: starred}
          - print: "{first.size:#x} {second.size:#x} {third} {starred.size:#x}"
          - chunk.find: {pattern: Buf, status: part}
          - chunk.find: {pattern: "Buf[AB]", status: brackets}
          - chunk.open: {name: Buf, status: opened}
          - print: "{part} {brackets} {opened}"
          - chunk.open: "Buf*"
expect:
  output: [-11 -11 -28, 1 0x3000 0x3000, 0x1000 0x2000 -1 0x3000, -1 -1 -1]
  threads:
    app/main: {type: panic, category: KERN-EXEC, reason: 2}
