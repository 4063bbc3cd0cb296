"""Files through the state machine, with no servers."""

from collections.abc import Callable, Iterator

from stream.events.outputs import Output, Rejected
from stream.files.reading import read_events
from stream.files.source import Complaints, Source
from stream.files.spellings import warn_of_alike
from stream.league.processor import Processor
from stream.models.config import Config


def replay(
    source: Source, config: Config, processor: Processor, advance: Callable[[int], None] | None = None
) -> Iterator[list[Output]]:
    """Yields each batch's outputs, and warns of each rejection. `advance` is told each batch's size."""
    with Complaints(source) as complaints:
        for batch in read_events(source, config):
            rejected = processor.counts.rejected
            outputs = processor.process(batch)
            if processor.counts.rejected > rejected:
                for output in outputs:
                    if isinstance(output, Rejected):
                        event = batch[output.offset - batch[0].offset]
                        complaints.add(event.file, event.line, output.reason)
            if advance:
                advance(len(batch))
            yield outputs
    warn_of_alike(processor.leagues, "leagues", source)
    teams = {team for league in processor.leagues for team in processor.league(league).roster.teams}
    warn_of_alike(teams, "teams", source)
