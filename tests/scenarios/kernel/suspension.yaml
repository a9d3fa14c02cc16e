description: Suspensions are counted, and a thread created suspended starts with one
processes:
  app:
    threads:
      main:
        steps:
          - spawn: {thread: worker, suspended: true}
          - suspend: worker
          - suspend: worker
          - repeat: {times: 4, as: i, do: [{print: "resume {i + 1}"}, {resume: worker}]}
          - suspend: worker
          - sleep: 2ms
          - print: the surplus resume was not remembered
          - resume: worker
          - spawn: {process: child, suspended: true}
          - sleep: 1ms
          - print: the child has not run
          - resume: child
          - join: child
      worker:
        priority: more
        steps: [{print: started}, {sleep: 1ms}, {print: woke}]
  child: {threads: {main: {steps: [{print: child}]}}}
expect:
  output:
    - resume 1
    - resume 2
    - resume 3
    - started
    - resume 4
    - the surplus resume was not remembered
    - woke
    - the child has not run
    - child
