"""Markdown, printed a row at a time so that a run that is cut short keeps what it measured."""

import json
from dataclasses import dataclass
from pathlib import Path

from timing.measuring import Measure

# What each figure is, and its floor and goal.
_TARGETS = {
    "ingest": ("Ingest, against bare bulk", "0.75×", "1.2×"),
    "new": ("`crm` on phrases never seen, against the obvious script", "20×", "50×"),
    "known": ("`crm` on known phrases with new scenarios, against the same", "200×", "500×"),
    "call": ("One warm `crm` call from Python, 95th percentile", "30 ms", "10 ms"),
    "counts": ("Exact counts of perturbations, against one request each", "5×", "20×"),
    "disk": ("Disk that the corpus adds to both stores, against bare bulk", "1.3×", "0.8×"),
}


@dataclass(frozen=True)
class Size:
    number: int
    unit: str

    def __str__(self) -> str:
        return f"{self.number:,} {self.unit}"

    def rate(self, seconds: float) -> str:
        return f"{figure(self.number / seconds)} {self.unit} a second"


@dataclass(frozen=True)
class Targets:
    """The headline figures. They are kept in a file, so that a run in pieces ends with all of them."""

    file: Path

    def record(self, name: str, ours: str, baseline: str, result: str) -> None:
        self.file.write_text(json.dumps(self._recorded() | {name: [ours, baseline, result]}))

    def show(self) -> None:
        recorded = self._recorded()
        heading("Targets", "", "Literality", "Baseline", "Result", "Floor", "Goal")
        for name, (what, floor, goal) in _TARGETS.items():
            row(what, *recorded.get(name, ["", "", "not measured"]), floor, goal)

    def _recorded(self) -> dict[str, list[str]]:
        return json.loads(self.file.read_text()) if self.file.exists() else {}


def heading(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    row(*columns or ("Job", "Input", "Command line", "Peak memory", "Python", "Peak memory"))
    print("|" + "---|" * (len(columns) or 6), flush=True)


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def cells(measure: Measure | None, size: Size | str) -> tuple[str, str]:
    if measure is None:
        return "", ""
    rate = f", {figure(size.number / measure.seconds)} a second" if isinstance(size, Size) else ""
    return duration(measure.seconds) + rate, f"{measure.megabytes:,} MB"


def duration(seconds: float) -> str:
    return f"{figure(seconds)} s" if seconds >= 1 else f"{figure(1000 * seconds)} ms"


def figure(number: float) -> str:
    """To three significant digits."""
    return f"{float(f'{number:.3g}'):,.0f}" if number >= 100 else f"{number:.3g}"
