"""Reads xlsx and Parquet in a process of its own, with its memory and time capped.

Their decoders trust the sizes that a file states, so a damaged file can make them panic or abort.
"""

import os
import pickle
import subprocess
import sys
from dataclasses import replace
from typing import Final

from stream.files import limits
from stream.files.grids import Grid, read_parquet
from stream.files.opening import Format, OpenFile
from stream.files.source import FileError, Source

_KINDS: Final = {"workbook": "xlsx workbook", "parquet": "Parquet file"}


def read_binary(file: OpenFile, source: Source) -> list[Grid]:
    request = pickle.dumps((file.name, file.format, file.read(), replace(source, warn=print)))
    # Each thread's stack counts towards the cap.
    settings = {
        "PYTHONPATH": os.pathsep.join(sys.path),
        "POLARS_MAX_THREADS": "2",
        "OPENBLAS_NUM_THREADS": "1",
    }
    command = [sys.executable, "-P", "-m", __name__]
    done = subprocess.run(command, input=request, capture_output=True, env=os.environ | settings)
    if done.returncode:
        raise FileError(
            f"{file.name} takes far more memory or time than its size explains; "
            "it is damaged, or has a stray cell far from the table"
        )
    reply: tuple[list[Grid] | FileError, list[str]] = pickle.loads(done.stdout)
    grids, warnings = reply
    if isinstance(grids, FileError):
        raise grids
    for warning in warnings:
        source.warn(warning)
    return grids


def _serve() -> None:
    name, kind, data, source = pickle.load(sys.stdin.buffer)
    _cap_resources(len(data))
    warnings: list[str] = []
    grids = _decode(name, kind, data, replace(source, warn=warnings.append))
    pickle.dump((grids, warnings), sys.stdout.buffer)


def _decode(name: str, kind: Format, data: bytes, source: Source) -> list[Grid] | FileError:
    try:
        if kind == "parquet":
            return [read_parquet(name, data)]
        from stream.files.workbooks import read_workbook

        return read_workbook(name, data, source)
    except FileError as error:
        return error
    except BaseException as error:  # A panic in Rust is not an Exception
        cause = str(error).partition("\n")[0][:200]
        return FileError(f"{name} is not a readable {_KINDS[kind]}: {cause}")


def _cap_resources(size: int) -> None:
    if sys.platform != "linux":  # Elsewhere the cap on memory does not hold
        return
    import resource

    caps = {
        resource.RLIMIT_DATA: limits.DECODER_BYTES + limits.DECODER_BYTES_PER_BYTE * size,
        resource.RLIMIT_CPU: limits.DECODER_SECONDS + limits.DECODER_SECONDS_PER_MIB * (size >> 20),
        resource.RLIMIT_CORE: 0,
    }
    for kind, cap in caps.items():
        present, _ = resource.getrlimit(kind)
        lowest = cap if present == resource.RLIM_INFINITY else min(cap, present)
        resource.setrlimit(kind, (lowest, lowest))


if __name__ == "__main__":
    _serve()
