"""Runs a script on a stage, with the dashboard."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

from stream.events.outputs import Rating
from stream.models.config import Config
from stream.service.connections import Kafka
from stream.service.sender import event_sender
from stream.service.topics import Topics
from stream.web.access import Access
from stream.web.analyses import Analyses
from stream.web.demo.account import Account
from stream.web.demo.script import Script, Send, play
from stream.web.demo.stages import Embedded, OnServers, Servers
from stream.web.model import ReadModel
from stream.web.server import Server


class Show(NamedTuple):
    script: Script
    speed: float
    stay: bool
    say: Callable[[str], None]
    print_ratings: Callable[[list[Rating]], None]

    async def run(self, config: Config, servers: Servers | None, port: int) -> None:
        model = ReadModel()
        stage = OnServers(config, model, servers) if servers else Embedded(config, model)
        server = Server(model, Access(), Analyses(model, stage.state).endpoints())
        account = Account()
        model.listener = lambda output: [self.say(line) for line in account.lines(output)]

        async def perform(send: Send) -> None:
            await play(self.script.opening, send)
            await stage.settle()
            await play(self.script.cues, send, self.speed)
            await stage.settle()
            self.say("")
            views = [
                await stage.state.view(league)
                for league, board in sorted(model.boards.items())
                if board.standings
            ]
            self.print_ratings([rating for view in views for rating in view.table()])
            if self.stay:
                self.say(f"The last match is over. The dashboard stays at {address} until Ctrl-C.")
                await asyncio.Event().wait()

        async with server.listening(port, or_any=True) as address:
            self.say(f"Dashboard: {address}")
            await stage.perform(perform)

    async def feed(self, kafka: str, prefix: str) -> None:
        """Only publishes, for a worker and a dashboard that run elsewhere."""
        topics = Topics(prefix)
        async with event_sender(Kafka(kafka), topics) as sender:
            self.say(f"Publishing to {topics.matches}")
            await play(self.script.opening, sender.send)
            await play(self.script.cues, sender.send, self.speed)
        self.say(f"Published {len(self.script.opening) + len(self.script.cues):,} events.")
