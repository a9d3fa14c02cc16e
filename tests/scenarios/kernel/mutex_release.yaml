description: A mutex is recursive, is not handed over, and is freed when its holder dies
mutexes: [m]
processes:
  app:
    threads:
      main:
        priority: 14
        steps:
          - lock: m
          - lock: m
          - unlock: m
          - sleep: 1ms
          - unlock: m
          - lock: m
          - print: H has it again
          - unlock: m
          - join: low
          - lock: m
          - print: H has it from the dead
          # A waiter that is woken, and killed before it claims the mutex, passes it on.
          - spawn: waiter
          - sleep: 1ms
          - unlock: m
          - kill: waiter.0
          - suspend: waiter.1
          - join: waiter.2
          - resume: waiter.1
          - join: waiter
          - unlock: m
      low: {priority: 10, steps: [{lock: m}, {print: L has it}, {panic: Low}]}
      waiter: {count: 3, steps: [{lock: m}, {print: "waiter {replica} has it"}]}
expect:
  output: [H has it again, L has it, H has it from the dead, waiter 2 has it, waiter 1 has it]
  threads:
    app/low: {type: panic, category: Low}
    app/main: {type: panic, category: KERN-EXEC, reason: 1}
