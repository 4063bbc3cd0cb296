"""The file that a model is saved in: MessagePack, with its format's name and version first."""

import os
from pathlib import Path
from typing import Final, NamedTuple

import msgspec

from stream.events.errors import SkillstreamError
from stream.league.stored import Stored
from stream.models import config
from stream.models.config import Config

FORMAT: Final = "skillstream-model"
VERSION: Final = 1


class Saved(NamedTuple):
    config: Config
    serial: int
    """The number of the last match id that the model made up."""
    entries: list[Stored]


class _Header(msgspec.Struct):
    format: str
    version: int


class _File(_Header):
    config: bytes
    serial: int
    entries: list[Stored]


def write(path: str | os.PathLike[str], saved: Saved) -> None:
    """A failure leaves any earlier file whole."""
    target = Path(path)
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(msgspec.msgpack.encode(_File(FORMAT, VERSION, config.dumps(saved.config), *saved[1:])))
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def read(path: str | os.PathLike[str]) -> Saved:
    raw = Path(path).read_bytes()
    try:
        header = msgspec.msgpack.decode(raw, type=_Header)
        if header.format != FORMAT:
            raise SkillstreamError(f"{path} is not a saved model")
        if header.version > VERSION:
            raise SkillstreamError(
                f"{path} has format version {header.version}, which needs a newer skillstream"
            )
        file = msgspec.msgpack.decode(raw, type=_File)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise SkillstreamError(f"{path} is not a saved model, or is damaged: {error}") from None
    return Saved(config.loads(file.config), file.serial, file.entries)
