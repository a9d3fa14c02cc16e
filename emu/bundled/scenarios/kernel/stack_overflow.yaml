description: Deep recursion runs into the guard below the stack, and only that thread dies

params: {depth: 1000}

procedures:
  # A frame is 16 bytes and a word for `n`, so 409 fit in 8 KiB.
  descend:
    args: [n]
    steps:
      - let: {deepest: n}
      - if: {cond: n < depth, then: [{call: descend(n + 1)}]}

processes:
  app:
    globals: {deepest: 0}
    threads:
      main:
        steps:
          - spawn: small
          - join: small
          - print: "8 KiB holds {deepest} calls"
          - spawn: large
          - join: large
          - print: "32 KiB holds all {deepest}"
      small:
        stack: 8KiB
        steps: [{call: descend(1)}]
      large:
        stack: 32KiB
        steps: [{call: descend(1)}]

expect:
  output: [8 KiB holds 409 calls, "32 KiB holds all {depth}"]
  threads:
    app/small: {type: panic, category: KERN-EXEC, reason: 3}
    app/large: {type: kill, reason: 0}
