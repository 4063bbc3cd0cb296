"""The arguments and options of every command that reads files."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from stream.cli.terminal import warn
from stream.files.source import DateOrder, DecimalMark, Source

__all__ = ["Source", "pairs_from", "reads_files"]

_FILES = Annotated[
    list[Path] | None,
    Argument(
        metavar="FILE...",
        show_default=False,
        help="Tables (CSV, xlsx, Parquet) or events (JSON Lines), plain or gzipped; - is standard input.",
    ),
]
_OPTIONS: dict[str, Any] = {
    "columns": Annotated[
        list[str] | None,
        Option("--map", metavar="FIELD=COLUMN", help="Name an unusual column, as in home=Host. Repeatable."),
    ],
    "constants": Annotated[
        list[str] | None,
        Option("--set", metavar="FIELD=VALUE", help="Give every row a value, as in league=epl. Repeatable."),
    ],
    "date_order": Annotated[
        DateOrder | None, Option("--date-order", help="How to read 01/02/03, where the column does not show.")
    ],
    "decimal": Annotated[
        DecimalMark | None, Option("--decimal", help="The decimal mark, where the table does not show.")
    ],
    "time_zone": Annotated[
        str | None,
        Option("--time-zone", metavar="ZONE", help="Of a table's times, as in Europe/Paris. [default: UTC]"),
    ],
    "encoding": Annotated[
        str | None, Option("--encoding", metavar="NAME", help="The text encoding, as in cp1250.")
    ],
    "sheet": Annotated[str | None, Option("--sheet", metavar="NAME", help="Read only this worksheet.")],
    "skip_bad_rows": Annotated[
        bool, Option("--skip-bad-rows", help="Report a table's bad rows and go on, rather than stop.")
    ],
}


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Fills a command's `source` parameter from FILE arguments and the reading options.

    FILE is optional if the parameter has a default.
    """

    @functools.wraps(command)
    def with_source(source: list[Path] | None, **arguments: Any) -> None:
        options = {name: arguments.pop(name) for name in _OPTIONS}
        options["columns"] = pairs_from("--map", options["columns"])
        options["constants"] = pairs_from("--set", options["constants"])
        command(source=Source(source, warn=warn, **options) if source else None, **arguments)

    parameters = dict(inspect.signature(command, eval_str=True).parameters)
    parameters["source"] = parameters["source"].replace(annotation=_FILES)
    for name, annotation in _OPTIONS.items():
        default = False if name == "skip_bad_rows" else None
        parameters[name] = inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
        )
    with_source.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    with_source.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
    return with_source


def pairs_from(option: str, given: list[str] | None) -> dict[str, str]:
    pairs = {}
    for text in given or ():
        # `a=b,c=d` is two pairs, but a comma alone may be part of a name.
        pieces = text.split(",")
        for pair in pieces if all("=" in piece for piece in pieces) else [text]:
            field, equals, value = pair.partition("=")
            if not (field.strip() and equals):
                raise BadParameter(f"{pair!r} should be a field, then =, then a name", param_hint=option)
            pairs[field.strip()] = value.strip()
    return pairs
