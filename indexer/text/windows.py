"""A window is one occurrence of a phrase, with the words on either side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from indexer.text.passages import Passage
from indexer.text.phrases import Pattern, matches
from indexer.text.tokens import tokenise


@dataclass(slots=True)
class Window:
    context: str  # the words on both sides, without the phrase, separated by spaces
    left: int  # how many of them come before the phrase
    length: int  # how many words the occurrence spans
    position: int  # of its first word, among the passage's own words
    part: int
    document: int
    text: str  # the passage as written
    offset: int  # where the passage's own words start in `text`

    @property
    def words(self) -> list[str]:
        return self.context.split()

    def as_written(self) -> tuple[str, str, str]:
        """The text before the occurrence, the occurrence, and the text after it."""
        tokens = tokenise(self.text)
        first = int(np.searchsorted(tokens.starts, self.offset)) + self.position
        last = first + self.length - 1
        edges = np.clip([first - self.left, first, last, last + len(self.words) - self.left], 0, len(tokens) - 1)
        a, b = tokens.starts[edges[:2]]
        c, d = tokens.ends[edges[2:]]
        if edges[0] == 0:
            a = 0
        if edges[3] == len(tokens) - 1:
            d = len(self.text)
        return self.text[a:b].lstrip(), self.text[b:c], self.text[c:d].rstrip()


def cut_windows(passage: Passage, patterns: Sequence[Pattern], width: int) -> Iterator[Window]:
    """The window of each occurrence that starts in this passage."""
    before = passage["before"].split()
    sentences = [sentence.split() for sentence in passage["sentences"]]
    words = list(chain(before, *sentences, passage["after"].split()))
    position = 0
    for sentence in sentences:
        for pattern in patterns:
            if pattern[0] and pattern[0].isdisjoint(sentence):
                continue
            for found in matches(pattern, sentence):
                if position + found < passage["words"]:
                    start = len(before) + position + found
                    end = start + len(pattern)
                    left = words[max(0, start - width) : start]
                    yield Window(
                        " ".join(left + words[end : end + width]),
                        len(left),
                        len(pattern),
                        position + found,
                        passage["part"],
                        passage["document"],
                        passage["text"],
                        passage["span"][0],
                    )
        position += len(sentence)
