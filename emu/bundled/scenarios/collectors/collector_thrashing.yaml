description: The program never touches its old data again, but each full trace pages all of it back in

params: {old: 64}    # pages of data that the program keeps and does not use
config:
  paging: {policy: lru, frames: 40}
  heap: {max: 2MiB}

classes:
  Page: {size: 4000, refs: [next]}
  Scrap: {size: 200}

steps:
  - let: {list: null}
  - repeat:
      times: old
      do:
        - new: {class: Page, as: page}
        - let: {page.next: list, list: page}
  - repeat:
      times: 5
      do:
        - repeat: {times: 100, do: [{new: Scrap}]}
        - gc.collect: minor    # only a generational collector can leave the rest alone

cases:
  - name: mark_sweep
    set: {heap.collector: mark_sweep}
    expect: {metrics: {paging.page_ins: {min: 5 * (old - 40)}}}
  - name: generational
    set: {heap.collector: {name: generational, nursery: 12KiB}}
    expect: {metrics: {paging.page_ins: {max: 40}}}
