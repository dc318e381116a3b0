"""Cutting documents into passages: a few whole sentences, with the words around them."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import NotRequired, TypedDict

import numpy as np
import orjson
from xxhash import xxh3_64_intdigest

from indexer.text.tokens import tokenise
from indexer.text.word_arrays import Hashes, Packed, word_array

PASSAGE_WORDS = 128
MAX_PASSAGE_WORDS = 320
# The most words that one occurrence can span, with its slots filled.
MAX_SPAN = 32

SECTION_CHARACTERS = 1_000_000
_SECTION_CONTEXT = 20_000

# A sentence too long for one passage is cut, and the passage before the cut runs on over the words
# after it, so that it holds every occurrence that starts in it. Those words are indexed once more, alone,
# as a seam, whose occurrences are subtracted. A seam has this in place of a hash.
SEAM = -1


class Passage(TypedDict):
    """One document of the search index."""

    part: int  # the ledger's unit, which decides whether a query sees this passage
    sample: int  # a hash of the words: sorting by it gives a uniform sample
    sentences: list[str]  # the indexed words
    document: int  # its number in its file
    length: NotRequired[int]  # how many words are its own
    place: NotRequired[int]  # rises through the file, and orders passages with the same words
    before: NotRequired[str]  # the words on either side, stored but not indexed
    after: NotRequired[str]
    words: NotRequired[int]  # if it runs on over a seam, how many of the indexed words are its own
    text: NotRequired[str]  # all of the above, as written
    span: NotRequired[tuple[int, int]]  # where its own words lie in `text`


@dataclass(frozen=True, slots=True)
class Section:
    """A document, or a stretch of a long one. It owns the words that start in `text[start:end]`."""

    part: int
    number: int  # in its file
    document: int
    text: str
    start: int
    end: int


@dataclass(frozen=True)
class Tally:
    passages: int
    indexed_words: Packed
    seam_words: Packed  # which are among the indexed words twice
    pairs: Hashes


def own_text(passage: Passage) -> str:
    """A passage's own words as written, with the punctuation that follows them."""
    return passage["text"][slice(*passage["span"])]


def stretches(chunks: Iterable[str]) -> Iterator[tuple[str, int, int]]:
    """Cut a text of any length into (text, start, end), wherever the chunks that it came in were cut."""
    text, start = "", 0
    for chunk in chunks:
        text += chunk
        while len(text) >= (end := start + SECTION_CHARACTERS) + _SECTION_CONTEXT:
            yield text[: end + _SECTION_CONTEXT], start, end
            start = min(end, _SECTION_CONTEXT)
            text = text[end - start :]
    yield text, start, len(text)


def prepare(sections: Sequence[Section], window: int) -> tuple[list[bytes], dict[int, Tally]]:
    """The passages of these sections as JSON, and what each part gains by them."""
    lines: list[bytes] = []
    tallies = {}
    for part, group in groupby(cut_passages(sections, window), key=itemgetter("part")):
        passages = list(group)
        lines += map(orjson.dumps, passages)
        indexed = word_array(
            " ".join([text for each in passages if each["sample"] != SEAM for text in each["sentences"]])
        )
        seams = word_array(" ".join([each["sentences"][0] for each in passages if each["sample"] == SEAM]))
        tallies[part] = Tally(len(passages), indexed.counted(), seams.counted(), indexed.pair_hashes())
    return lines, tallies


def cut_passages(sections: Sequence[Section], window: int) -> Iterator[Passage]:
    text = "\n".join(section.text for section in sections)
    tokens = tokenise(text)
    openings = [*np.flatnonzero(tokens.opens_sentence).tolist(), len(tokens)]
    offset = 0
    for section in sections:
        limit = offset + len(section.text)
        bounds = [offset, offset + section.start, offset + section.end, limit]
        low, first, last, high = np.searchsorted(tokens.starts, bounds).tolist()
        while first < last:
            end = min(openings[bisect_left(openings, min(first + PASSAGE_WORDS, last))], last)
            end = min(end, first + MAX_PASSAGE_WORDS)
            run_on = min(openings[bisect_left(openings, end)], end + MAX_SPAN - 1)
            edges = (max(low, first - window), first, end, run_on, min(high, run_on + window))
            a, b, c, d, e = [tokens.starts.item(word) if word < high else limit for word in edges]
            # The quote or bracket that opens a document belongs to its first passage.
            a = offset if edges[0] == low else a
            indexed = tokens.between(b, d).rstrip()
            passage = Passage(
                part=section.part,
                sample=xxh3_64_intdigest(indexed.encode()) >> 11,  # 53 bits are exact in any JSON reader
                document=section.document,
                place=section.number * SECTION_CHARACTERS + first - low,
                length=end - first,
                span=(b - a, c - a),
                text=text[a:e],
                before=tokens.between(a, b),
                sentences=indexed.split("\n"),
                after=tokens.between(d, e),
            )
            if run_on == end:
                yield passage
            else:
                yield passage | {"words": end - first}
                seam = [tokens.between(c, d).rstrip()]
                yield Passage(part=section.part, sample=SEAM, document=section.document, sentences=seam)
            first = end
        offset = limit + 1
