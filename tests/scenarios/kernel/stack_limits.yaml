description: A stack is from 512 bytes to the model's limit, and a thread with no heap never runs
config: {memory: {ram: 4MiB}}
processes:
  app:
    threads:
      main:
        steps:
          - spawn: {thread: tiny, status: a}
          - spawn: {thread: largest, status: b}
          - spawn: {thread: larger, status: c}
          - spawn: {thread: greedy, status: d}
          - join: {thread: greedy, as: reason}
          - print: "{a} {b} {c}; {d} {reason}"
      tiny: {stack: 511}
      largest: {stack: 0x14000}
      larger: {stack: 0x14001}
      greedy: {heap: {min: 8MiB, max: 8MiB}, steps: [{print: never}]}
expect:
  output: [-6 0 -40; 0 -4]
  threads: {app/greedy: {type: kill, reason: -4, category: Kill}}
  findings: [out_of_memory]
cases:
  - {name: multiple}
  - {name: flexible, set: {kernel.memory_model: flexible}, expect: {output: [-6 0 0; 0 -4]}}
