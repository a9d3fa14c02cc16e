description: Predict what forked processes see, and which pages they copy

params: {child: null, private: null, shared: null, parent_copies: null, copies: null}

layout: mapped
steps:
  - mmap: {size: 6 * page_size, as: mine}
  - mmap: {size: 2 * page_size, shared: true, as: ours}
  - let: {page: page_size / word_size}        # so that mine[k * page] is in page k
  - for: {name: k, to: 6, do: [let: {"mine[k * page]": 10}]}
  - let: {"ours[0]": 10}
  - fork: {as: first}
  - if:
      cond: first == 0
      then:
        - let: {"mine[0]": "mine[0] + 1", "mine[page]": "mine[2 * page] + 2"}
        - let: {"mine[0]": "mine[0] + 4", "ours[0]": "ours[0] + mine[0]"}
        - fork: {as: second}
        - if:
            cond: second == 0
            then:
              - let: {"mine[page]": "mine[page] + 8", "mine[3 * page]": "mine[3 * page] + 8"}
              - let: {"ours[0]": "ours[0] + mine[page]"}
              - exit
        - join: second
        - let: {"mine[page]": "mine[page] + 16", "mine[3 * page]": "mine[3 * page] + 16"}
        - print: "child {mine[page] + mine[3 * page]}"
        - exit
  - join: first
  - let: {"mine[0]": "mine[0] + 32", "mine[4 * page]": "mine[4 * page] + 32"}
  - print: "private {mine[0] + mine[page]}"
  - print: "shared {ours[0]}"

cases:
  - name: child
    expect: {events: [{event: print, text: "child {child}"}]}
  - name: private
    expect: {events: [{event: print, text: "private {private}"}]}
  - name: shared
    expect: {events: [{event: print, text: "shared {shared}"}]}
  - name: parent_copies
    expect: {threads: {app/main: {metrics: {paging.cow_faults: parent_copies}}}}
  - name: copies
    expect: {metrics: {paging.cow_faults: copies}}
