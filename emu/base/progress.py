"""A progress display on standard error, which leaves nothing behind."""

from typing import Any


def progress_display(counted: bool, **options: Any) -> Any:
    """A rich `Progress` that shows "3/8" if `counted`, and a percentage if not."""
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn() if counted else progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        **options,
    )
