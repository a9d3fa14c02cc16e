description: A leave orphans a cell that only a variable knows of. Try it with `emu oom`

procedures:
  send_message:
    steps:
      - alloc: {size: 64, as: header}
      - alloc: {size: 200, as: body}    # if this leaves, nothing can free the header
      - free: body
      - free: header

steps:
  - cleanup.create
  - trap: {do: [{call: send_message}], as: error}
  - print: "result {error}"
  - cleanup.delete

# With enough memory the bug never shows.
expect:
  output: [result 0]
  findings: []
