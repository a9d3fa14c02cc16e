description: Without inheritance, a middling thread keeps an urgent one from a mutex that a low one holds

mutexes: [bus]

processes:
  lander:
    threads:
      weather:
        priority: much_less
        steps:
          - lock: bus
          - compute: 3ms
          - unlock: bus
      # It needs the bus 1 ms into the weather thread's 3 ms.
      control:
        priority: much_more
        start: 1ms
        steps:
          - let: {asked: now}
          - lock: bus
          - print: "control waited {(now - asked + 500us) / 1ms} ms"
          - unlock: bus
      # It never touches the bus.
      radio:
        start: 2ms
        steps:
          - compute: 50ms

cases:
  - name: inheritance
    expect:
      output: [control waited 2 ms]
      events: [{event: thread.priority, name: lander/weather, from: 10, to: 14}]
  - name: none
    set: {kernel.inheritance: false}
    expect:
      output: [control waited 52 ms]
