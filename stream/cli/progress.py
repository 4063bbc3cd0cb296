"""Progress bars on standard error, shown only on a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from stream.cli.terminal import printable

if TYPE_CHECKING:
    from rich.progress import Progress


class Bar:
    def __init__(self, display: "Progress | None" = None) -> None:
        self._display = display

    def advance(self, steps: float = 1) -> None:
        if self._display:
            self._display.advance(self._display.task_ids[0], steps)

    def describe(self, description: str) -> None:
        if self._display:
            self._display.update(self._display.task_ids[0], description=printable(description))


@contextmanager
def progress(description: str, total: float | None = None, *, show: bool = True) -> Iterator[Bar]:
    """With no `total`, the bar pulses beside a count. It is erased when the work ends."""
    if not (show and sys.stderr.isatty()):
        yield Bar()
        return

    from rich import progress as bars
    from rich.console import Console

    display = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(text_format_no_percentage="{task.completed:,.0f}"),
        bars.TimeElapsedColumn() if total is None else bars.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    )
    display.add_task(printable(description), total=total)
    with display:
        yield Bar(display)
