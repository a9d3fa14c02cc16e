description: Waiting by sleeping lets the null thread idle the CPU, and waiting by spinning does not

params: {spin: false}
config:
  cpu: {active_power: 250mW, idle_power: 5mW}

processes:
  clock:
    threads:
      main:
        steps:
          # Once a second, 10 ms of work.
          - repeat:
              times: 60
              do:
                - compute: 10ms
                - if: {cond: spin, then: [{compute: 990ms}], else: [{sleep: 990ms}]}

cases:
  # 0.6 s at 250 mW and 59.4 s at 5 mW.
  - name: sleeping
    expect:
      metrics: {energy.microjoules: {min: 447_000, max: 447_100}}
  # 60 s at 250 mW.
  - name: spinning
    params: {spin: true}
    expect:
      metrics: {energy.microjoules: {min: 15_000_000, max: 15_000_100}, cycles.idle: 0}
