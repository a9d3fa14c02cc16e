description: An editor that mostly waits shares a core with a compiler, and MLFQ keeps it responsive

config: {extends: ideal, kernel: {scheduler: scheduler, timeslice: 8}}
params: {scheduler: mlfq}

processes:
  compiler: {threads: {main: {steps: [{compute: 60}]}}}
  editor:
    start: 10
    threads:
      main: {steps: [{repeat: {times: 4, do: [{sleep: 5}, {compute: 1}]}}]}

cases:
  # The compiler has sunk by the time that the editor arrives, so the editor never waits.
  - name: mlfq
    expect:
      metrics: {sched.turnaround: 44, sched.response: 0}
      threads: {editor/main: {metrics: {turnaround: 24, waiting: 0}}}
  # The editor waits for the compiler's slice to end: 6 cycles at first, and then 3 for each key.
  - name: round_robin
    params: {scheduler: round_robin}
    expect:
      metrics: {sched.turnaround: 53, sched.response: 3}
      threads: {editor/main: {metrics: {turnaround: 42, waiting: 18}}}
