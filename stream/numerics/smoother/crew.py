"""Shares fixed pieces of work among threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from queue import Empty, SimpleQueue
from typing import TypeVar

Piece = TypeVar("Piece")
Result = TypeVar("Result")


class Crew(ThreadPoolExecutor):
    """The caller's thread and `size` − 1 others. A future for each piece would cost more than a small one."""

    def __init__(self, size: int) -> None:
        super().__init__(max(size - 1, 1), "smoother")
        self.size = size

    def share(self, task: Callable[[Piece, int], Result], pieces: Sequence[Piece]) -> list[Result]:
        """Calls `task` with each piece and the number of the thread. Results are in the pieces' order."""
        waiting: SimpleQueue[int] = SimpleQueue()
        for index in range(len(pieces)):
            waiting.put(index)
        results: dict[int, Result] = {}

        def work(thread: int) -> None:
            while True:
                try:
                    index = waiting.get_nowait()
                except Empty:
                    return
                results[index] = task(pieces[index], thread)

        others = [self.submit(work, thread) for thread in range(1, min(self.size, len(pieces)))]
        work(0)
        for other in others:
            other.result()
        return [results[index] for index in range(len(pieces))]
