"""`skillstream rejected list` and `skillstream rejected resend`"""

import sys
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from stream.cli import options
from stream.cli.terminal import warn
from stream.events.errors import SkillstreamError

if TYPE_CHECKING:
    from stream.service.rejected import Rejection, Selection

app = typer.Typer()
rejected = typer.Typer(no_args_is_help=True)
app.add_typer(rejected, name="rejected", help="List the records that workers rejected, or send them again.")

Reason = Annotated[str, Option(metavar="TEXT", help="Only reasons that contain this.", show_default=False)]
Since = Annotated[str | None, Option(metavar="TIME", help="Only records rejected since this date or time.")]


@rejected.command("list")
def list_rejected(
    league: options.League = None,
    reason: Reason = "",
    since: Since = None,
    limit: Annotated[int, Option(min=1, help="The table shows this many of the newest.")] = 50,
    json: Annotated[bool, Option("--json", help="Print every one as a JSON line.")] = False,
    originals: Annotated[
        bool, Option("--originals", help="Print just the events, to mend and publish.")
    ] = False,
    kafka: options.Kafka = options.DEFAULT_KAFKA,
    prefix: options.Prefix = options.DEFAULT_PREFIX,
) -> None:
    """Show rejected records, with their reasons."""
    from stream.service.connections import Kafka
    from stream.service.rejected import read_rejections
    from stream.service.tasks import run_command
    from stream.service.topics import Topics

    found = read_rejections(Kafka(kafka), Topics(prefix), _select([], league, reason, since))
    run_command(_print_lines(found, originals) if json or originals else _print_newest(found, limit))


@rejected.command()
def resend(
    ids: Annotated[list[str] | None, Argument(help="As `rejected list` shows them.")] = None,
    everything: Annotated[bool, Option("--all", help="Every record that the filters match.")] = False,
    league: options.League = None,
    reason: Reason = "",
    since: Since = None,
    kafka: options.Kafka = options.DEFAULT_KAFKA,
    prefix: options.Prefix = options.DEFAULT_PREFIX,
) -> None:
    """Send rejected records again, with the right key and partition.

    An event without a revision replaces whatever was sent for its match since.
    """
    from stream.service.connections import Kafka
    from stream.service.rejected import send_again
    from stream.service.tasks import run_command
    from stream.service.topics import Topics

    if bool(ids) == everything:
        raise SkillstreamError("give either the ids of the records to send, or --all")
    selection = _select(ids or [], league, reason, since)
    sent = run_command(send_again(Kafka(kafka), Topics(prefix), selection, warn))
    print(f"Sent {sent:,} record{'' if sent == 1 else 's'} again.")


def _select(ids: list[str], league: str | None, reason: str, since: str | None) -> "Selection":
    from stream.events.times import parse_time
    from stream.service.rejected import Selection

    return Selection(frozenset(ids), league, reason, parse_time(since) if since else 0)


async def _print_lines(rejections: AsyncIterator["Rejection"], originals: bool) -> None:
    from stream.events.outputs import encode
    from stream.events.times import format_time

    async for each in rejections:
        if not originals:
            line = encode({"id": each.id, "time": format_time(each.time), "record": each.record})
        elif original := each.record.original_bytes:
            line = b" ".join(original.splitlines())
        else:
            continue
        sys.stdout.buffer.write(line + b"\n")


async def _print_newest(rejections: AsyncIterator["Rejection"], limit: int) -> None:
    import heapq

    from stream.cli.tables import print_table
    from stream.events.times import format_time

    count = 0
    newest: list[tuple[float, int, Rejection]] = []
    async for each in rejections:
        count += 1
        (heapq.heappush if count <= limit else heapq.heappushpop)(newest, (each.time, count, each))
    if newest:
        rows = (
            (each.id, format_time(int(time)), each.record.league, each.record.reason)
            for time, _, each in sorted(newest)
        )
        print_table(("Id", "Rejected at", "League", "Reason"), rows)
    print(f"{count:,} rejected" + (f"; the newest {limit:,} are shown." if count > limit else "."))
