"""Cutting documents into passages: a few whole sentences, with the words around them."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple, NotRequired, TypedDict

import numpy as np
import orjson
from xxhash import xxh3_64_intdigest

from indexer.text.codes import Coded, decode, encode
from indexer.text.pair_keys import UNKEYED, keys_between
from indexer.text.shapes import shape_of, shaped
from indexer.text.tokens import Tokens, tokenise
from indexer.text.word_arrays import Hashes, Offsets, Packed, spread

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
    coded: list[str]  # the indexed words, by sentence, as codes.py writes them
    pairs: str  # as pair_keys.py makes them
    document: int  # its number in its file
    length: NotRequired[int]  # how many words are its own
    place: NotRequired[int]  # rises through the file, and orders passages with the same words
    before: NotRequired[str]  # the coded words on either side, stored but not indexed
    after: NotRequired[str]
    words: NotRequired[int]  # if it runs on over a seam, how many of the indexed words are its own
    shape: NotRequired[str]  # how all of the above are written, as shapes.py has it
    sentences: NotRequired[list[str]]  # not stored: `decoded` adds them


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
    words: Packed
    pairs: Hashes


def decoded(passage: Passage) -> Passage:
    """The passage with its `sentences`, whose words are separated by spaces."""
    passage["sentences"] = list(map(decode, passage["coded"]))
    return passage


def as_written(passage: Passage) -> tuple[list[str], int]:
    """All of a passage's text as `shaped` gives it, and how many of its words come before its own."""
    before = decode(passage["before"]).split()
    words = before + decode("".join(passage["coded"]) + passage["after"]).split()
    return shaped(words, passage["shape"]), len(before)


def own_text(passage: Passage) -> str:
    """A passage's own words as written, with what follows them. In order of `place`, these make up the document."""
    pieces, first = as_written(passage)
    return "".join(pieces[2 * first + 1 if first else 0 : 2 * (first + passage["length"]) + 1])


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


def prepare(sections: Sequence[Section], window: int, keyed: bool = False) -> tuple[list[bytes], dict[int, Tally]]:
    """The passages of these sections as JSON, and what each part gains by them."""
    # The last word is no section's. It gives every other a word to end at.
    tokens = tokenise("\n".join([*(section.text for section in sections), "end"]))
    words, placed = tokens.array(), list(_placed(sections, tokens))
    coded = encode(words, tokens.opens_sentence)
    passages = list(_passages(placed, tokens, coded, window, keyed))
    sizes = Counter(passage["part"] for passage in passages)
    pairs, tallies = words.pair_hashes(), {}
    for part, group in groupby(placed, key=lambda each: each.section.part):
        low, first, last, high = np.array([each.words for each in group]).T
        in_sentences = pairs[low[0] : high[-1]][~tokens.opens_sentence[low[0] + 1 : high[-1] + 1]]
        tallies[part] = Tally(sizes[part], coded.counted(spread(first, last - first)), in_sentences)
    return list(map(orjson.dumps, passages)), tallies


class _Placed(NamedTuple):
    section: Section
    offset: int  # of its text, in that of the batch
    words: list[int]  # the numbers of its text's first, of its own first, and of those that follow each


def _placed(sections: Sequence[Section], tokens: Tokens) -> Iterator[_Placed]:
    offset = 0
    for section in sections:
        bounds = [offset, offset + section.start, offset + section.end, offset + len(section.text)]
        yield _Placed(section, offset, tokens.starts.searchsorted(bounds).tolist())
        offset = bounds[-1] + 1


def _borders(placed: Sequence[_Placed], tokens: Tokens, window: int) -> tuple[list[int], Offsets]:
    """Each passage's section, and the words that open it, its own words, its run-on, its margin and what follows."""
    openings = np.flatnonzero(tokens.opens_sentence)
    listed = openings.tolist()
    rows: list[int] = []
    for number, (_, _, (low, first, last, high)) in enumerate(placed):
        while first < last:
            end = min(
                listed[bisect_left(listed, first + PASSAGE_WORDS, hi=len(listed) - 1)], last, first + MAX_PASSAGE_WORDS
            )
            rows += number, low, first, end, high
            first = end
    numbers, lows, firsts, ends, highs = np.array(rows, np.intp).reshape(-1, 5).T
    run_ons = np.minimum(openings[openings.searchsorted(ends)], ends + MAX_SPAN - 1)
    borders = np.maximum(lows, firsts - window), firsts, ends, run_ons, np.minimum(highs, run_ons + window)
    return numbers.tolist(), np.column_stack(borders)


def _passages(placed: Sequence[_Placed], tokens: Tokens, coded: Coded, window: int, keyed: bool) -> Iterator[Passage]:
    numbers, borders = _borders(placed, tokens, window)
    shape, in_shape = shape_of(tokens, borders[:, [0, -1]])
    text = coded.text
    keys = keys_between(coded.ranks, tokens.opens_sentence, borders[:, [1, 3]]) if keyed else [UNKEYED] * len(numbers)
    for number, pairs, (opening, first, end, run_on, closing), (a, b, c, d, e), written, (start, stop) in zip(
        numbers,
        keys,
        *(each.tolist() for each in (borders, coded.offsets[borders], tokens.starts[borders], in_shape)),
        strict=True,
    ):
        section, offset, (low, _, _, high) = placed[number]
        # What comes before a document's first word belongs to it, and what comes after its last is not all its own.
        start -= written[0] - offset if opening == low else 0
        stop -= written[4] - offset - len(section.text) if closing == high else 0
        words = tokens.between(written[1], written[3]).rstrip()
        passage: Passage = {
            "part": section.part,
            "document": section.document,
            "place": section.number * SECTION_CHARACTERS + first - low,
            "sample": xxh3_64_intdigest(words.encode()) >> 11,  # 53 bits are exact in any JSON reader
            "length": end - first,
            "before": text[a:b].replace("\n", ""),
            "coded": text[b:d].rstrip("\n").split("\n"),
            "pairs": pairs,
            "after": text[d:e].replace("\n", ""),
            "shape": shape[start:stop],
        }
        if run_on == end:
            yield passage
        else:
            yield passage | {"words": end - first}
            seam = [text[c:d].rstrip("\n")]
            yield Passage(part=section.part, sample=SEAM, document=section.document, coded=seam, pairs=pairs)
