description: Write a shortest-remaining-time-first scheduler

config: {extends: ideal, kernel: {scheduler: my_scheduler}}

# The job x arrives at x_at, needs x cycles, and should wait for x_waits of them.
params: {a: 9, b: 5, c: 2, b_at: 0, c_at: 0, a_waits: 0, b_waits: 0, c_waits: 0, io: 0}
processes:
  a:
    threads:
      main:
        steps:
          - if: {cond: io, then: [compute: 1, sleep: io]}
          - compute: a
  b: {start: b_at, threads: {main: {steps: [compute: b]}}}
  c: {start: c_at, threads: {main: {steps: [compute: c]}}}

expect:
  threads:
    a/main: {metrics: {waiting: a_waits}}
    b/main: {metrics: {waiting: b_waits}}
    c/main: {metrics: {waiting: c_waits}}

cases:
  - name: shortest first               # c 0-2, b 2-7, a 7-16
    params: {a_waits: 7, b_waits: 2}
  - name: preempts                     # a 0-1, b 1-2, c 2-4, b 4-8, a 8-16
    params: {b_at: 1, c_at: 2, a_waits: 7, b_waits: 2}
  - name: counts what is left          # a 0-9, c 9-11, b 11-16
    params: {b_at: 6, c_at: 8, b_waits: 5, c_waits: 1}
  - name: equals do not preempt        # a 0-9, c 9-11, b 11-16
    params: {b_at: 4, c_at: 7, b_waits: 7, c_waits: 2}
  - name: wakes from I/O               # a 0-1, b 1-3, a 3-5, b 5-8, c 8-14
    params: {io: 2, a: 2, c: 6, b_waits: 3, c_waits: 8}
