description: Exit records, logons, and what a death takes with it
processes:
  records:
    threads:
      main:
        steps:
          - spawn: {thread: returns, as: h}
          - spawn: terminated
          - assert: h.exit_type == 3 and h.exit_reason == 0
          - logon: {thread: h, as: first}
          - logon: {thread: terminated, as: second}
          - kill: {thread: terminated, type: terminate, reason: 1234}
          - kill: {thread: terminated, reason: 1}
          - request.wait: {request: first, as: a}
          - request.wait: {request: second, as: b}
          - assert: a == 9999 and b == 1234 and h.exit_type == 0 and h.exit_reason == 9999
          - logon: {thread: returns, as: late}
          - assert: late.status == 9999
          # The open handle keeps the dead thread's name.
          - spawn: {thread: returns, status: e}
          - assert: e == KErrAlreadyExists
          - close: h
          - spawn: returns
          - join: returns
      returns: {steps: [{sleep: 1ms}, {return: 9999}]}
      terminated: {steps: [{sleep: 1s}]}
  mortal:
    threads:
      main: {steps: [{join: b}, {return: 7}]}
      b: {steps: [{read: 0}]}
      c: {steps: [{sleep: 1s}]}
  critical:
    threads:
      main: {steps: [{sleep: 1s}]}
      returns: {critical: process_critical}
      panics: {critical: process_critical, start: 1ms, steps: [{panic: {category: Mine, reason: 5}}]}
  outlived:
    threads:
      main: {critical: ordinary, steps: [{return: 1}]}
      last: {steps: [{sleep: 1ms}, {return: 2}]}
  victim:
    threads:
      main: {steps: [{sleep: 1s}]}
      other: {steps: [suspend]}
  watcher:
    threads:
      main:
        steps:
          - kill: {process: victim, reason: 6}
          - join: {process: mortal, as: a}
          - join: {process: critical, as: b}
          - join: {process: outlived, as: c}
          - join: {process: victim, as: d}
          - print: "{a} {b} {c} {d}"
          - kill: records/main
expect:
  output: [7 5 2 6]
  findings: [killed_at_exit, killed_at_exit]
  threads:
    records/returns: {type: kill, reason: 9999, category: Kill}
    records/terminated: {type: terminate, reason: 1234, category: Terminate}
    mortal/main: {type: kill, reason: 7, category: Kill}
    mortal/b: {type: panic, reason: 3, category: KERN-EXEC}
    mortal/c: {type: kill, reason: 7, category: Kill}
    critical/main: {type: panic, reason: 5, category: Mine}
    critical/panics: {type: panic, reason: 5, category: Mine}
    victim/other: {type: kill, reason: 6}
    watcher/main: {type: panic, reason: 46, category: KERN-EXEC}
