description: Two short jobs arrive behind a long one, under five schedulers

config: {extends: ideal, kernel: {scheduler: scheduler, timeslice: 4}}
params: {scheduler: fcfs}

processes:
  long: {threads: {main: {steps: [{compute: 20}]}}}
  medium: {start: 1, threads: {main: {steps: [{compute: 6}]}}}
  short: {start: 2, threads: {main: {steps: [{compute: 2}]}}}

cases:
  # long 0-20, medium 20-26, short 26-28.
  - name: fcfs
    expect:
      metrics: {sched.turnaround: 23.67, sched.response: 14.33}
      threads: {short/main: {metrics: {turnaround: 26, response: 24, waiting: 24}}}
  # long 0-20, short 20-22, medium 22-28.
  - name: sjf
    params: {scheduler: sjf}
    expect:
      metrics: {sched.turnaround: 22.33, sched.response: 13}
      threads: {short/main: {metrics: {turnaround: 20, response: 18, waiting: 18}}}
  # long 0-1, medium 1-2, short 2-4, medium 4-9, long 9-28.
  - name: srtf
    params: {scheduler: srtf}
    expect:
      metrics: {sched.turnaround: 12.67, sched.response: 0}
      threads: {short/main: {metrics: {turnaround: 2, response: 0, waiting: 0}}}
  # long 0-4, medium 4-8, short 8-10, long 10-14, medium 14-16, long 16-28.
  - name: round_robin
    params: {scheduler: round_robin}
    expect:
      metrics: {sched.turnaround: 17, sched.response: 3}
      threads: {medium/main: {metrics: {turnaround: 15, response: 3, waiting: 9}}}
  # As round robin, until long sinks to a slice of 8: long 10-18, medium 18-20, long 20-28.
  - name: mlfq
    params: {scheduler: mlfq}
    expect:
      metrics: {sched.turnaround: 18.33, sched.response: 3}
      threads: {medium/main: {metrics: {turnaround: 19, response: 3, waiting: 13}}}
