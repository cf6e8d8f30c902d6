"""What the app remembers between requests: the most recent of each kind, in memory alone."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class Recent(Generic[T]):
    """Forgets what was used longest ago, once the sizes add to more than `most`. Safe to share between threads."""

    def __init__(self, most: int, size: Callable[[T], int] = lambda _: 1) -> None:
        self._room, self._size = most, size
        self._values: dict[str, T] = {}
        self._lock = threading.Lock()

    def get(self, key: str) -> T | None:
        with self._lock:
            if key in self._values:
                self._values[key] = self._values.pop(key)
            return self._values.get(key)

    def put(self, key: str, value: T) -> None:
        with self._lock:
            if key in self._values:
                self._room += self._size(self._values.pop(key))
            self._values[key] = value
            self._room -= self._size(value)
            while self._room < 0:
                self._room += self._size(self._values.pop(next(iter(self._values))))
