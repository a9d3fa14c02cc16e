description: A server copies to and from its client's buffers, and opens the chunks that it passes
processes:
  server:
    priority: high
    data: 16KiB
    threads:
      main:
        steps:
          - server.create: {name: files, notify: true, as: s}
          - receive: {as: m}
          - complete: {message: m, code: KErrPermissionDenied}
          - receive: {as: m}
          - print: "function {m.function}"
          - complete: m
          - receive: {as: m}
          - message.read: {message: m, at: data.base + 1, as: n}
          - read: {at: data.base + 1 + 4996, as: last}
          - message.read: {message: m, at: data.base, offset: 4996, size: 2, as: cut}
          - print: "{m[0]} {n} {last:#x} {cut}"
          - message.write: {message: m, arg: 0, at: data.base, size: 1, status: constant}
          - message.write: {message: m, arg: 1, at: data.base, size: 9, status: long}
          - message.read: {message: m, arg: 2, at: data.base, status: number}
          - message.read: {message: m, arg: 3, at: data.base, status: unmapped}
          - message.read: {message: m, arg: 4, at: data.base, status: index}
          - print: "{constant} {long} {number} {unmapped} {index}"
          - message.write: {message: m, arg: 1, at: data.base, size: 2, offset: 1}
          - complete: m
          - receive: {async: true, as: r}
          - request.wait: r
          - chunk.open: {message: r.message, arg: 1, status: local}
          - chunk.open: {message: r.message, arg: 2, status: bad}
          - chunk.open: {message: r.message, as: c}
          - write: {at: c.base, value: 77}
          - let: {m: r.message}
          - complete: m
          - receive: {as: m}
          - print: "{local} {bad}, then function {m.function}"
  client:
    data: 8KiB
    threads:
      main:
        steps:
          - connect: {server: files, status: refused}
          - connect: {server: files, as: s}
          - write: {at: data.base + 4996, value: 0xCAFEF00D}
          - send:
              session: s
              args:
                - {at: data.base, size: 5000, const: true}
                - {at: data.base + 6000, max: 8, as: length}
                - 5
                - {at: 0x100, size: 4}
          - read: {at: data.base + 6000, as: reply}
          - chunk.create: {size: 1, global: true, as: shared}
          - chunk.create: {size: 1, as: private}
          - send: {session: s, args: [shared, private, s]}
          - read: {at: shared.base, as: x}
          - print: "{refused} {length} {reply:#x} {x}"
expect:
  output:
    - function -1
    - 5000 5000 0xcafef00d 2
    - -38 -9 -38 -38 -6
    - -46 3 0xf00d00 77
    - -46 -8, then function -2
cases:
  - {name: multiple}
  - {name: moving, config: arm926}
