description: Two processes pass items through a ring in a global chunk, with no copying

params: {items: 40, slots: 4}
semaphores: {empty: slots, full: 0}

processes:
  producer:
    threads:
      main:
        steps:
          - chunk.create: {name: ring, size: slots * 4, as: ring}
          - for:
              name: i
              to: items
              do:
                - wait: empty
                - write: {at: ring.base + i % slots * 4, value: i + 1}
                - signal: full
          # The chunk would go with its last handle, so stay until the consumer has one.
          - join: consumer

  consumer:
    threads:
      main:
        steps:
          - let: {sum: 0}
          - for:
              name: i
              to: items
              do:
                - wait: full
                - if: {cond: i == 0, then: [{chunk.open: {name: ring, as: ring}}]}
                - read: {at: ring.base + i % slots * 4, as: item}
                - assert: item == i + 1
                - let: {sum: sum + item}
                - signal: empty
          - print: "the sum is {sum}"

expect:
  output: ["the sum is {items * (items + 1) / 2}"]
  events:
    - {event: chunk.create, chunk: ring}
    - {event: chunk.map, chunk: ring, process: consumer}
    - {event: chunk.destroy, chunk: ring}
