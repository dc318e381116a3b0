"""A window is one occurrence of a phrase, with the words on either side."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from indexer.text.passages import Passage
from indexer.text.phrases import Pattern, opens
from indexer.text.tokens import tokenise


@dataclass(slots=True)
class Window:
    context: str  # the words on both sides, without the phrase, separated by spaces
    left: int  # how many of them come before the phrase
    length: int  # how many words the occurrence spans
    passage: Passage = field(repr=False)
    offset: int  # where the occurrence starts in the passage's indexed words

    @property
    def words(self) -> list[str]:
        return self.context.split()

    @property
    def document(self) -> tuple[int, int]:
        """The ledger's part, and the document's number in its file."""
        return self.passage["part"], self.passage["document"]

    @property
    def position(self) -> int:
        """How many of the passage's own words come before the occurrence."""
        return len(_indexed(self.passage)[: self.offset].split())

    def as_written(self) -> tuple[str, str, str]:
        """The text before the occurrence, the occurrence, and the text after it."""
        text = self.passage["text"]
        tokens = tokenise(text)
        first = int(np.searchsorted(tokens.starts, self.passage["span"][0])) + self.position
        last = first + self.length - 1
        edges = np.clip([first - self.left, first, last, last + len(self.words) - self.left], 0, len(tokens) - 1)
        a, b = tokens.starts[edges[:2]]
        c, d = tokens.ends[edges[2:]]
        if edges[0] == 0:
            a = 0
        if edges[3] == len(tokens) - 1:
            d = len(text)
        return text[a:b].lstrip(), text[b:c], text[c:d].rstrip()


def cut_windows(passage: Passage, patterns: Sequence[Pattern], width: int) -> list[Window]:
    """The window of each occurrence that starts in this passage.

    It searches the text and splits only around what it finds, since this runs for every hit of every search.
    """
    indexed, windows = _indexed(passage), []
    for pattern in patterns:
        length = len(pattern)
        for form in pattern[0] or ():
            at = -1
            while (at := indexed.find(f" {form} ", at + 1)) >= 0:
                if opens(pattern, indexed[at : indexed.index("\n", at)].split(None, length)):
                    left = (passage["before"] + indexed[:at]).rsplit(None, width)[-width:]
                    right = (indexed[at:] + passage["after"]).split(None, length + width)[length : length + width]
                    windows.append(Window(" ".join(left + right), len(left), length, passage, at))
    if "words" in passage:
        windows = [window for window in windows if window.position < passage["words"]]
    return sorted(windows, key=lambda window: window.offset) if len(windows) > 1 else windows


def _indexed(passage: Passage) -> str:
    return " " + " \n ".join(passage["sentences"]) + " \n "
