"""The shape of a text: all that its words leave out, so that the text as written need not be stored beside them.

    “The quick fox, O’Hara's pet.”      the quick fox o'hara 's pet      “C,1O’Hara|0b.”

    a to z    the next 1 to 26 words
    A to Z    the same, the first with a capital
    1...|     the next word, which is written thus
    0         nothing
    the rest  stands for itself

Between two words, a space is understood after a lone comma or period, and where there is nothing else.
"""

import re

import numpy as np

from indexer.text.tokens import Flags, Tokens
from indexer.text.word_arrays import Offsets, spread

_LONGEST_RUN = 26
_RUN = re.compile(r"([^a-zA-Z1]*)(?:([a-zA-Z])|1([^|]*)\||\Z)")
_UNDERSTOOD = {"": " ", ",": ", ", ".": ". ", "0": "", ",0": ",", ".0": "."}


def shape_of(tokens: Tokens, cuts: Offsets) -> tuple[str, Offsets]:
    """The shape of a text up to its last word, and where in it each of these words starts.

    The stretch between two cuts is the shape of those words. A gap that holds a newline is there in full.
    """
    points, starts, ends = tokens.points, tokens.starts, tokens.uncut_ends
    capital, spelt = tokens.spellings()
    gaps = np.append(0, ends[:-1])  # where the gap before each word starts
    breaks = capital | spelt | (starts - gaps != 1) | (points[gaps] != ord(" "))
    breaks[1:] |= spelt[:-1]
    breaks[0] = breaks[cuts] = True
    runs, lengths = _runs(breaks)

    capital, spelt, gaps, starts, ends = capital[runs], spelt[runs], gaps[runs], starts[runs], ends[runs]
    sizes = starts - gaps
    pause = (sizes > 0) & ((points[gaps] == ord(",")) | (points[gaps] == ord(".")))
    understood = (sizes == pause + 1) & (points[starts - 1] == ord(" ")) & (runs > 0)
    unspaced = (sizes == pause) & (runs > 0)
    sizes -= understood
    spellings = (ends - starts)[spelt]
    widths = np.ones(len(runs), np.intp)
    widths[spelt] += spellings + 1
    letters = np.cumsum(sizes + unspaced + widths) - widths

    shape = np.full(letters[-1] + widths[-1], ord("|"), "<u4")
    shape[spread(letters - unspaced - sizes, sizes)] = points[spread(gaps, sizes)]
    shape[letters[unspaced] - 1] = ord("0")
    shape[letters] = np.where(spelt, ord("1"), np.where(capital, ord("A"), ord("a")) + lengths - 1)
    shape[spread(letters[spelt] + 1, spellings)] = points[spread(starts[spelt], spellings)]
    return str(shape.data, "utf-32-le"), letters[runs.searchsorted(cuts)]


def shaped(words: list[str], shape: str) -> list[str]:
    """The text in pieces: what comes before the first word, and then each word as written and what follows it."""
    pieces = [" "] * (2 * len(words) + 1)
    pieces[1::2] = words
    at = 0
    for gap, letter, spelling in _RUN.findall(shape):
        if not (letter or spelling):
            pieces[at] = gap.removesuffix("0")
            break
        pieces[at] = _UNDERSTOOD.get(gap, gap) if at else gap
        if letter < "a":
            pieces[at + 1] = spelling or pieces[at + 1].capitalize()
        at += 2 * (ord(letter or "a") % 32)
    return pieces


def _runs(breaks: Flags) -> tuple[Offsets, Offsets]:
    """The first word of each run, and how many it has."""
    runs = np.flatnonzero(breaks)
    lengths = np.diff(runs, append=len(breaks))
    if not (long := runs[lengths > _LONGEST_RUN]).size:
        return runs, lengths
    for run, length in zip(long.tolist(), lengths[lengths > _LONGEST_RUN].tolist(), strict=True):
        breaks[run : run + length : _LONGEST_RUN] = True
    return _runs(breaks)
