"""Bounds on what a document's variety may cost, in memory and in time."""

from typing import Any, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class Caches:
    """Dictionaries that are all emptied when together they hold too much.

    Any thread may empty them, so read an entry once, with `get`.
    """

    def __init__(self, capacity: int = 1 << 24) -> None:
        self.capacity = capacity  # in bytes, roughly
        self.size = 0
        self.filled: dict[int, dict[Any, Any]] = {}

    def keep(self, cache: dict[Key, Value], key: Key, value: Value, size: int) -> Value:
        self.grow(size)
        cache[key] = value
        self.filled[id(cache)] = cache
        return value

    def grow(self, size: int) -> None:
        """Count bytes that a cached value holds."""
        self.size += size
        if self.size > self.capacity:
            filled, self.filled, self.size = self.filled, {}, size
            for cache in list(filled.values()):
                cache.clear()


class Allowance:
    """The time that lanes may still spend on learning, and on being called.

    Its unit is the time that the machine takes for one tag. Lanes earn the time that they
    save, and a third of the time that the machine spends on what they leave.
    """

    def __init__(self, most: int) -> None:
        self.most = self.left = most

    def earn(self, time: int) -> None:
        self.left = min(self.most, self.left + time)

    def spend(self, cost: int) -> None:
        self.left -= cost

    def is_spent(self) -> bool:
        return self.left <= 0
