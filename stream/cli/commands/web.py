"""`skillstream web`"""

from typing import Annotated

import typer
from typer import Option

from stream.cli import options
from stream.cli.commands.worker import LogFormat, LogLevel

app = typer.Typer()

DEFAULT_PORT = 8765
Port = Annotated[int, Option(envvar="SKILLSTREAM_WEB_PORT", min=0, max=65535, help="0 takes any free port.")]


@app.command()
def web(
    host: Annotated[
        str, Option(envvar="SKILLSTREAM_WEB_HOST", help="Any but loopback needs a token or --public.")
    ] = "127.0.0.1",
    port: Port = DEFAULT_PORT,
    public: Annotated[
        bool, Option("--public", envvar="SKILLSTREAM_WEB_PUBLIC", help="Let anyone who can connect read.")
    ] = False,
    allow_host: Annotated[
        list[str] | None,
        Option(envvar="SKILLSTREAM_WEB_ALLOW_HOST", metavar="NAME", help="A name to answer to. Repeatable."),
    ] = None,
    kafka: options.Kafka = options.DEFAULT_KAFKA,
    redis: options.Redis = options.DEFAULT_REDIS,
    prefix: options.Prefix = options.DEFAULT_PREFIX,
    log_level: LogLevel = "info",
    log_format: LogFormat = "auto",
) -> None:
    """Serve the dashboard, the HTTP API and the event stream.

    To require a token, set SKILLSTREAM_WEB_TOKEN, or SKILLSTREAM_WEB_TOKEN_FILE to a file that holds it.
    """
    from stream.service.connections import Kafka
    from stream.service.logs import configure_logging
    from stream.service.secrets import read_secret
    from stream.service.topics import Topics
    from stream.web.access import Access
    from stream.web.running import run_until_stopped, serve

    access = Access(host, read_secret("SKILLSTREAM_WEB_TOKEN"), public, tuple(allow_host or ()))
    configure_logging(log_level, log_format)
    run_until_stopped(serve(Kafka(kafka), redis, Topics(prefix), access, port))
