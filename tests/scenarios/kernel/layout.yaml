description: A thread's chunk holds a guard, its stack and its heap, and addresses run out
processes:
  app:
    threads:
      main:
        steps:
          - read: {at: stack.base, as: unused}
          - print: "{stack.base:#x} {stack.size:#x} {unused:#x} {heap.base - 116:#x}"
          - spawn: second
          - join: second
          # Above the main chunk, 1,018 MiB are left: room for 3 chunks of 256 MiB and a stack.
          - spawn: {thread: large, suspended: true, status: e}
          - resume: large.2
          - resume: {thread: large.3, status: fourth}
          - print: "{e} {fourth}"
          - read: 0x00401FFF
      second: {steps: [{print: "{stack.base:#x}"}]}
      large: {count: 5, heap: {max: 256MiB}}
expect:
  output: [0x402000 0x2000 0x29292929 0x404000, "0x602000", -4 -1]
  threads: {app/main: {type: panic, category: KERN-EXEC, reason: 3}}
