"""From counts by page to a ranking, heat maps, and the regions that a flat process touched."""

import heapq
from operator import itemgetter
from typing import Any

from emu.report.panels.counts import BY_PAGE, Counts, SpaceCounts

MOST_MAPS = 6
_MOST_ROWS = 80
_MOST_REGIONS = 8
_MOST_RANKED = 500


def ranking(counts: Counts) -> dict[str, Any]:
    """The pages with most accesses, most misses or most faults, and how many pages there are.

    A row is `[process, page, accesses, misses, faults]`.
    """
    ranked: dict[tuple[object, ...], None] = {}
    for column in range(len(BY_PAGE)):
        candidates = [
            (process, hex(page), *numbers)
            for process, space in counts.spaces.items()
            for page, *numbers in sorted(space.pages.top(column, _MOST_RANKED))
        ]
        ranked |= dict.fromkeys(heapq.nlargest(_MOST_RANKED, candidates, itemgetter(2 + column)))
    n_pages = sum(int(space.pages.starts.count) for space in counts.spaces.values())
    return {"rows": list(ranked), "total": n_pages, "each": _MOST_RANKED}


def heat_maps(counts: Counts) -> list[dict[str, Any]]:
    """For the busiest processes. Addresses that nothing touched have no row."""

    def activity(name: str) -> int:
        return sum(sum(series.counts) for series in counts.spaces[name].blocks.values())

    names = sorted(counts.spaces, key=activity, reverse=True)[:MOST_MAPS]
    return [_heat_map(name, counts.spaces[name], counts.bins.count) for name in names]


def _heat_map(process: str, space: SpaceCounts, n_bins: int) -> dict[str, Any]:
    numbers = sorted(space.blocks)
    size = -(-len(numbers) // _MOST_ROWS)
    groups = [numbers[i : i + size] for i in range(0, len(numbers), size)]
    sums = [
        list(map(sum, zip(*(space.blocks[n].listed() for n in group), strict=True)))
        for group in groups
    ]
    return {
        "process": process,
        "rows": [_range(space, group[0], group[-1]) for group in groups],
        "counts": {
            kind: [row[i * n_bins : (i + 1) * n_bins] for row in sums]
            for i, kind in enumerate(BY_PAGE)
            if any(any(row[i * n_bins : (i + 1) * n_bins]) for row in sums)
        },
    }


def _range(space: SpaceCounts, first: int, last: int) -> list[str]:
    return [hex(first << space.shift), hex(((last + 1) << space.shift) - 1)]


def regions(space: SpaceCounts) -> list[dict[str, int]]:
    """The touched blocks, split at the widest gaps between them."""
    numbers = sorted(space.blocks)
    gaps = sorted(range(1, len(numbers)), key=lambda i: numbers[i - 1] - numbers[i])
    cuts = sorted(i for i in gaps[: _MOST_REGIONS - 1] if numbers[i] - numbers[i - 1] > 64)
    return [
        {
            "address": numbers[start] << space.shift,
            "size": (numbers[end - 1] + 1 - numbers[start]) << space.shift,
            "used": (end - start) << space.shift,
        }
        for start, end in zip([0, *cuts], [*cuts, len(numbers)], strict=True)
    ]
