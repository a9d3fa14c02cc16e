description: Asynchronous messages need a slot, and a synchronous one never does
processes:
  server:
    priority: high
    threads:
      main:
        steps:
          - server.create: {name: slow, as: s}
          - sleep: 5ms
          - repeat:
              times: 2
              do:
                - receive: {server: s, as: m}
                - complete: {message: m, code: m.function * 10 + m.arg3}
  client:
    threads:
      main:
        steps:
          - connect: {server: slow, slots: 1, as: s}
          - send: {session: s, function: 1, async: true, as: first}
          - send: {session: s, function: 2, async: true, as: second}
          - print: "{first.pending} {second.status}"
          - send: {session: s, function: 3, args: [0, 0, 0, 4], as: third}
          - print: "{first.status} {third} at {now / 1ms} ms"
expect:
  output: [1 -16, 10 34 at 5 ms]
