"""Shares fixed pieces of work among threads."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Piece = TypeVar("Piece")
Result = TypeVar("Result")


class Crew(ThreadPoolExecutor):
    """The caller's thread and `size` − 1 others. A future for each piece would cost more than a small one."""

    def __init__(self, size: int) -> None:
        super().__init__(max(size - 1, 1), "smoother")
        self.size = size

    def share(self, task: Callable[[Piece, int], Result], pieces: Sequence[Piece]) -> list[Result]:
        """Calls `task` with each piece and the number of its thread. Results are in the pieces' order.

        Thread n starts with piece n, and never gets an earlier one.
        """
        threads = min(self.size, len(pieces))
        waiting = deque(range(threads, len(pieces)))
        results: dict[int, Result] = {}

        def work(thread: int) -> None:
            index = thread
            while index < len(pieces):
                results[index] = task(pieces[index], thread)
                try:
                    index = waiting.popleft()
                except IndexError:
                    return

        others = [self.submit(work, thread) for thread in range(1, threads)]
        work(0)
        for other in others:
            other.result()
        return [results[index] for index in range(len(pieces))]
