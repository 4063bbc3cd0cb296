"""`skillstream schemas`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from stream.cli import options

app = typer.Typer()


@app.command()
def schemas(
    name: Annotated[
        Literal["asyncapi", "event", "forecast", "rating", "alert", "rejected"],
        typer.Argument(help="The AsyncAPI document, or one kind of record's JSON Schema."),
    ] = "asyncapi",
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write them all to this folder.")] = None,
    prefix: options.Prefix = options.DEFAULT_PREFIX,
) -> None:
    """Print the AsyncAPI document or a JSON Schema."""
    import json

    from stream.events.schemas import documents
    from stream.files.source import FileError

    texts = {title: json.dumps(document, indent=2) + "\n" for title, document in documents(prefix).items()}
    if out is None:
        print(texts[name], end="")
        return
    try:
        out.mkdir(parents=True, exist_ok=True)
        for title, text in texts.items():
            (out / f"{title}.json").write_text(text)
    except OSError as error:
        raise FileError(f"cannot write to {out}: {error.strerror}") from None
