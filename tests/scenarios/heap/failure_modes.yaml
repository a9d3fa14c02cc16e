description: Which of 30 attempts each mode fails, as recorded from Symbian's debug heap
params: {mode: none, rate: 1, burst: 1}
processes:
  app:
    threads:
      main:
        steps:
          - heap.fail: {mode: mode, rate: rate, burst: burst}
          - repeat:
              times: 30
              as: i
              do:
                - alloc: {size: 4, as: p, status: error}
                - if: {cond: error == KErrNoMemory, then: [{print: "{i + 1}"}]}
                - free: p
cases:
  - name: fail_next_3_1
    params: {mode: fail_next, rate: 3, burst: 1}
    expect: {output: [3]}
  - name: fail_next_0_1
    params: {mode: fail_next, rate: 0, burst: 1}
    expect: {output: [1]}
  - name: deterministic_3_1
    params: {mode: deterministic, rate: 3, burst: 1}
    expect: {output: [3, 6, 9, 12, 15, 18, 21, 24, 27, 30]}
  - name: deterministic_3_2
    params: {mode: deterministic, rate: 3, burst: 2}
    expect: {output: [3, 6, 9, 12, 15, 18, 21, 24, 27, 30]}
  - name: burst_fail_next_3_2
    params: {mode: burst_fail_next, rate: 3, burst: 2}
    expect: {output: [3, 4]}
  - name: burst_deterministic_3_2
    params: {mode: burst_deterministic, rate: 3, burst: 2}
    expect: {output: [3, 4, 7, 8, 11, 12, 15, 16, 19, 20, 23, 24, 27, 28]}
  - name: random_5_1
    params: {mode: random, rate: 5, burst: 1}
    expect: {output: [3, 10, 11, 19, 25, 26]}
  - name: random_10_1
    params: {mode: random, rate: 10, burst: 1}
    expect: {output: [10, 20, 23]}
  - name: burst_random_5_2
    params: {mode: burst_random, rate: 5, burst: 2}
    expect: {output: [3, 4, 9, 10, 13, 14, 19, 20, 22, 23, 28, 29]}
  - name: none_1_1
    params: {mode: none, rate: 1, burst: 1}
    expect: {output: []}
  - name: too_long_a_burst
    params: {mode: burst_fail_next, burst: 65536}
    expect: {threads: {app/main: {category: USER, reason: 213}}}
