"""A sequence that may be too large for memory, in a temporary file with no name, which no crash leaves behind."""

import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Generic, TypeVar

T = TypeVar("T")


class Spool(Generic[T]):
    """Written once, and then read in parts, by one reader at a time."""

    def __init__(self, values: Iterable[T], part_size: int) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._parts = self._length = 0
        remaining = iter(values)
        while part := list(islice(remaining, part_size)):
            pickle.dump(part, self._file)
            self._parts, self._length = self._parts + 1, self._length + len(part)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[T]:
        return (value for part in self.parts() for value in part)

    def parts(self) -> Iterator[list[T]]:
        self._file.seek(0)
        for _ in range(self._parts):
            yield pickle.load(self._file)
