"""A window is one occurrence of a phrase, with the words on either side."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from indexer.text.codes import LETTERS, WORD, code_of, decode, first_words, last_words
from indexer.text.passages import Passage, as_written
from indexer.text.phrases import Pattern, opens

_MAX_OPENINGS = 12


@dataclass(slots=True)
class Window:
    context: str  # the words on both sides, without the phrase, separated by spaces
    left: int  # how many of them come before the phrase
    length: int  # how many words the occurrence spans
    passage: Passage = field(repr=False)
    offset: int  # where the occurrence starts in the passage's coded words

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
        return len(WORD.findall("\n".join(self.passage["coded"]), 0, self.offset))

    def as_written(self) -> tuple[str, str, str]:
        """The text before the occurrence, the occurrence, and the text after it."""
        pieces, before = as_written(self.passage)
        b = 2 * (before + self.position) + 1
        c = b + 2 * self.length - 1
        a, d = b - 2 * self.left, c + 2 * (len(self.words) - self.left)
        # What lies beyond a passage's outermost words is the start or the end of its document.
        a, d = a - (a == 1), d + (d == len(pieces) - 1)
        return "".join(pieces[a:b]).lstrip(), "".join(pieces[b:c]), "".join(pieces[c:d]).rstrip()


def cut_windows(passage: Passage, patterns: Sequence[Pattern], width: int) -> list[Window]:
    """The window of each occurrence that starts in this passage.

    It searches the coded text and decodes only around what it finds, since this runs for every hit of every search.
    """
    indexed, windows = "\n".join(passage["coded"]), []
    for pattern in patterns:
        openings, rest = _search_for(pattern)
        for opening in openings:
            at = -1
            while (at := indexed.find(opening, at + 1)) >= 0:
                if opening[0] in LETTERS and at and indexed[at - 1] in LETTERS:
                    continue  # it is only the end of a word
                after = indexed[at + len(opening) :]
                if rest:
                    found = first_words(after, len(rest))
                    if "\n" in found or not opens(rest, WORD.findall(found)):
                        continue
                    after = after[len(found) :]
                left = decode(last_words(passage["before"] + indexed[:at], width))
                context = left + decode(first_words(after + passage["after"], width))
                windows.append(Window(context[:-1], left.count(" "), len(pattern), passage, at))
    if "words" in passage:
        windows = [window for window in windows if window.position < passage["words"]]
    return sorted(windows, key=lambda window: window.offset) if len(windows) > 1 else windows


@lru_cache(1024)
def _search_for(pattern: Pattern) -> tuple[set[str], Pattern]:
    """A few coded texts, with one of which each occurrence opens, and the coded pattern of what must follow."""
    first, *rest = [forms and frozenset(map(code_of, forms)) for forms in pattern]
    openings = set(first or ())
    while rest and (forms := rest[0]) and len(openings) * len(forms) <= max(len(openings), _MAX_OPENINGS):
        openings, rest = {opening + form for opening in openings for form in forms}, rest[1:]
    return openings, tuple(rest)
