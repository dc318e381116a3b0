"""The one tokeniser, for corpus, phrase, scenario and KB text. docs/corpus.md gives its rules.

It works on arrays of code points, since a regular expression is several times too slow to keep the
search server busy.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from indexer.text.function_words import STOP_WORDS

# Each corpus records this. Raise it whenever the same text would give other words or sentences.
TOKENISER_VERSION = 1

# Longer words are cut, which keeps them within both stores' limits on a term.
MAX_WORD_CHARACTERS = 60

_ABBREVIATIONS = frozenset(
    """mr mrs ms dr prof st jr sr v vs inc ltd co corp bros gen sen rep gov lt col sgt capt mt ft rev hon
    jan feb aug sept oct nov dec""".split()  # noqa: SIM905
)
_APOSTROPHES = "'’‘ʼ`´＇"
_INVISIBLE = "\u00ad\u200c\u200d\u2060\ufe0e\ufe0f\ufeff"
_HARD_STOPS = "\n!?…。！？\u2028\u2029"

# A character's mark is itself if it belongs to a word, and a space if it does not. The marks below the
# space stand for characters whose part depends on their neighbours.
_UNSEEN, _CLITIC, _APOSTROPHE, _JOINER, _SUFFIX, _COMMA, _PERIOD, _STOP = range(8)
_SPACE = ord(" ")
_MARKS = np.zeros(0x110000, np.uint32)
_PADDING = 3

Offsets = NDArray[np.intp]
Codes = NDArray[np.uint32]


@dataclass(frozen=True)
class Tokens:
    """Where the words of a text start and end, and which of them open a sentence."""

    starts: Offsets
    ends: Offsets
    opens_sentence: NDArray[np.bool_]
    marked: str

    def __len__(self) -> int:
        return len(self.starts)

    def between(self, start: int, end: int) -> str:
        """The words between two offsets, with spaces between words and a newline between sentences."""
        words = self.marked[start:end].replace(chr(_CLITIC), " '").replace(chr(_JOINER), "")
        return words if words.isascii() else fold(words)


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
    codes = np.frombuffer((text + " " * _PADDING).encode("utf-32-le", "surrogatepass"), np.uint32)
    marks = _marks_of(codes)
    undecided = np.flatnonzero(marks < _SPACE)
    kinds = marks[undecided]
    marks[undecided] = _SPACE
    clitics = _join_words(codes, marks, undecided, kinds)

    in_word = marks != _SPACE
    edges = np.flatnonzero(np.diff(in_word, prepend=False))
    attached = clitics[in_word[clitics - 1]]
    edges = np.insert(edges, np.searchsorted(edges, attached).repeat(2), attached.repeat(2))
    starts, ends = edges[::2].copy(), edges[1::2].copy()
    for word in np.flatnonzero(ends - starts > MAX_WORD_CHARACTERS):
        marks[starts[word] + MAX_WORD_CHARACTERS : ends[word]] = _SPACE
        ends[word] = starts[word] + MAX_WORD_CHARACTERS

    opens = np.zeros(len(starts) + 1, np.bool_)
    opens[np.searchsorted(starts, undecided[kinds == _STOP])] = True
    periods = undecided[kinds == _PERIOD]
    opens[_after_full_stops(text, codes, periods[~in_word[periods]], starts, ends)] = True
    opens[0] = True
    marks[starts[opens[:-1]] - 1] = ord("\n")
    return Tokens(starts, ends, opens[:-1], str(marks.data, "utf-32-le"))


def _marks_of(codes: Codes) -> Codes:
    marks = _MARKS.take(codes)
    if not marks.all():
        for code in set(codes[marks == _UNSEEN].tolist()):
            _MARKS[code] = _mark(chr(code))
        marks = _MARKS.take(codes)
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
        return ord(character.lower() if character.isascii() else character)
    return _SPACE


def _join_words(codes: Codes, marks: Codes, at: Offsets, kinds: Codes) -> Offsets:
    """Mark the punctuation that is part of a word (don't, 3.14, c++), and return where each 's starts."""
    before, after = marks[at - 1], marks[at + 1]
    inside = (before != _SPACE) & (after != _SPACE)
    clitic = (kinds == _APOSTROPHE) & (after == ord("s")) & (marks[at + 2] == _SPACE)
    in_number = _within(before, "09") & _within(after, "09") & ((kinds == _COMMA) | (kinds == _PERIOD))
    marks[at[inside & (kinds == _APOSTROPHE)]] = ord("'")
    marks[at[inside & (kinds == _JOINER)]] = _JOINER
    marks[at[clitic]] = _CLITIC
    marks[at[in_number]] = codes[at[in_number]]
    suffixes = at[(kinds == _SUFFIX) & (after == _SPACE)]
    for _ in "++":
        joined = suffixes[marks[suffixes - 1] != _SPACE]
        marks[joined] = codes[joined]
    return np.compress(clitic, at)


def _within(codes: Codes, bounds: str) -> NDArray[np.bool_]:
    return (codes >= ord(bounds[0])) & (codes <= ord(bounds[1]))


def _after_full_stops(text: str, codes: Codes, periods: Offsets, starts: Offsets, ends: Offsets) -> Offsets:
    """The numbers of the words that follow a period which ends a sentence."""
    following = np.searchsorted(starts, periods)
    between_words = (following > 0) & (following < len(starts))
    periods, following = periods[between_words], following[between_words]
    touches_left = ends[following - 1] == periods
    # "example.com" and "U.S" run on; "heavy.Metal" lacks only a space.
    capitalised = _within(codes[periods + 1], "AZ") & _within(codes[periods + 2], "az")
    stops = ~(touches_left & (starts[following] == periods + 1)) | capitalised
    short = np.flatnonzero(stops & touches_left & (periods - starts[following - 1] <= 4))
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
