"""A phrase's occurrences, each in its sentence: all of them, or a uniform sample."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from xxhash import xxh3_64_intdigest

from indexer.batching import batched
from indexer.corpus.reader import CorpusReader, Patterns
from indexer.spool import Kept, Spool
from indexer.text.locating import Excerpt, Text
from indexer.text.windows import Window

# Occurrences in one document resemble one another. A book, or a corpus in one text file, counts as many documents.
STRETCH_WORDS = 10_000
# Of a more frequent phrase, about this many occurrences are read, to draw from and to see how they cluster.
POOL = 5_000
_PAGE = 1_000


@dataclass(frozen=True, slots=True)
class Occurrence:
    """`left`, `match` and `right` are its sentence, as far as that lies in the window. The rest is on either side."""

    before: str
    left: str
    match: str
    right: str
    after: str
    document: str
    title: str | None
    url: str | None
    fields: dict[str, Any]
    stretch: tuple[int, ...]  # of its document
    width: int  # of its window, in words a side

    @property
    def sentence(self) -> Excerpt:
        return Excerpt(self.left + self.match + self.right, len(self.left), len(self.left) + len(self.match))


@dataclass(frozen=True)
class Draw:
    count: int  # of all the occurrences
    words: int  # in the documents that were searched
    burstiness: float  # how many occurrences an occurrence's stretch holds, on average
    occurrences: Kept[Occurrence]


def draw(reader: CorpusReader, patterns: Patterns, width: int, size: int | None, spool: Spool) -> Draw:
    """`size` occurrences, or all if that is None. A repeat has the same chance as any other."""
    (count,) = reader.counts([patterns])
    share = min(max(POOL, 2 * (size or 0)) / max(count, 1), 1)
    pool = list(reader.thinned(share).every_window(patterns, width, _PAGE)) if count else []
    chosen: Iterable[Window]
    if size is None:
        chosen = pool if share == 1 else reader.every_window(patterns, width, _PAGE)
    else:
        chosen = [pool[number] for _, number in heapq.nsmallest(size, zip(_lots(pool), range(len(pool)), strict=True))]
    return Draw(count, reader.words, _burstiness(pool, share), spool.keep(in_sentences(reader, chosen, width)))


def _lots(windows: Iterable[Window]) -> Iterator[int]:
    """A number for each that is as good as random, and comes from the text alone. Copies lie side by side."""
    for passage, own in groupby(windows, lambda window: window.passage["sample"]):
        for number, _ in enumerate(own):
            yield xxh3_64_intdigest(f"{passage} {number}".encode())


def _stretch(window: Window) -> tuple[int, ...]:
    return *window.document, window.passage["place"] // STRETCH_WORDS


def _burstiness(pool: list[Window], share: float) -> float:
    """Thinning keeps an occurrence's fellows in its own passage, but only `share` of those in the others."""
    in_stretch = sum(n * n for n in Counter(map(_stretch, pool)).values())
    in_passage = sum(n * n for n in Counter((*each.document, each.passage["place"]) for each in pool).values())
    return (in_passage + (in_stretch - in_passage) / share) / len(pool) if pool else 1


def in_sentences(reader: CorpusReader, windows: Iterable[Window], width: int) -> Iterator[Occurrence]:
    for page in batched(windows, _PAGE):
        documents = reader.documents(page)
        for window in page:
            left, match, right = window.as_written()
            text, start, end = left + match + right, len(left), len(left) + len(match)
            first, last = Text.of(text).sentence_around(start, end, width)
            pieces = text[:first], text[first:start], match, text[end:last], text[last:]
            yield Occurrence(*pieces, *documents[window.document], _stretch(window), width)
