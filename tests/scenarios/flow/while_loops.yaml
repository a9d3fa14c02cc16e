description: A loop's condition sees the number of the round, and what earlier rounds set
processes:
  app:
    threads:
      main:
        steps:
          - repeat: {while: i < 3, as: i, do: [print: "{i}"]}
          - repeat: {while: e == 0, do: [chunk.create: {name: once, size: 1, status: e}]}
          - print: "{e} {KRequestPending}"
      other:
        priority: more
expect:
  output: ["0", "1", "2", "-11 -2147483647"]
  threads:
    app/*: {exit: {type: kill, reason: 0}}
