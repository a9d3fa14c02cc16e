description: A cancelled logon completes with 0, and a rendezvous is not remembered
processes:
  app:
    threads:
      main:
        steps:
          - spawn: b
          - logon: {thread: b, as: r}
          - request.cancel: r
          - request.cancel: {request: r, status: again}
          - print: "{r.status} {thread.signals} {again}"
          - request.wait: r
          - logon: {thread: b, rendezvous: true, as: too_late}
          - request.wait: {request: too_late, as: reason}
          - logon: {thread: b, rendezvous: true, as: after_death}
          - logon: {process: child, rendezvous: true, as: in_time}
          - spawn: child
          - request.wait: in_time
          - print: "{reason} {after_death.status} {in_time.status}"
      b: {priority: more, steps: [{rendezvous: 5}, {sleep: 1ms}, {exit: 9}]}
  child: {threads: {main: {steps: [{rendezvous: 6}, {sleep: 1ms}]}}}
expect:
  output: [0 1 -2, 9 9 6]
