"""A bound on what is remembered of a document's names."""

from typing import Any, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")

ENTRY_SIZE = 200  # roughly the bytes of a dictionary's entry
ELEMENT_SIZE = 2500  # and of a resolved element, without its names


class Caches:
    """Dictionaries that are all emptied when together they hold too much.

    Any thread may empty them, so read an entry once, with `get`.
    """

    def __init__(self, capacity: int = 1 << 24) -> None:
        self.capacity = capacity  # in bytes, roughly
        self.size = 0
        self.filled: dict[int, dict[Any, Any]] = {}

    def keep(self, cache: dict[Key, Value], key: Key, value: Value, size: int) -> Value:
        self.grow(ENTRY_SIZE + size)
        cache[key], self.filled[id(cache)] = value, cache
        return value

    def grow(self, size: int) -> None:
        """Count bytes that a cached value holds."""
        self.size += size
        if self.size > self.capacity:
            filled, self.filled, self.size = self.filled, {}, size
            for each in list(filled.values()):
                each.clear()
