"""Keep results in memory for a server's later requests, where `lru_cache` does not fit."""

from typing import Generic, TypeVar

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")
_MAX_BYTES = 20_000_000
# What a key and its place take, roughly.
_ENTRY_BYTES = 500


class Recent(Generic[_Key, _Value]):
    """A cache that empties itself when full. A key must name all that its value depends on."""

    def __init__(self) -> None:
        self._values: dict[_Key, _Value] = {}
        self._bytes = 0

    def get(self, key: _Key) -> _Value | None:
        return self._values.get(key)

    def put(self, key: _Key, value: _Value, size: int) -> None:
        """Keep a value that takes about `size` bytes."""
        if self._bytes > _MAX_BYTES:
            self._values.clear()
            self._bytes = 0
        self._values[key] = value
        self._bytes += _ENTRY_BYTES + size
