description: A camera app and a music player share one core, its TLB and its RAM

params:
  shots: 6      # try: emu run tour -p shots=20
  pages: 24     # the size of one picture

procedures:
  # Write a word to each page of a buffer, then read the words back.
  develop:
    args: [buffer]
    steps:
      - for:
          name: i
          to: pages
          do:
            - write: {at: buffer + i * 4KiB, value: i}
      - let: {sum: 0}
      - for:
          name: i
          to: pages
          do:
            - read: {at: buffer + i * 4KiB, as: word}
            - let: {sum: sum + word}
      - return: sum

processes:
  camera:
    code: 16KiB
    globals: {taken: 0}
    threads:
      main:
        steps:
          - spawn: shutter
          - join: shutter
          - print: "the camera took {taken} pictures"
      shutter:
        heap: {share: main}
        steps:
          - repeat:
              times: shots
              do:
                # The heap grows its chunk for the picture, and shrinks it again after.
                - alloc: {size: pages * 4KiB, as: picture}
                - repeat:
                    times: 8
                    do:
                      - execute: code.base
                      - assert: develop(picture) == pages * (pages - 1) / 2
                      - compute: 20_000
                - free: picture
                - let: {taken: taken + 1}

  # It outranks the camera, so each time it wakes there is a change of address space.
  player:
    priority: high
    data: 32KiB
    threads:
      main:
        steps:
          - repeat:
              times: 20
              do:
                - touch: {at: data.base, span: 32KiB, stride: 256}
                - sleep: 50_000
          - print: the player played 20 frames

  # Reading through a null pointer panics only the process that does it.
  buggy:
    threads:
      main:
        steps:
          - read: null

expect:
  end: completed
  threads:
    buggy/main: {type: panic, category: KERN-EXEC, reason: 3}
  metrics:
    heap.allocs: shots
    heap.frees: shots
  findings: []
