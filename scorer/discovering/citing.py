"""The form under which a dictionary would list an expression."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from indexer.ngrams.coding import MARK_BITS, Codes
from indexer.ngrams.samples import SIDE
from indexer.text.function_words import DETERMINERS, STOP_WORDS
from indexer.text.inflection import Lexicon, may_be_verb
from indexer.text.phrases import Phrase, opens, patterns_of
from scorer.discovering.vocabulary import ONESELF, OWNER, Vocabulary

# A noun that is singular less often than this is cited in the plural: "spill the beans".
_UNINFLECTED = 0.2
# A verb that keeps one form more often than this is cited in it: "written in stone".
_FROZEN = 0.8
_ENOUGH_TO_TELL = 5
_PLURAL_OWNERS = frozenset({"our", "their"})
_SUBJECTS = {"i": "my", "you": "your", "he": "his", "she": "her", "we": "our", "they": "their"}


@dataclass(frozen=True)
class Variants:
    written: Counter[Phrase]  # in a sample
    citations: tuple[Phrase, Phrase]  # with its words uninflected where they vary, and as it is usually written

    @classmethod
    def of(cls, lemmas: Sequence[str], windows: Codes, vocabulary: Vocabulary) -> "Variants":
        texts = [[vocabulary.forms[form] for form in window] for window in (windows >> MARK_BITS).tolist()]
        variants = [tuple(words[SIDE : SIDE + len(lemmas)]) for words in texts]
        # They risk their lives, but one risks one's life.
        cited = [each for each in variants if OWNER not in lemmas or _PLURAL_OWNERS.isdisjoint(each)] or variants
        usual = Counter(cited).most_common(1)[0][0]
        plain: list[str] = []
        frozen: list[str] = []
        for place, (lemma, word) in enumerate(zip(lemmas, usual, strict=True)):
            forms = Counter(each[place] for each in cited)
            share = forms[word] / len(cited)
            if lemma in (OWNER, ONESELF) and not (word in ("its", "itself") and forms[word] > len(variants) / 2):
                slot = [ONESELF] if lemma == ONESELF else [_owner(texts, SIDE + place), "'s"]
                plain, frozen = plain + slot, frozen + slot
                continue
            verb = place == 0 and may_be_verb(lemma, vocabulary.lexicon)
            conjugated = verb and (
                share <= _FROZEN or usual[1] in DETERMINERS or (usual[1] in STOP_WORDS and len(cited) < _ENOUGH_TO_TELL)
            )
            conjugated |= place == 2 and usual[1] == "and" and plain[0] != frozen[0]  # wax and wane
            varies = conjugated or (forms[lemma] >= _UNINFLECTED * len(cited) and word not in STOP_WORDS)
            plain.append(lemma if varies else word)
            frozen.append(word)
        return cls(Counter(variants), (tuple(plain), tuple(frozen)))

    @property
    def usual(self) -> Phrase:
        return self.written.most_common(1)[0][0]

    def citation(self, lexicon: Lexicon) -> Phrase:
        """The uninflected one, unless a search for it would miss what a search for the other finds."""

        def found(phrase: Phrase) -> int:
            patterns = patterns_of(phrase, lexicon)
            return sum(n for variant, n in self.written.items() if any(opens(each, variant) for each in patterns))

        return max(self.citations, key=found)


def _owner(windows: Sequence[Sequence[str]], place: int) -> str:
    """One makes up one's own mind, and pulls someone else's leg: does the owner agree with the subject?"""
    agreement = 0
    for words in windows:
        pronouns = (word.partition("'")[0] for word in reversed(words[SIDE - 3 : SIDE]))
        if subject := next((each for each in pronouns if each in _SUBJECTS), None):
            agreement += 1 if _SUBJECTS[subject] == words[place] else -1
    return "one" if agreement >= 0 else "someone"
