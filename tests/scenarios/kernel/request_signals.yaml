description: Each completion is one signal, so waiting twice for one request blocks
processes:
  app:
    globals: {a: 0, b: 0}
    threads:
      main:
        steps:
          - request.create: {as: a}
          - request.create: {as: b}
          - request.wait: {request: a, as: code}
          - print: "a is {code} at {now / 1ms} ms, leaving {thread.signals}"
          - request.wait: {request: b, as: code}
          - print: "b is {code}, leaving {thread.signals}"
          - request.wait: b
          - print: never
      completer:
        steps:
          - sleep: 1ms
          - request.complete: {request: b, code: -5}
          - sleep: 1ms
          - request.complete: {request: a, code: 4}
expect:
  end: deadlock
  output: ["a is 4 at 2 ms, leaving 1", "b is -5, leaving 0"]
