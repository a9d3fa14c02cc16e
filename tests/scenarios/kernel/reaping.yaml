description: The kernel server outranks every thread, so a dead thread's stack goes before any runs
params: {level: 12}
processes:
  app:
    globals: {stack_of_b: 0}
    threads:
      main:
        priority: level
        steps:
          - spawn: b
          - logon: {thread: b, as: r}
          - request.wait: r
          - read: stack_of_b
      b: {steps: [{let: {stack_of_b: stack.base}}, {read: stack_of_b}, {panic: B}]}
expect:
  threads:
    app/b: {type: panic, category: B}
    app/main: {type: panic, category: KERN-EXEC, reason: 3}
  events: [{event: kernel.request, request: thread.reap}, {event: access, failed: true}]
cases:
  - {name: below the dying thread}
  - {name: above it, params: {level: 19}}
