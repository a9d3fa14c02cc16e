description: Pushed for `delete`, an object that is not a CBase gets its destructor after all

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
          - cleanup.push: {delete: parser}    # CleanupDeletePushL
          - alloc: {size: 256, as: parser.buffer}
          - alloc: {size: 32, as: token}
          - free: token
          - cleanup.pop: 1
          - delete: parser

expect:
  findings: []
