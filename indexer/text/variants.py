"""The ways in which running text may part a phrase's words: "kept the flies at bay", "pulling the strings"."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from indexer.text.function_words import AUXILIARIES, CONNECTIVES, DETERMINERS, PREPOSITIONS, REFLEXIVES, STOP_WORDS
from indexer.text.inflection import ADVERB, UNKNOWN, Lexicon, verbs_among
from indexer.text.phrases import SLOT_WORDS, Pattern, Phrase, patterns_of

_MOST_BETWEEN = 4
_MOST_MODIFIERS = 2
_ARTICLES = frozenset({"a", "an", "the"})
_OBJECTS = REFLEXIVES | {"me", "you", "him", "her", "it", "us", "them"}
_PARTICLES = frozenset({"up", "down", "out", "off", "away", "back", "over", "around", "aside", "apart", "on"})
_IN_NO_OBJECT = PREPOSITIONS | AUXILIARIES | CONNECTIVES
_DEGREES = frozenset({"very", "own", "more", "too", "so", "other"})

# Whether these words may stand before the next one of the phrase.
Gap = Callable[[Sequence[str]], bool]


@dataclass(frozen=True)
class Variant:
    pattern: Pattern
    gaps: tuple[Gap | None, ...]  # after each position but the last
    cited: int  # how many words the phrase has as it is cited, with its slots filled
    loose: bool = False

    def changes(self, length: int) -> int:
        """How far a match of this many words departs from the phrase."""
        return max(abs(length - self.cited), self.loose)

    def ends(self, words: Sequence[str], at: int, stop: int, position: int = 0) -> Iterator[int]:
        """Where its last word may stand, short of `stop`, if `position` stands at `at`."""
        if (forms := self.pattern[position]) and words[at] not in forms:
            return
        if position == len(self.gaps):
            yield at
            return
        gap = self.gaps[position]
        for following in range(at + 1, min(at + 2 + (_MOST_BETWEEN if gap else 0), stop)):
            if following == at + 1 or (gap and gap(words[at + 1 : following])):
                yield from self.ends(words, following, stop, position + 1)


def content_of(phrase: Phrase) -> list[str]:
    return [word for word in phrase if word not in STOP_WORDS and word not in SLOT_WORDS]


def variants_of(phrase: Phrase, lexicon: Lexicon, *, loose: bool) -> list[Variant]:
    """They match all that a corpus search would. The more a phrase says, the more it may be parted.

    With `loose`, any phrase's nouns may also gain modifiers, and gain, lose or change a determiner.
    """
    if loose and len(phrase) > 2 and phrase[0] == "to" and verbs_among(phrase[1:], lexicon)[0]:
        phrase = phrase[1:]  # as dictionaries cite a verb
    verb = len(phrase) > 1 and verbs_among(phrase, lexicon)[0]
    telling = len(phrase) > 2 and len(content_of(phrase)) > 1
    variants = []
    for pattern in patterns_of(phrase, lexicon):
        gaps: list[Gap | None] = [
            _modifiers if telling and _all_in(before, DETERMINERS) and _is_content(forms) else None
            for before, forms in pairwise(pattern)
        ]
        if verb and telling and pattern[1]:
            gaps[0] = partial(_after_verb, lexicon, phrase[1] in PREPOSITIONS)
        elif verb and phrase[1] in _PARTICLES:
            gaps[0] = _pronoun
        variants.append(Variant(pattern, tuple(gaps), len(pattern)))
        if loose:
            variants.append(_loosened(variants[-1], verb))
    return variants


def _loosened(variant: Variant, verb: bool) -> Variant:
    pattern, gaps = list(variant.pattern), list(variant.gaps)
    for position in reversed(range(1, len(pattern))):
        if not _is_content(variant.pattern[position]):
            continue
        before = variant.pattern[position - 1]
        if position > 1 and before and before <= _ARTICLES:
            # "Kick a bucket" is not "kick the bucket".
            gaps[position - 2 : position] = [partial(_noun_opening, DETERMINERS - (_ARTICLES - before))]
            del pattern[position - 1]
        elif _all_in(before, PREPOSITIONS) or (verb and position == 1):
            gaps[position - 1] = partial(_noun_opening, DETERMINERS)
        elif _all_in(before, DETERMINERS):
            gaps[position - 1] = _modifiers
    return Variant(tuple(pattern), tuple(gaps), variant.cited, loose=True)


def _all_in(forms: frozenset[str] | None, words: frozenset[str]) -> bool:
    return forms is not None and forms <= words


def _is_content(forms: frozenset[str] | None) -> bool:
    return forms is not None and forms.isdisjoint(STOP_WORDS)


def _modifiers(words: Sequence[str]) -> bool:
    return len(words) <= _MOST_MODIFIERS and all(word not in STOP_WORDS or word in _DEGREES for word in words)


def _noun_opening(determiners: frozenset[str], words: Sequence[str]) -> bool:
    if "'s" in words[1:]:
        return _IN_NO_OBJECT.isdisjoint(words)
    return _modifiers(words[words[0] in determiners :])


def _pronoun(words: Sequence[str]) -> bool:
    return len(words) == 1 and words[0] in _OBJECTS


def _after_verb(lexicon: Lexicon, takes_object: bool, words: Sequence[str]) -> bool:
    adverb = len(words) == 1 and lexicon.get(words[0], UNKNOWN).share[ADVERB] > 0.5
    return adverb or _pronoun(words) or (takes_object and _IN_NO_OBJECT.isdisjoint(words))
