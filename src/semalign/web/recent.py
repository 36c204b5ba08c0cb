"""What a page has sent ahead of the requests that name it."""

import secrets
from collections import deque
from typing import Generic, TypeVar

from fastapi import HTTPException

T = TypeVar("T")


class Recent(Generic[T]):
    """The last few values, each under a random key. `gone` is the message for a forgotten one."""

    def __init__(self, size: int, gone: str) -> None:
        self._pairs = deque[tuple[str, T]](maxlen=size)
        self._gone = gone

    def add(self, value: T) -> str:
        """Keep a value, and return its key."""
        key = secrets.token_hex(8)
        self._pairs.append((key, value))
        return key

    def __getitem__(self, key: str) -> T:
        values = dict(self._pairs.copy())  # Another thread may add one meanwhile.
        if key not in values:
            raise HTTPException(404, self._gone)
        return values[key]
