"""How an access went through the caches: where each line missed, and what served it."""

from emu.base.events import Record
from emu.vm.catalog import CACHES

CACHE_EVENTS = [f"{cache}.{what}" for cache in CACHES for what in ("miss", "invalidate")]


def cache_lookups(access: Record, own: list[Record]) -> list[Record]:
    """An access's misses in order, and then its hit in a cache, if one served it.

    Each is `for` the access itself, its `walk`, or a `prefetch` that it set off.
    """
    table_entries = {read for walk in access.get("walks", ()) for read in walk["reads"]}
    start = int(access["address"], 16)
    lookups: list[Record] = []
    for miss in own:
        cache, _, what = miss["event"].partition(".")
        if cache in CACHES and what == "miss":
            purpose = "access"
            if miss["physical"] in table_entries:
                purpose = "walk"
            elif not start <= int(miss["address"], 16) < start + access["size"]:
                purpose = "prefetch"
            place: Record = {
                key: miss[key] for key in ("physical", "set", "tag", "class") if key in miss
            }
            lookups.append({"cache": cache, "for": purpose, **place, "miss": miss["seq"]})
    if access.get("served_by") in CACHES:
        lookups.append({"cache": access["served_by"], "for": "access", "miss": None})
    return [each | {"hit": each["miss"] is None} for each in lookups]
