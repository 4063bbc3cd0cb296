"""A mapping that stays sorted and, if asked, bounded."""

from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

from sortedcontainers import SortedList

Item = TypeVar("Item")


class Ranked(Generic[Item]):
    """Items by name, in the order of `key` and then name. Past `limit`, the first in that order go."""

    def __init__(self, key: Callable[[Item], Any], limit: int | None = None) -> None:
        self._key = key
        self._limit = limit
        self._items: dict[str, Item] = {}
        self._order: SortedList[tuple[Any, str]] = SortedList()

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[Item]:
        return self.between(0, len(self))

    def __reversed__(self) -> Iterator[Item]:
        return (self._items[name] for _, name in reversed(self._order))

    def between(self, start: int, stop: int) -> Iterator[Item]:
        return (self._items[name] for _, name in self._order.islice(start, stop))

    def get(self, name: str) -> Item | None:
        return self._items.get(name)

    def position(self, name: str) -> int:
        return self._order.index((self._key(self._items[name]), name))

    def put(self, name: str, item: Item) -> None:
        self.pop(name)
        self._items[name] = item
        self._order.add((self._key(item), name))
        if self._limit is not None and len(self._items) > self._limit:
            del self._items[self._order.pop(0)[1]]

    def pop(self, name: str) -> Item | None:
        item = self._items.pop(name, None)
        if item is not None:
            self._order.remove((self._key(item), name))
        return item
