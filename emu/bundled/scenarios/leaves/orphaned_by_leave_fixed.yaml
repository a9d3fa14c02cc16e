description: The cleanup stack frees what a leave would orphan. `emu oom` proves it

procedures:
  send_message:
    steps:
      - alloc: {size: 64, as: header}
      - cleanup.push: header
      - alloc: {size: 200, as: body}
      - free: body
      - cleanup.destroy: 1

steps:
  - cleanup.create
  - trap: {do: [{call: send_message}], as: error}
  - print: "result {error}"
  - cleanup.delete

expect:
  output: [result 0]
  findings: []
