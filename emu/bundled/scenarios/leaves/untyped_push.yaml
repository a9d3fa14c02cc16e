description: An object that is not a CBase is pushed as a bare cell, so a leave skips its destructor

classes:
  TParser:    # not derived from CBase
    refs: [buffer]
    destructor:
      - free: this.buffer

processes:
  app:
    kind: gui
    threads:
      main:
        steps:
          - new: {class: TParser, as: parser}
          - cleanup.push: parser
          - alloc: {size: 256, as: parser.buffer}
          - alloc: {size: 32, as: token}    # try: emu oom untyped_push
          - free: token
          - cleanup.pop: 1
          - delete: parser

expect:
  findings: []
