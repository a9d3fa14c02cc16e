description: A preempted thread keeps its place and its slice, and an empty slice yields at once
params: {h_start: 5ms, b_start: 0}
config:
  cpu: {step_cycles: 0}
  memory: {copy_bytes_per_cycle: 1MiB}
  heap: {track_accesses: false}
  kernel: {switch_cycles: 0, call_cycles: 0, request_cycles: 0}
processes:
  app:
    layout: flat
    threads:
      a: {steps: [{compute: 60ms}]}
      b: {start: b_start, steps: [{compute: 1ms}]}
      h: {priority: 19, start: h_start, steps: [{compute: 3ms}]}
cases:
  - name: preempted
    expect:
      events:
        - {event: sched.switch, to: app/a, cycle: 0}
        - {event: sched.switch, to: app/h, cycle: 5ms}
        - {event: sched.switch, to: app/a, cycle: 8ms}
        - {event: sched.switch, to: app/b, cycle: 23ms}
  - name: alone at first
    params: {h_start: 50ms, b_start: 25ms}
    expect:
      events: [{event: sched.switch, to: app/b, cycle: 25ms}]
