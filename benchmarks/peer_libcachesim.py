"""libCacheSim as page replacement alone, on a text file of page numbers."""

from pathlib import Path

import libcachesim as lcs


def faults(trace: Path, policy: str, frames: int, n_references: int) -> int:
    """Its hash table is sized to the job, which is faster than its default."""
    options = lcs.ReaderInitParam(ignore_obj_size=True, obj_id_is_num=True, obj_id_is_num_set=True)
    reader = lcs.TraceReader(str(trace), lcs.TraceType.PLAIN_TXT_TRACE, options)
    hashpower = max(frames.bit_length() + 2, 16)
    if policy == "clock":
        cache = lcs.Clock(frames, hashpower=hashpower, init_freq=1)
    else:
        cache = {"lru": lcs.LRU, "fifo": lcs.FIFO}[policy](frames, hashpower=hashpower)
    return round(cache.process_trace(reader)[0] * n_references)
