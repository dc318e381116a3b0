"""What a scan gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from indexer.formats.running_text import Stretch
from indexer.text.finding import apart


@dataclass(frozen=True, kw_only=True)
class Find:
    """One phrase where it stands: `text[start:end]` is `match`."""

    phrase: str
    match: str
    start: int
    end: int
    score: float | None
    reading: str | None
    confidence: float | None
    reason: str | None
    variant: bool  # its words are parted, or it lacks an article, so `count` would not count it
    line: int  # from 1
    column: int  # from 0
    document: str | None  # if the file is not plain text; offsets and lines are then within the document
    left: str = field(repr=False)
    right: str = field(repr=False)
    method: str


@dataclass(frozen=True)
class Scanned:
    stretch: Stretch
    finds: Sequence[Find]

    def pieces(self) -> Iterator[tuple[str, Find | None]]:
        """The whole text, cut at the finds. Of those that overlap, an idiom is shown, and then the longest."""
        written, start = self.stretch.written, self.stretch.start
        ranked = sorted(self.finds, key=lambda find: (find.reading != "idiomatic", find.start - find.end))
        at = 0
        for find in apart(ranked, lambda find: range(find.start, find.end)):
            yield written[at : find.start - start], None
            yield find.match, find
            at = find.end - start
        yield written[at:], None
