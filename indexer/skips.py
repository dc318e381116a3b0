"""Counting the records of a file that could not be read, and showing the first few."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from indexer.formats.records import Skipped
from indexer.progress import say

Record = TypeVar("Record")

_SHOWN = 5


@dataclass
class SkipCounter:
    path: Path | str
    count: int = 0

    def note(self, record: Skipped) -> None:
        self.count += 1
        if self.count <= _SHOWN:
            say(f"Skipped {self.path}, {record.unit} {record.position}: {record.reason}")

    def sift(self, records: Iterable[Record | Skipped]) -> Iterator[Record]:
        for record in records:
            if isinstance(record, Skipped):
                self.note(record)
            else:
                yield record
