"""Hand a run's events to a user's own structlog logger."""

from typing import TYPE_CHECKING

from emu.base.events import Record, Subscription
from emu.runs.event_file import globs

if TYPE_CHECKING:
    from structlog.typing import FilteringBoundLogger as Logger


def subscriptions(logger: "Logger | None", log: str, **context: object) -> list[Subscription]:
    """Each event is logged at level `info`, with its kind as structlog's `event`.

    Globs in `log` choose the kinds. Its words, such as `off`, are only about what is stored.
    Values of `context` that are not None are bound, to tell one call's runs apart.
    """
    if logger is None:
        return []
    info = logger.bind(**{name: each for name, each in context.items() if each is not None}).info

    def forward(record: Record) -> None:
        fields = record.copy()
        info(fields.pop("event"), **fields)

    return [Subscription(forward, globs(log) or ["*"])]
