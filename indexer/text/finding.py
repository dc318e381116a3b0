"""Finding any of many phrases in running text. This is far stricter than `locate`, which knows that one is there."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

from indexer.errors import InputError
from indexer.text.function_words import AUXILIARIES, CONNECTIVES, DETERMINERS, PRONOUNS, REFLEXIVES, STOP_WORDS
from indexer.text.inflection import UNKNOWN, Lexicon
from indexer.text.locating import Text, any_forms
from indexer.text.phrases import ANY, MAX_WORDS, SLOT_WORDS, Phrase, check_slots, written_positions
from indexer.text.variants import Variant, content_of, variants_of

_JOINING = re.compile(r"""[-‐‑.]?|["'‘’“”_*.]*\s+["'‘’“”_*]*""")
_PAUSING = re.compile(r"""[\s\-‐‑"'‘’“”_*.,;/–—]*""")  # in a long phrase: "easy come, easy go"
_GRAMMAR = AUXILIARIES | CONNECTIVES | PRONOUNS - REFLEXIVES - {"it"}
_PLAIN_PREPOSITIONS = frozenset({"to", "of", "for", "with", "about", "at", "from", "as"})
# A sentence may lack these, or have others for them.
_VARIABLE = SLOT_WORDS | DETERMINERS | REFLEXIVES

Item = TypeVar("Item")


@dataclass(frozen=True)
class Match:
    phrase: Phrase
    first: int  # the positions of its first and last words in the text
    last: int
    changes: int  # how many words were added or dropped, beyond what fills its slots


class Finder:
    def __init__(self, phrases: Iterable[Phrase], *, loose: bool) -> None:
        self._loose = loose
        self._variants: dict[Phrase, list[Variant]] = {}
        # Under its longest word, each phrase with the words that a sentence must have some form of.
        self._by_anchor: dict[str, list[tuple[list[str], Phrase]]] = defaultdict(list)
        for phrase in phrases:
            needed = [word for word in phrase[phrase[0] == "to" :] if word not in _VARIABLE]
            self._by_anchor[max(content_of(phrase) or needed, key=len, default="")].append((needed, phrase))

    def matches(self, text: Text, look_up: Callable[[Collection[Phrase]], Lexicon]) -> list[Match]:
        """Every occurrence, in the order of the text. Those of different phrases may overlap."""
        lexicon = look_up([(word,) for word in set(text.words)])
        forms = {word: _related(word, lexicon) for word in set(text.words)}
        openings = [at for at, opens in enumerate(text.opens_sentence) if opens]
        possible = [
            (phrase, range(start, stop))
            for start, stop in pairwise([*openings, len(text.words)])
            for phrase in self._possible({""}.union(*(forms[word] for word in text.words[start:stop])))
        ]
        new = {phrase for phrase, _ in possible} - self._variants.keys()
        lexicon = look_up(new)
        for phrase in new:
            try:
                check_slots(phrase)
                self._variants[phrase] = variants_of(phrase, lexicon, loose=self._loose)
            except InputError:  # a KB may hold anything
                self._variants[phrase] = []
        found = [match for phrase, sentence in possible for match in self._within(sentence, phrase, text)]
        return sorted(found, key=lambda match: (match.first, -match.last, match.phrase))

    def _possible(self, forms: set[str]) -> Iterator[Phrase]:
        for anchor in forms & self._by_anchor.keys():
            yield from (phrase for needed, phrase in self._by_anchor[anchor] if forms.issuperset(needed))

    def _within(self, sentence: range, phrase: Phrase, text: Text) -> Iterator[Match]:
        variants, words = self._variants[phrase], text.words
        openers = frozenset[str]().union(*(variant.pattern[0] or () for variant in variants))
        by_end: dict[int, Match] = {}
        for first in (at for at in sentence if words[at] in openers):
            found = [
                Match(phrase, first, last, variant.changes(last + 1 - first))
                for variant in variants
                for last in variant.ends(words, first, sentence.stop)
            ]
            if found := [match for match in found if _unbroken(match, text)]:
                best = min(found, key=lambda match: (match.changes, match.last))
                by_end[best.last] = best  # of "turn and turn heads", the nearer verb
        yield from by_end.values()


def longest(matches: Sequence[Match]) -> list[Match]:
    """Of matches that share a word, the phrase that says the most."""

    def rank(match: Match) -> tuple[int, ...]:
        return -len(written_positions(match.phrase)), match.changes, -len(content_of(match.phrase))

    return apart(sorted(matches, key=rank), lambda match: range(match.first, match.last + 1))


def apart(ranked: Iterable[Item], place: Callable[[Item], range]) -> list[Item]:
    """Those that overlap no better one that is kept, in the order of their places."""
    kept, taken = [], set[int]()
    for item in ranked:
        if taken.isdisjoint(place(item)):
            kept.append(item)
            taken.update(place(item))
    return sorted(kept, key=lambda item: place(item).start)


def is_distinctive(phrase: Phrase) -> bool:
    """A KB also lists "the city", "talk about" and "as you know", which are grammar, and on every page."""
    content = [word for word in content_of(phrase) if not word.isdigit()]
    own = [word for word in phrase if word not in DETERMINERS and word not in SLOT_WORDS]
    if not content or len(own) < 2 or len(phrase) > MAX_WORDS or ANY in (phrase[0], phrase[-1]):
        return False
    if len(content) > 1 or len(phrase) > 3:
        return True
    governs = len(phrase) == 2 and (phrase[1] in _PLAIN_PREPOSITIONS or phrase[0] == "to")
    return not governs and _GRAMMAR.isdisjoint(own) and any(word in STOP_WORDS for word in own)


def _related(word: str, lexicon: Lexicon) -> frozenset[str]:
    """The words of which this may be a form. "Did" is one of "do", though both are stop words."""
    return any_forms(word, lexicon).union(*(lemma.forms for lemma in lexicon.get(word, UNKNOWN).lemmas))


def _unbroken(match: Match, text: Text) -> bool:
    """In "the box is red, tape it up" there is no red tape."""
    allowed = _PAUSING if len(match.phrase) > 3 and not match.changes else _JOINING
    between = (text.written[text.spans[at][1] : text.spans[at + 1][0]] for at in range(match.first, match.last))
    return all(map(allowed.fullmatch, between))
