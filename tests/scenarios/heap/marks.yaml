description: Marks count the cells stamped with their level, as on Symbian's debug heap
config: {heap: {debug: true}}
params: {which: 0}
procedures:
  same_count:
    args: [leaks]
    steps:
      - alloc: {size: 4, as: a}
      - heap.mark
      - if: {cond: leaks, then: [{alloc: {size: 4, as: b}}, {print: "{b - heap.base}"}]}
      - free: a
      - heap.mark_end
  nested:
    steps:
      - heap.mark
      - alloc: {size: 4, as: a}
      - heap.mark
      - alloc: {size: 4, as: b}
      - heap.mark_end: 1
      - heap.check: 1
      - heap.check: {count: 2, all: true}
      - free: a
      - heap.mark_end
      - heap.mark
      - heap.mark
      - print: "{b - heap.base}"
      - heap.mark_end
  miscounted:
    steps:
      - heap.mark_end
      - heap.mark
      - alloc: 4
      - heap.check: 2
  moved:
    steps:
      - alloc: {size: 4, as: a}
      - alloc: 4
      - heap.mark
      - realloc: {cell: a, size: 100, as: a}
      - heap.mark_end
      - print: "{a - heap.base}"
  reset:
    args: [total]
    steps:
      - heap.mark
      - alloc: 4
      - if: {cond: total, then: [{heap.fail: {mode: reset}}], else: [{heap.fail: {mode: none}}]}
      - heap.mark_end
processes:
  app:
    threads:
      main:
        steps:
          - if: {cond: which < 2, then: [{call: {procedure: same_count, args: {leaks: which}}}]}
          - if: {cond: which == 2, then: [{call: nested}]}
          - if: {cond: which == 3, then: [{call: miscounted}]}
          - if: {cond: which == 4, then: [{call: moved}]}
          - if: {cond: which > 4, then: [{call: {procedure: reset, args: {total: which - 5}}}]}
cases:
  - name: an_older_cell_may_be_freed
    expect: {threads: {app/main: {type: kill, reason: 0}}, findings: []}
  - name: a_new_cell_fails_though_the_count_is_the_same
    params: {which: 1}
    expect:
      output: ["28"]
      threads: {app/main: {type: panic, reason: 0}}
      events: [{event: thread.exit, category: "ALLOC: *090"}]
      findings: [leak]
  - name: an_accepted_cell_keeps_its_stamp
    params: {which: 2}
    expect:
      output: ["28"]
      threads: {app/main: {type: panic, reason: 0}}
      events: [{event: thread.exit, category: "ALLOC: *090"}]
  - name: a_wrong_count
    params: {which: 3}
    expect: {threads: {app/main: {category: ALLOC COUNT, reason: 131073}}}
  - name: a_moved_cell_keeps_its_stamp
    params: {which: 4}
    expect: {output: ["44"]}
  - name: turning_failure_off_keeps_the_marks
    params: {which: 5}
    expect:
      threads: {app/main: {type: panic, reason: 0}}
      events: [{event: thread.exit, category: "ALLOC: *080"}]
  - name: a_reset_forgets_them
    params: {which: 6}
    expect: {threads: {app/main: {type: kill, reason: 0}}}
