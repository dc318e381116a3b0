"""The one tokeniser, for corpus, phrase, scenario and KB text. docs/corpus.md gives its rules.

It works on arrays of code points, since a regular expression is several times too slow to keep the
search server busy.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from indexer.text.function_words import STOP_WORDS
from indexer.text.word_arrays import PADDING, Offsets, WordArray, heads_of, word_array

# Each corpus records this. Raise it whenever the same text would give other words or sentences.
TOKENISER_VERSION = 1

# Longer words are cut, which keeps them within both stores' limits on a term.
MAX_WORD_CHARACTERS = 60

_ABBREVIATIONS = frozenset(
    """mr mrs ms dr prof st jr sr v vs inc ltd co corp bros gen sen rep gov lt col sgt capt mt ft rev hon
    jan feb aug sept oct nov dec""".split()  # noqa: SIM905
)
_ABBREVIATED = word_array(" ".join(_ABBREVIATIONS)).heads
_APOSTROPHES = "'’‘ʼ`´＇"
_INVISIBLE = "\u00ad\u200c\u200d\u2060\ufe0e\ufe0f\ufeff"
_HARD_STOPS = "\n!?…。！？\u2028\u2029"

# A character's mark is a byte: itself in lower case (or _WIDE, beyond ASCII) if it belongs to a word, and a space
# if it does not. The marks below the space stand for characters whose part depends on their neighbours.
_UNSEEN, _CLITIC, _APOSTROPHE, _JOINER, _SUFFIX, _COMMA, _PERIOD, _STOP = range(8)
_SPACE = ord(" ")
_WIDE = 128
_WIDE_MARKS = np.zeros(0x110000, np.uint8)

Points = NDArray[np.uint32]
Marks = NDArray[np.uint8]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Tokens:
    """Where the words of a text start and end, and which of them open a sentence."""

    starts: Offsets
    ends: Offsets
    opens_sentence: Flags
    uncut_ends: Offsets  # which differ from `ends` for the words that are too long
    points: Points
    marks: Marks

    def __len__(self) -> int:
        return len(self.starts)

    def between(self, start: int, end: int) -> str:
        """The words between two offsets, with spaces between words and a newline between sentences."""
        words = self._marked[start:end].replace(chr(_CLITIC), " '").replace(chr(_JOINER), "")
        return words if words.isascii() else fold(words)

    def array(self) -> WordArray:
        """The same words as `between` gives. Most are their marks as they lie; the rest are added at the end."""
        text = self.marks.tobytes().replace(bytes([_CLITIC]), b"'")
        spans = zip(self.starts[self._folded].tolist(), self.ends[self._folded].tolist(), strict=True)
        words = " ".join([self._marked[start:end] for start, end in spans])
        folded = word_array(fold(words.replace(chr(_CLITIC), "'").replace(chr(_JOINER), "")))
        starts, ends = self.starts.copy(), self.ends.copy()
        starts[self._folded], ends[self._folded] = folded.starts + len(text), folded.ends + len(text)
        return WordArray(text + folded.text, starts, ends)

    def spellings(self) -> tuple[Flags, Flags]:
        """Which words are written with a capital first, and which may differ from `array`'s in any other way."""
        firsts = self.points[self.starts]
        differs = (self.points != self.marks) & (self.marks > _SPACE)
        differs[self.starts] = False
        other = (self.uncut_ends != self.ends) | (self.marks[self.starts] == _CLITIC) & (firsts != ord("'"))
        other[self._words_at(differs)] = other[self._folded] = True
        return _within(firsts, "AZ"), other

    @cached_property
    def _marked(self) -> str:
        return str(np.where(self.marks == _WIDE, self.points, self.marks).data, "utf-32-le")

    @cached_property
    def _folded(self) -> Offsets:
        return np.unique(self._words_at((self.marks == _WIDE) | (self.marks == _JOINER)))

    def _words_at(self, characters: Flags) -> Offsets:
        return np.searchsorted(self.starts, np.flatnonzero(characters), "right") - 1


def fold(text: str) -> str:
    """Remove the differences of case and Unicode form that do not make another word."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return unicodedata.normalize("NFC", folded)


def words_of(text: str) -> list[str]:
    return words_of_each([text])[0]


def words_of_each(texts: Sequence[str]) -> list[list[str]]:
    """The words of many texts, far faster than one text at a time."""
    tokens = tokenise("\n".join(texts))
    words, start = [], 0
    for text in texts:
        words.append(tokens.between(start, start + len(text)).split())
        start += len(text) + 1
    return words


def tokenise(text: str) -> Tokens:
    # The padding lets every rule look at a character's neighbours, and index -1 finds a space too.
    points = np.frombuffer((text + " " * PADDING).encode("utf-32-le", "surrogatepass"), np.uint32)
    marks = _marks_of(points)
    undecided = np.flatnonzero(marks < _SPACE)
    kinds = marks[undecided]
    marks[undecided] = _SPACE
    clitics = _join_words(points, marks, undecided, kinds)

    in_word = marks != _SPACE
    edges = np.flatnonzero(np.diff(in_word, prepend=False))
    attached = clitics[in_word[clitics - 1]]
    edges = np.insert(edges, np.searchsorted(edges, attached).repeat(2), attached.repeat(2))
    starts, ends = edges[::2].copy(), edges[1::2].copy()
    uncut_ends = ends.copy()
    for word in np.flatnonzero(ends - starts > MAX_WORD_CHARACTERS):
        marks[starts[word] + MAX_WORD_CHARACTERS : ends[word]] = _SPACE
        ends[word] = starts[word] + MAX_WORD_CHARACTERS

    opens = np.zeros(len(starts) + 1, np.bool_)
    opens[np.searchsorted(starts, undecided[kinds == _STOP])] = True
    periods = undecided[kinds == _PERIOD]
    opens[_after_full_stops(text, points, marks, periods[~in_word[periods]], starts, ends)] = True
    opens[0] = True
    marks[starts[opens[:-1]] - 1] = ord("\n")
    return Tokens(starts, ends, opens[:-1], uncut_ends, points, marks)


def _marks_of(points: Points) -> Marks:
    marks = np.frombuffer(bytearray(points.astype(np.uint8).data).translate(_ASCII_MARKS), np.uint8)
    at = np.flatnonzero(points >= _WIDE)
    wide = points[at]
    for point in set(wide[_WIDE_MARKS[wide] == _UNSEEN].tolist()):
        _WIDE_MARKS[point] = _mark(chr(point))
    marks[at] = _WIDE_MARKS[wide]
    return marks


def _mark(character: str) -> int:
    for members, kind in (
        (_APOSTROPHES, _APOSTROPHE),
        (_INVISIBLE, _JOINER),
        ("%+#", _SUFFIX),
        (",", _COMMA),
        (".", _PERIOD),
        (_HARD_STOPS, _STOP),
    ):
        if character in members:
            return kind
    category = unicodedata.category(character)
    if (category[0] in "LM" or category in ("Nd", "Nl")) and " " not in fold(character):
        return ord(character.lower()) if character.isascii() else _WIDE
    return _SPACE


_ASCII_MARKS = bytes(_mark(chr(point)) for point in range(256))


def _join_words(points: Points, marks: Marks, at: Offsets, kinds: Marks) -> Offsets:
    """Mark the punctuation that is part of a word (don't, 3.14, c++), and return where each 's starts."""
    before, after = marks[at - 1], marks[at + 1]
    inside = (before != _SPACE) & (after != _SPACE)
    clitic = (kinds == _APOSTROPHE) & (after == ord("s")) & (marks[at + 2] == _SPACE)
    in_number = _within(before, "09") & _within(after, "09") & ((kinds == _COMMA) | (kinds == _PERIOD))
    marks[at[inside & (kinds == _APOSTROPHE)]] = ord("'")
    marks[at[inside & (kinds == _JOINER)]] = _JOINER
    marks[at[clitic]] = _CLITIC
    marks[at[in_number]] = points[at[in_number]]
    suffixes = at[(kinds == _SUFFIX) & (after == _SPACE)]
    for _ in "++":
        joined = suffixes[marks[suffixes - 1] != _SPACE]
        marks[joined] = points[joined]
    return np.compress(clitic, at)


def _within(points: Points | Marks, bounds: str) -> Flags:
    return (points >= ord(bounds[0])) & (points <= ord(bounds[1]))


def _after_full_stops(
    text: str, points: Points, marks: Marks, periods: Offsets, starts: Offsets, ends: Offsets
) -> Offsets:
    """The numbers of the words that follow a period which ends a sentence."""
    following = np.searchsorted(starts, periods)
    between_words = (following > 0) & (following < len(starts))
    periods, following = periods[between_words], following[between_words]
    touches_left = ends[following - 1] == periods
    # "example.com" and "U.S" run on; "heavy.Metal" lacks only a space.
    capitalised = _within(points[periods + 1], "AZ") & _within(points[periods + 2], "az")
    stops = ~(touches_left & (starts[following] == periods + 1)) | capitalised
    short = np.flatnonzero(stops & touches_left & (periods - starts[following - 1] <= 4))
    firsts = starts[following[short] - 1]
    heads = heads_of(marks.data, firsts, periods[short])
    short = short[(periods[short] - firsts == 1) | (heads[:, None] == _ABBREVIATED).any(axis=1)]
    after = following[short]
    spans = np.column_stack((starts[after - 1], periods[short], starts[after], ends[after])).tolist()
    stops[short] = [not _abbreviates(text, *span) for span in spans]
    return np.compress(stops, following)


def _abbreviates(text: str, start: int, period: int, next_start: int, next_end: int) -> bool:
    word = text[start:period]
    initial = len(word) == 1 and word.isalpha() and ((word.isupper() and word != "I") or text[start - 1 : start] == ".")
    if not initial and word.lower() not in _ABBREVIATIONS:
        return False
    # In "the U.S. The next day" one period does both jobs.
    following = text[next_start:next_end]
    return not (following.istitle() and following.lower() in STOP_WORDS and not text.startswith(".", next_end))
