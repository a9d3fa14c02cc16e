description: After waits for a system tick, After(0) only yields, and timers round alike
config:
  cpu: {step_cycles: 0}
  kernel: {switch_cycles: 0, call_cycles: 0, request_cycles: 0}
processes:
  app:
    layout: flat
    start: 10ms
    threads:
      main: {steps: [{after: 10ms}, {print: "10 ms: {now / 1us}"}]}
      short: {steps: [{after: 1us}, {print: "1 us: {now / 1us}"}]}
      zero: {steps: [{after: 0}, {print: "0: {now / 1us}"}]}
      peer: {steps: [{print: peer}]}
      fine:
        steps:
          - after: {time: 1500us, high_res: true}
          - print: "high_res: {now / 1us}"
      timer:
        steps:
          - timer.create: {as: t}
          - timer.after: {timer: t, time: 0, as: r}
          - request.wait: r
          - print: "timer: {now / 1us}"
          - timer.after: {timer: t, time: 1h, as: r}
          - request.cancel: r
          - assert: r.status == KErrCancel
          - timer.after: {timer: t, time: 1h}
          - timer.after: {timer: t, time: 1h}
expect:
  output: [peer, "0: 10000", "high_res: 13000", "1 us: 15625", "timer: 15625", "10 ms: 31250"]
  threads: {app/timer: {type: panic, category: KERN-EXEC, reason: 15}}
  metrics: {cycles.total: 31250us}
