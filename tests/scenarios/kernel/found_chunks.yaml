description: A chunk that was found shows as its name, and can be opened by it
processes:
  app:
    threads:
      main:
        steps:
          - chunk.create: {name: BufB, size: 4KiB, as: b}
          - chunk.create: {name: BufA, size: 4KiB}
          - chunk.find: {pattern: "buf?", as: found}
          - print: "{found}"
          - chunk.open: {name: found, as: first}
          - chunk.open: {name: "{found}", as: second}
          - assert: first.base == b.base and second.base == b.base
          - chunk.open: {name: b, status: e}
          - assert: e == KErrNotFound
expect:
  output: [BufB]
