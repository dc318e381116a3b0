"""A phrase as the user types it, and the patterns of words that count as its occurrences."""

import re
from collections.abc import Sequence
from itertools import chain, product
from math import prod

from indexer.errors import InputError
from indexer.text.function_words import POSSESSIVES, REFLEXIVES, STOP_WORDS
from indexer.text.inflection import Lexicon, inflect
from indexer.text.passages import MAX_SPAN
from indexer.text.tokens import words_of_each

MAX_WORDS = 12
MAX_CHARACTERS = 500
MAX_SCENARIO_CHARACTERS = 100_000
MAX_PATTERNS = 27
# The index leaves a wider gap than this between sentences, so no slot can bridge two.
MAX_GAP = 6

# A phrase's words, as the tokeniser gives them, with "*" for a slot of one word.
Phrase = tuple[str, ...]
# The forms that may stand at each position, or None where any word may.
Pattern = tuple[frozenset[str] | None, ...]

ANY = "*"
_CLITIC = frozenset(["'s"])
_SPELLED_CLITIC = re.compile(r"'s(?=('s)*( |$))")
_UNDECODED = re.compile("[\udc80-\udcff]")
_OWNERS = frozenset({"someone", "somebody", "one", "sb"})
_PLACEHOLDERS = frozenset({"someone", "somebody", "something", "sb", "sth"})
SLOT_WORDS = _OWNERS | _PLACEHOLDERS | {ANY, "oneself"}


def parse_phrase(text: str) -> Phrase:
    """The phrase's words, or an InputError that says why it cannot be searched for."""
    return parse_phrases([text])[0]


def parse_phrases(texts: Sequence[str]) -> list[Phrase]:
    """Far faster than one at a time."""
    return list(map(checked_phrase, texts, split_phrases(texts)))


def checked_phrase(text: str, phrase: Phrase) -> Phrase:
    """`phrase` is what `split_phrases` made of `text`."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"A phrase has at most {MAX_CHARACTERS} characters; this one has {len(text):,}.")
    if _UNDECODED.search(text):
        raise InputError(f"The phrase {text!a} has bytes that are not text in this locale. Use a UTF-8 locale.")
    length = len(phrase) - phrase.count("'s")
    if not set(phrase) - {ANY}:
        raise InputError(f"The phrase {text!r} has no words. A word needs a letter or a digit.")
    if length > MAX_WORDS:
        raise InputError(f"A phrase has at most {MAX_WORDS} words; {text!r} has {length}. Shorten it.")
    if ANY in (phrase[0], phrase[-1]):
        raise InputError(f"In {text!r}, * must stand between two words, as in 'make * decision'.")
    check_slots(phrase)
    return phrase


def scorable(text: str, phrase: Phrase) -> Phrase:
    if sum(word != "'s" for word in phrase) < 2:
        raise InputError(f"{text!r} is one word. A phrase to score needs two or more.")
    return phrase


def check_slots(phrase: Phrase) -> None:
    if len(phrase) <= MAX_SPAN and SLOT_WORDS.isdisjoint(phrase):
        return
    choices = _choices(phrase, [frozenset([word]) for word in phrase])
    if prod(map(len, choices)) > MAX_PATTERNS or not all(map(_fits, _patterns(choices))):
        raise InputError(f"The phrase {spell(phrase)!r} has too many slots. Fill some with words.")


def split_phrases(texts: Sequence[str]) -> list[Phrase]:
    pieces = [text[:MAX_CHARACTERS].split(ANY) for text in texts]  # a longer one is no phrase
    words = iter(words_of_each(list(chain.from_iterable(pieces))))
    return [tuple(word for _ in parts for word in (ANY, *next(words)))[1:] for parts in pieces]


def spell(words: Sequence[str]) -> str:
    """The one spelling under which a phrase is stored and shown."""
    return " ".join(words).replace(" 's", "'s")


def unspell(text: str) -> Phrase:
    return tuple(_SPELLED_CLITIC.sub(" 's", text).split())


def dictionary_form(phrase: Phrase) -> str:
    """The spelling that KBs are searched by, in which "someone's" and "one's" are the same slot."""
    owned = [*phrase[1:], ""]
    return spell(
        ["one" if word in _OWNERS and after == "'s" else word for word, after in zip(phrase, owned, strict=False)]
    )


def checked_scenario(scenario: str) -> str:
    if len(scenario) > MAX_SCENARIO_CHARACTERS:
        raise InputError(
            f"A scenario has at most {MAX_SCENARIO_CHARACTERS:,} characters; this one has {len(scenario):,}. "
            "Give the sentence or paragraph around the phrase."
        )
    return scenario


def patterns_of(phrase: Phrase, lexicon: Lexicon | None) -> list[Pattern]:
    """One pattern for each way to fill the slots. Without a lexicon, the words are not inflected."""
    forms = [frozenset([word]) for word in phrase] if lexicon is None else inflect(phrase, lexicon)
    return [tuple(forms)] if SLOT_WORDS.isdisjoint(phrase) else _patterns(_choices(phrase, forms))


def is_slot(phrase: Phrase, position: int) -> bool:
    return _fillers(phrase, position) is not None


def written_positions(phrase: Phrase) -> list[int]:
    """Of the words that stand for themselves, and are no slots."""
    return [at for at in range(len(phrase)) if not is_slot(phrase, at)]


def content_words(phrase: Phrase) -> list[str]:
    written = [phrase[at] for at in written_positions(phrase)] or list(phrase)
    return [word for word in written if word not in STOP_WORDS] or written


def opens(pattern: Pattern, words: Sequence[str]) -> bool:
    """Whether these words begin with an occurrence of the pattern."""
    for forms, word in zip(pattern, words, strict=False):
        if forms and word not in forms:
            return False
    return len(words) >= len(pattern)


def _fillers(phrase: Phrase, position: int) -> list[Pattern] | None:
    """What may stand for the slot at this position, if it is one. "someone's" is two positions."""
    word = phrase[position]
    if word == ANY:
        return [(None,)]
    if word in _OWNERS and phrase[position + 1 : position + 2] == ("'s",):
        named: list[Pattern] = [(None, _CLITIC), (None, None, _CLITIC)] if position else [(_CLITIC,)]
        return [(POSSESSIVES,), *named]
    if word == "'s" and position and phrase[position - 1] in _OWNERS:
        return [()]
    if word in _PLACEHOLDERS and 0 < position < len(phrase) - 1:
        return [(None,), (None, None)]
    # Dictionaries close "get rid of something" with an object that is no part of it.
    if word in _PLACEHOLDERS and position > 1 and phrase[position - 1] not in _PLACEHOLDERS | {ANY}:
        return [()]
    return [(REFLEXIVES,)] if word == "oneself" else None


def _choices(phrase: Phrase, forms: Sequence[frozenset[str]]) -> list[list[Pattern]]:
    return [_fillers(phrase, position) or [(own,)] for position, own in enumerate(forms)]


def _patterns(choices: list[list[Pattern]]) -> list[Pattern]:
    return list(dict.fromkeys(tuple(chain.from_iterable(choice)) for choice in product(*choices)))


def _fits(pattern: Pattern) -> bool:
    gaps = "".join(" " if forms else "*" for forms in pattern).split()
    return len(pattern) <= MAX_SPAN and all(len(gap) <= MAX_GAP for gap in gaps)
