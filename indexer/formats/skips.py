"""Counting the records of a file that could not be read, and showing the first few."""

from dataclasses import dataclass, field
from pathlib import Path

from indexer.formats.records import Skipped
from indexer.progress import say

_SHOWN = 5


@dataclass
class SkipCounter:
    path: Path | str
    count: int = 0
    first: list[str] = field(default_factory=list)  # as FILE:POSITION

    def note(self, record: Skipped) -> None:
        self.count += 1
        if self.count <= _SHOWN:
            say(f"Skipped {self.path}, {record.unit} {record.position}: {record.reason}")
            self.first.append(f"{self.path}:{record.position}")
