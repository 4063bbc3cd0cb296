"""`skillstream replay`: the worker's processing, from files to standard output."""

import os
import sys

import typer

from stream.cli.inputs import Source, reads_files
from stream.cli.options import ConfigFile, Preset, load_config

app = typer.Typer()


@app.command()
@reads_files
def replay(source: Source, preset: Preset = None, config_file: ConfigFile = None) -> None:
    """Process files as the worker would, with no servers.

    Every forecast, rating, alert and rejection is printed as a line of JSON.
    """
    from stream.cli.progress import progress
    from stream.events.outputs import encode_lines
    from stream.files import replaying
    from stream.league.processor import Processor

    config = load_config(preset, config_file)
    # Through a pipe, the output may well be on its way to the same terminal as the bar.
    with progress("Events", show=sys.stdout.seekable() and not sys.stdout.isatty()) as bar:
        try:
            for outputs in replaying.replay(source, config, Processor(config), bar.advance):
                sys.stdout.buffer.write(encode_lines(outputs))
                sys.stdout.buffer.flush()
        except BrokenPipeError:  # The reader has all it wants; Python must not flush again as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
