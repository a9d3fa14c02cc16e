description: A dead server's sessions stay dead, and a server can panic its client
processes:
  first:
    priority: high
    threads:
      main: {steps: [{server.create: echo}, receive]}
  second:
    priority: high
    threads:
      main:
        steps:
          - server.create: echo
          - server.create: {name: ECHO, status: e}
          - assert: e == KErrAlreadyExists
          - receive: {server: echo, as: m}
          - complete: {message: m, code: 8}
          - receive: {as: m}
          - message.panic: {message: m, category: Srv, reason: 1}
          - complete: m
  client:
    threads:
      main:
        steps:
          - connect: {server: echo, as: old}
          - send: {session: old, status: outstanding}
          - connect: {server: echo, status: absent}
          - spawn: second
          - send: {session: old, status: later}
          - connect: {server: echo, as: new}
          - send: {session: new, as: reply}
          - spawn: helper
          - join: helper
          - print: "{outstanding} {absent} {later} {reply}"
      helper: {steps: [{connect: {server: echo, as: s}}, {send: s}, {print: never}]}
expect:
  output: [-15 -1 -15 8]
  threads:
    client/helper: {type: panic, category: Srv, reason: 1}
    second/main: {type: panic, category: USER, reason: 70}
