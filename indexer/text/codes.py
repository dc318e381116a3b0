"""How a passage's words are stored: a common word as one character, and any other spelt out and ended by a space.

The search server's fast codec leaves a word of English 3.5 bytes, and its strong one makes every hit slow to fetch.
Coded, a word takes about 2. The server indexes the codes as they are, so a search must name them: see `term_of`.

vocabulary.txt lists the common words, the commonest first. It is part of the stored format.
"""

import codecs
import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from indexer.text.tokens import Flags
from indexer.text.word_arrays import Offsets, Packed, WordArray, spread, word_array

# A word is spelt by its bytes of UTF-8, a character for each. That leaves all other characters free for codes.
_SPELLING = "a-z0-9'.,%+#\x80-\xff"
# By their size in UTF-8. None is white space, needs an escape in JSON, or has a meaning in a search.
_CODES = np.concatenate(
    [list(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ!$&()-/:;<=>?@[]^_`{}~"), np.arange(0x100, 0x800), np.arange(0x3400, 0xD800)]
).astype("<u2")
# No two words of the vocabulary share this many of their hashes' bits, and none has more than a head and a tail.
_SLOT_BITS = 20
_SPELT = -1

# A regular expression for the search server, which matches each term of a coded sentence.
TERM = f"[{_SPELLING}]+|[^ ]"
# A coded word ends at its first character that spells nothing. A newline, between sentences, goes with the next word.
_BODY = f"[\n{_SPELLING}]*+"
WORD = re.compile(f"{_BODY}.")
_SPELT_WORD = re.compile(f"[{_SPELLING}]+")
LETTERS = frozenset("".join(_SPELT_WORD.findall("".join(map(chr, range(256))))))


@dataclass(frozen=True)
class Coded:
    text: str  # with a newline between sentences
    offsets: Offsets  # where each word starts in it
    words: WordArray
    ranks: NDArray[np.int32]  # in the vocabulary

    def counted(self, numbers: Offsets) -> Packed:
        """How often each word occurs among those with these numbers."""
        ranks = self.ranks[numbers]
        counts = np.bincount(ranks + 1)[1:]
        common = np.flatnonzero(counts)
        spelt = numbers[ranks == _SPELT]
        sizes = self.words.ends[spelt] - self.words.starts[spelt] + 1
        listing = np.frombuffer(self.words.text, np.uint8)[spread(self.words.starts[spelt], sizes)]
        listing[sizes.cumsum() - 1] = ord(" ")
        others = Counter(listing.tobytes().split())
        words = b" ".join([*_lookup().words[common].tolist(), *others])
        return words, np.append(counts[common], np.fromiter(others.values(), np.int64, len(others)))


def encode(words: WordArray, opens_sentence: Flags) -> Coded:
    ranks = _lookup().ranks(words)
    spelt = np.flatnonzero(ranks == _SPELT)
    starts = words.starts[spelt]
    sizes, widths = words.ends[spelt] - starts, np.ones(len(ranks), np.intp)
    widths[spelt] += sizes
    offsets = np.cumsum(widths + opens_sentence) - widths

    text = np.full(offsets[-1] + widths[-1], ord("\n"), "<u2")
    text[offsets] = _CODES.take(ranks)
    text[spread(offsets[spelt], sizes)] = np.frombuffer(words.text, np.uint8)[spread(starts, sizes)]
    text[offsets[spelt] + sizes] = ord(" ")
    return Coded(str(text.data, "utf-16-le"), offsets, words, ranks)


def decode(coded: str) -> str:
    """The words, each followed by a space."""
    return codecs.charmap_encode(coded, "strict", _meanings())[0].decode()  # faster than str.translate


def code_of(word: str) -> str:
    if code := _codes().get(word):
        return code
    spelling = word.encode().decode("latin-1")
    # What the tokeniser could not have made must match nothing, and might otherwise be read as codes.
    return spelling + " " if _SPELT_WORD.fullmatch(spelling) else "\x7f"


def term_of(word: str) -> str:
    """The word as the search server knows it."""
    return code_of(word).removesuffix(" ")


def first_words(coded: str, most: int) -> str:
    found = _forwards(most).match(coded)
    return found[0] if found else coded


def last_words(coded: str, most: int) -> str:
    found = _backwards(most).match(coded[::-1])
    return coded[-found.end() :] if found else coded


# Written out, these are twice as fast as with a count in braces.
@cache
def _forwards(words: int) -> re.Pattern[str]:
    return re.compile(f"{_BODY}." * words)


@cache
def _backwards(words: int) -> re.Pattern[str]:
    return re.compile("\n?+" + f".{_BODY}" * words)


def vocabulary() -> str:
    return Path(__file__).with_name("vocabulary.txt").read_text("ascii")


@cache
def _codes() -> dict[str, str]:
    return dict(zip(vocabulary().split(), str(_CODES.data, "utf-16-le"), strict=False))


@cache
def _meanings() -> Any:
    """The bytes that each code point stands for."""
    meanings = np.empty(_CODES[-1] + 1, object)
    meanings[:256] = [bytes([point]) for point in range(256)]
    meanings[ord("\n")] = b""
    words = vocabulary().replace("\n", " \n").encode().splitlines()
    meanings[_CODES[: len(words)]] = np.array(words, object)
    return meanings.tolist()


class _Lookup:
    """Finds the ranks of many words at once."""

    def __init__(self) -> None:
        self._known = known = word_array(vocabulary())
        self._sizes = known.ends - known.starts
        self._slots = np.zeros(1 << _SLOT_BITS, np.uint16)
        self._slots[self._slots_of(known)] = np.arange(len(known.starts))
        self.words = np.array(known.text.split(), object)

    def ranks(self, words: WordArray) -> NDArray[np.int32]:
        ranks = self._slots.take(self._slots_of(words)).astype(np.intp)
        same = (self._known.heads.take(ranks) == words.heads) & (self._known.tails.take(ranks) == words.tails)
        same &= self._sizes.take(ranks) == words.ends - words.starts
        return np.where(same, ranks, _SPELT).astype(np.int32)

    @staticmethod
    def _slots_of(words: WordArray) -> Offsets:
        return (words.hashes >> np.uint64(64 - _SLOT_BITS)).astype(np.intp)


_lookup = cache(_Lookup)
