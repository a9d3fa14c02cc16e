"""The events of the user library."""

from emu.base.catalog import Metric

METRICS: dict[str, Metric] = {}

EVENTS = {
    "trap": "A trap caught a leave, which is its cause.",
    "catch": "A `try` caught a C++ exception, which is its cause.",
    "cleanup.push": "An item went on the cleanup stack. `depth` counts slots, traps' included.",
    "cleanup.pop": "An item came off the cleanup stack, and was not destroyed.",
    "cleanup.destroy": "An item came off the cleanup stack, to be destroyed.",
    "object.new": "A `new` expression began.",
    "operator.new": "A `new` asked for `size` bytes. The heap's event follows.",
    "operator.new_handler": "A `new` found no memory, so the new-handler was called.",
    "object.construct": "An object, or one `element` of an array, was constructed.",
    "object.delete": "A `delete` expression began.",
    "object.destruct": "An object, or one `element` of an array, was destroyed.",
    "operator.delete": "An object's cell was handed back. The heap's event follows.",
}
