description: Only `compute` and `sleep` take time, so that schedules come out as on paper
cpu: {step_cycles: 0}
kernel: {switch_cycles: 0, call_cycles: 0, request_cycles: 0, charge_fill: false}
memory: {access_cycles: 0}
mmu: {walk_cycles: 0, flush_cycles: 0, shootdown_cycles: 0, tlb: {hit_cycles: 0}}
heap: {call_cycles: 0, search_cycles: 0}
