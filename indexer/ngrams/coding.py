"""A corpus as an array of numbers in a temporary file, which is far faster to read again than the search server.

Each word is a *code*: the number of its written form, above eight bits of marks that say how it was written.
"""

import string
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise, repeat
from typing import IO

import numpy as np
from numpy.typing import NDArray

from indexer.batching import batched
from indexer.corpus.reader import CorpusReader
from indexer.tallies.tallying import scratch_file
from indexer.text.passages import own_text
from indexer.text.tokens import tokenise

Codes = NDArray[np.uint32]
Document = tuple[int, int]

MARK_BITS = 8
CAPITAL, OPENS_DOCUMENT, OPENS_SENTENCE, AFTER_HYPHEN, AFTER_PUNCTUATION, AFTER_COLON, AFTER_MARKUP = (
    np.uint32(1 << bit) for bit in range(7)
)
PARTED = OPENS_SENTENCE | AFTER_PUNCTUATION  # no expression runs on into such a word

_FORMS = 300_000
_TEXTS_AT_ONCE = 2_000
_CHUNK_WORDS = 4_000_000
_SENTENCES_REMEMBERED = 1 << 25

_MARKS = np.zeros(0x110000, np.uint8)
_MARKS[[*map(ord, string.punctuation + "–—―“”«»•·")]] = AFTER_PUNCTUATION
_MARKS[[*map(ord, "<>{}|=_\\@/")]] |= np.uint8(AFTER_MARKUP)
_MARKS[ord(":")] |= np.uint8(AFTER_COLON)
_MARKS[[*map(ord, "-‐‑")]] = AFTER_HYPHEN
_MARKS[[*map(ord, "'`")]] = 0


class CodedText:
    """`forms` are the words worth telling apart; any other has the number 0, whose form is "".

    A sentence that was written before is left out, so copies of a document or a notice count once.
    """

    def __init__(self, file: IO[bytes], forms: Iterable[str]) -> None:
        self._file, self.forms = file, ["", *forms]
        self._lengths: list[int] = []
        self.documents = 0
        # Of each form: in all, and with no capital.
        self.frequencies = np.zeros(len(self.forms), np.int64)
        self.lower_case = np.zeros(len(self.forms), np.int64)

    @property
    def words(self) -> int:
        return sum(self._lengths)

    def fill(self, texts: Iterator[tuple[Document, str]], expected_words: int) -> None:
        numbers = {form: number for number, form in enumerate(self.forms)}
        # A hash table in which a later sentence may take an earlier one's place, so it never grows.
        seen = np.zeros(min(4 * expected_words + 1, _SENTENCES_REMEMBERED - 1), np.uint64)
        last: Document | None = None
        unmarked = False  # the latest document has had only repeats so far
        for batch in batched(texts, _TEXTS_AT_ONCE):
            documents = [last, *(document for document, _ in batch)]
            codes, owners = _coded([text for _, text in batch], numbers)
            serial = np.cumsum([before != after for before, after in pairwise(documents)])
            new = _in_new_sentences(codes, seen)
            codes, owners = codes[new], serial[owners[new]]
            opening = np.diff(owners, prepend=-1 if unmarked else 0) > 0
            codes[opening] |= OPENS_DOCUMENT
            last, unmarked = documents[-1], bool(serial[-1] > owners.max(initial=-1 if unmarked else 0))
            self._write(codes, int(opening.sum()))

    def _write(self, codes: Codes, documents: int) -> None:
        self._file.write(codes.data)
        self.documents += documents
        self.frequencies += np.bincount(codes >> MARK_BITS, minlength=len(self.forms))
        self.lower_case += np.bincount(codes[codes & CAPITAL == 0] >> MARK_BITS, minlength=len(self.forms))
        if not self._lengths or self._lengths[-1] + len(codes) > _CHUNK_WORDS:
            self._lengths.append(0)
        self._lengths[-1] += len(codes)

    def chunks(self) -> Iterator[Codes]:
        """All of it, in pieces of whole passages."""
        self._file.seek(0)
        for length in self._lengths:
            yield np.frombuffer(self._file.read(4 * length), np.uint32)


@contextmanager
def coded_text(reader: CorpusReader) -> Iterator[CodedText]:
    """It outlives the reader's snapshot."""
    with scratch_file() as file:
        text = CodedText(file, reader.commonest_words(_FORMS))
        passages = reader.passages(as_written=True)
        text.fill((((each["part"], each["document"]), own_text(each)) for each in passages), reader.corpus.words)
        yield text


def _coded(texts: Sequence[str], numbers: dict[str, int]) -> tuple[Codes, NDArray[np.intp]]:
    """The code of each word, and the number of its text."""
    text = "\n".join(texts)
    tokens = tokenise(text)
    ends = np.cumsum([len(each) + 1 for each in texts])
    found: list[int] = []
    # One at a time, since a text that is all ASCII need not be folded.
    for each, end in zip(texts, ends.tolist(), strict=True):
        found += map(numbers.get, tokens.between(end - len(each) - 1, end - 1).split(), repeat(0))
    codes = np.array([*found, 0], np.uint32)  # the extra one takes the last punctuation's marks
    codes <<= np.uint32(MARK_BITS)

    characters = np.frombuffer((text + " ").encode("utf-32-le", "surrogatepass"), np.uint32)
    marks = _MARKS.take(characters)
    at = np.flatnonzero(marks)
    # A hyphen with no word directly after it, or none before, is a dash.
    following = tokens.starts.searchsorted(at)
    joins = (np.append(tokens.starts, 0)[following] == at + 1) & (np.append(tokens.ends, -1)[following - 1] == at)
    np.bitwise_or.at(codes, following, np.where((marks[at] == AFTER_HYPHEN) & ~joins, AFTER_PUNCTUATION, marks[at]))
    codes = codes[:-1]
    codes[np.strings.isupper(characters[tokens.starts].view("U1"))] |= CAPITAL
    codes[tokens.opens_sentence] |= OPENS_SENTENCE
    return codes, ends.searchsorted(tokens.starts, "right")


def _in_new_sentences(codes: Codes, seen: NDArray[np.uint64]) -> NDArray[np.bool_]:
    starts = np.flatnonzero(codes & OPENS_SENTENCE)
    lengths = np.diff(starts, append=len(codes))
    places = (np.arange(len(codes)) - starts.repeat(lengths)).astype(np.uint64)
    hashes = np.add.reduceat(_scrambled(places << np.uint64(32) | (codes >> MARK_BITS) + 1), starts)
    slots = hashes % np.uint64(len(seen))
    new = np.zeros(len(starts), np.bool_)
    new[np.unique(hashes, return_index=True)[1]] = True
    new &= seen[slots] != hashes
    seen[slots] = hashes
    return new.repeat(lengths)


def _scrambled(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    for odd in (0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F):
        values = values * np.uint64(odd)
        values ^= values >> np.uint64(31)
    return values
