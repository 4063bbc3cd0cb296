"""Compiles with numba, late and once.

Importing numba takes longer than rating a small file, so functions stay plain Python until an entry
point is given enough work. Both ways run the same source and give the same bits.
"""

import hashlib
import inspect
import logging
import threading
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import Any, ClassVar, Final, Generic, ParamSpec, TypeVar, cast

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

INTERPRETED_BUDGET: Final = 100
"""Units of work, each about a millisecond in Python, after which compiled code is the quicker way."""

# Without numba's runtime, code cannot allocate, and passing an array costs no reference counting.
# A wrapper for C callers would only add to the time that compiling takes.
_OPTIONS: Final = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_unregistered: list[tuple[Callable[..., Any], bool]] = []
_lock = threading.Lock()


def helper(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Lets compiled code call `function`."""
    _unregistered.append((function, False))
    return function


def inlined(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A `helper` whose call would cost more than its body."""
    _unregistered.append((function, True))
    return function


class EntryPoint(Generic[Arguments, Result]):
    """A function that Python calls. It releases the GIL once compiled."""

    always_compile: ClassVar[bool] = False
    """Set by a long-running process, which would rather compile at its start."""

    releases_gil: ClassVar[bool] = True

    def __init__(self, function: Callable[Arguments, Result]) -> None:
        self.interpreted = function
        self._budget: float = INTERPRETED_BUDGET

    def sized(self, work: float) -> Callable[Arguments, Result]:
        """The quicker way to do `work` more units."""
        self._budget -= work
        return self.interpreted if self._budget > 0 and not EntryPoint.always_compile else self.compiled

    def bound(self, *example: Any) -> Callable[Arguments, Result]:
        """The compiled code for arguments of exactly these types, called without numba checking them."""
        import numba

        if numba.config.DISABLE_JIT:
            return self.interpreted
        dispatcher: Any = self.compiled
        return cast(Callable[Arguments, Result], dispatcher.compile(tuple(map(numba.typeof, example))))

    @cached_property
    def compiled(self) -> Callable[Arguments, Result]:
        import numba
        from numba.extending import register_jitable

        with _lock:
            _announce_compilation()
            while _unregistered:
                function, inline = _unregistered.pop()
                register_jitable(forceinline=inline, **_OPTIONS)(function)
            chosen = numba.config.CACHE_DIR
            numba.config.CACHE_DIR = str(_cache_directory(chosen, Path(inspect.getfile(self.interpreted))))
            try:
                compiled = numba.njit(cache=True, nogil=self.releases_gil, **_OPTIONS)(self.interpreted)
            finally:
                numba.config.CACHE_DIR = chosen
        return cast(Callable[Arguments, Result], compiled)


class BriefEntryPoint(EntryPoint[Arguments, Result]):
    """One that takes microseconds. Another thread could keep a released GIL for far longer than that."""

    releases_gil = False


def _cache_directory(chosen: str, source: Path) -> Path:
    """numba misses edits to a callee in another file, so the directory is named after all the sources."""
    from platformdirs import user_cache_path

    files = sorted({*Path(__file__).parent.glob("*.py"), *source.parent.glob("*.py")})
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]
    return (Path(chosen) if chosen else user_cache_path("skillstream")) / digest


@cache
def _announce_compilation() -> None:
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        announced = False

        def on_start(self, compilation: Any) -> None:
            if not self.announced and compilation.data["dispatcher"].__module__.startswith(__package__):
                self.announced = True
                logging.getLogger(__name__).warning("Compiling the numerical core; later runs reuse it.")

        def on_end(self, compilation: Any) -> None:
            pass

    event.register("numba:compile", Announcer())
