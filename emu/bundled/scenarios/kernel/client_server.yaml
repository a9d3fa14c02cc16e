description: Each call to a server costs two cache and TLB flushes under the moving model, and none under multiple

params: {calls: 20}

processes:
  server:
    priority: file_server
    data: 4KiB
    threads:
      main:
        steps:
          - server.create: {name: files, as: files}
          - repeat:
              times: calls
              do:
                - receive: {server: files, as: m}
                - write: {at: data.base, value: m.arg1 * 2}
                - message.write: {message: m, arg: 0, at: data.base, size: 512}
                - complete: m

  client:
    data: 4KiB
    threads:
      main:
        steps:
          - connect: {server: files, as: session}
          - for:
              name: i
              to: calls
              do:
                - send: {session: session, function: 1, args: [{at: data.base, max: 512}, i]}
                - read: {at: data.base, as: answer}
                - assert: answer == i * 2

cases:
  - name: moving
    set: {kernel.memory_model: moving}
    expect:
      metrics:
        cache.flushes: 2 * calls + 1
        tlb.flushes: 2 * calls + 1
        cycles.switch: {min: 2 * calls * 20_000}
  - name: multiple
    set: {kernel.memory_model: multiple}
    expect:
      metrics:
        cache.flushes: 0
        tlb.flushes: 0
        cycles.switch: {max: 2 * calls * 200 + 2000}
