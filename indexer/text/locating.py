"""Where a phrase stands in a text that is known to be about it.

This is far more lenient than a corpus search: any form of each word will do, other words may come between
("begs some fundamental questions"), and the order may change ("the floodgates were opened").
It still never crosses the end of a sentence.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from indexer.text.function_words import POSSESSIVES, REFLEXIVES, STOP_WORDS
from indexer.text.inflection import ADJECTIVE, UNKNOWN, Lexicon
from indexer.text.phrases import Phrase, written_positions
from indexer.text.tokens import tokenise

# The most words that may part two of the phrase's words.
_REACH = 8
_OPENING = re.compile(r"""["'“‘(\[$£€]*\Z""")
_CLOSING = re.compile(r"""(?:[^\s\w]*[.!?…。！？][^\s\w(\[“‘]*| [.!?…]+|[^\s\w]*)""")
_ALIKE = (frozenset({"a", "an"}), POSSESSIVES, REFLEXIVES)


class Excerpt(str):
    """A scenario that says which occurrence of its phrase is meant: the one in `text[start:end]`."""

    span: tuple[int, int]

    def __new__(cls, text: str, start: int, end: int) -> "Excerpt":
        excerpt = super().__new__(cls, text)
        excerpt.span = start, end
        return excerpt

    def __reduce__(self) -> tuple[type["Excerpt"], tuple[str, int, int]]:
        return Excerpt, (str(self), *self.span)


@dataclass(frozen=True)
class Text:
    """A text, with each of the tokeniser's words and where it lies."""

    written: str
    words: list[str]
    spans: list[tuple[int, int]]
    opens_sentence: list[bool]

    @classmethod
    def of(cls, written: str) -> "Text":
        tokens = tokenise(written)
        spans = list(zip(tokens.starts.tolist(), tokens.ends.tolist(), strict=True))
        return cls(written, [tokens.between(*span).strip() for span in spans], spans, tokens.opens_sentence.tolist())

    def sentence_around(self, start: int, end: int, most_words: int) -> tuple[int, int]:
        """Where the sentence of `written[start:end]` lies, with its punctuation, up to so many words a side."""
        first, last = bisect_left(self.spans, (start,)), bisect_left(self.spans, (end,)) - 1
        earliest, latest = max(first - most_words, 0), min(last + most_words, len(self.spans) - 1)
        while first > earliest and not self.opens_sentence[first]:
            first -= 1
        while last < latest and not self.opens_sentence[last + 1]:
            last += 1
        start, end = self.spans[first][0], self.spans[last][1]
        opening = _OPENING.search(self.written, max(start - 4, 0), start)
        closing = _CLOSING.match(self.written, end, end + 8)
        assert opening and closing  # both can match nothing
        return opening.start(), closing.end()


@dataclass(frozen=True)
class Place:
    positions: tuple[int, ...]  # of the phrase's words among the text's, in the phrase's order
    missing: int  # function words of the phrase that the text lacks
    slots: int = 0  # how many words the phrase's slots account for

    @property
    def between(self) -> int:
        """How many other words stand inside it, beyond what fills its slots."""
        return max(max(self.positions) - min(self.positions) + 1 - len(self.positions) - self.slots, 0)

    @property
    def reordered(self) -> bool:
        return any(before > after for before, after in pairwise(self.positions))


def any_forms(word: str, lexicon: Lexicon) -> frozenset[str]:
    if word in STOP_WORDS and word not in ("be", "have", "do"):
        return next((alike for alike in _ALIKE if word in alike), frozenset([word]))
    known = lexicon.get(word, UNKNOWN)
    forms = {form for lemma in known.lemmas for form in lemma.forms}
    if known.share[ADJECTIVE]:
        forms |= {word.removesuffix("e") + ending for ending in ("er", "est")}
    return frozenset({word, f"{word}s", word.removesuffix("s"), *forms})


def locate(phrase: Phrase, text: Text, lexicon: Lexicon) -> Place | None:
    """The place that departs least from the phrase as it is cited, and the first of equals."""
    cited = [phrase[at] for at in written_positions(phrase)] or list(phrase)
    start, end = text.written.span if isinstance(text.written, Excerpt) else (0, len(text.written))
    positions_of = defaultdict(list)
    for position, word in enumerate(text.words):
        if start <= text.spans[position][0] < end:
            positions_of[word].append(position)
    found = [{at for form in any_forms(word, lexicon) for at in positions_of.get(form, ())} for word in cited]
    needed = [number for number, word in enumerate(cited) if word not in STOP_WORDS] or [*range(len(cited))]
    places = [
        replace(place, slots=len(phrase) - len(cited))
        for place in (*_places(found, needed), *_joined(cited, positions_of, lexicon))
        if not any(text.opens_sentence[min(place.positions) + 1 : max(place.positions) + 1])
    ]
    return min(places, key=lambda p: (p.between + 3 * p.missing + 3 * p.reordered, p.positions), default=None)


def _places(found: Sequence[set[int]], needed: Sequence[int]) -> Iterator[Place]:
    """Grow a place outwards from each occurrence of the word that the text has least often."""
    anchor = min(needed, key=lambda number: len(found[number]))
    for start in found[anchor]:
        taken = {anchor: start}
        for step, stop in ((1, len(found)), (-1, -1)):
            last = start
            for number in range(anchor + step, stop, step):
                # A function word counts only on its own side, and close by.
                ahead, behind = (_REACH, _REACH) if number in needed else (_REACH // 2, 0)
                near = (last + step * far for far in (*range(1, ahead + 1), *range(-1, -behind - 1, -1)))
                free = (at for at in near if at not in taken.values() and at in found[number])
                if (position := next(free, None)) is not None:
                    last = taken[number] = position
        if taken.keys() >= set(needed):
            yield Place(tuple(taken[number] for number in sorted(taken)), len(found) - len(taken))


def _joined(cited: Sequence[str], positions_of: Mapping[str, Sequence[int]], lexicon: Lexicon) -> Iterator[Place]:
    """A compound written as one word: "marketplaces"."""
    for form in any_forms(cited[-1], lexicon):
        for position in positions_of.get("".join([*cited[:-1], form]), ()):
            yield Place((position,), 0)
