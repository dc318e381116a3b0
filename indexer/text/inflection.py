"""Which forms each word of a phrase may take."""

import re
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass

from indexer.text.function_words import AUXILIARIES, DETERMINERS, POSSESSIVES, PREPOSITIONS, REFLEXIVES, STOP_WORDS

NOUN, VERB, ADJECTIVE, ADVERB = "n", "v", "a", "r"

# In "sign agreement" and "train station" alike, the first word may be a noun or a verb. It is read as
# a verb if WordNet's tagged texts use it as one at least this often.
_VERB_SHARE = 0.3
_NEARLY_ALWAYS = 0.95
_ARTICLES = frozenset({"a", "an"})
_PARTICLES = PREPOSITIONS - {"of"} | {"back", "home", "like", "north", "south", "east", "west"}
_AFTER_A_VERB = _PARTICLES | STOP_WORDS - {"of", "'s"} | {"*"}
# Dictionaries write "make up your mind" for anyone's.
_ANYONES = {"your": POSSESSIVES, "yourself": REFLEXIVES}
_BEFORE_A_NOUN = DETERMINERS | PREPOSITIONS
# WordNet lists "to down", "to can" and "to will".
_NEVER_VERBS = STOP_WORDS - AUXILIARIES | {"can", "will"}


@dataclass(frozen=True, slots=True)
class Lemma:
    lemma: str
    pos: str
    tag_count: int
    forms: Sequence[str]


class Word:
    """What WordNet knows of one written form, by part of speech."""

    def __init__(self, form: str = "", lemmas: Sequence[Lemma] = ()) -> None:
        self.lemmas = lemmas
        self.share = dict.fromkeys((NOUN, VERB, ADJECTIVE, ADVERB), 0.0)  # of its uses in the tagged texts
        self.forms: dict[str, frozenset[str]] = dict.fromkeys(self.share, frozenset())
        uses = sum(lemma.tag_count + 1 for lemma in lemmas)
        for lemma in lemmas:
            self.share[lemma.pos] += (lemma.tag_count + 1) / uses
            if not any(_outweighs(own, lemma) for own in lemmas if own.lemma == form):
                self.forms[lemma.pos] = self.forms[lemma.pos].union(lemma.forms)


def _outweighs(own: Lemma, other: Lemma) -> bool:
    """Typed as they are, "lay" is no form of "lie", nor "means" of "mean". "Found" is still a form of "find"."""
    return own is not other and own.pos == other.pos and own.tag_count > other.tag_count / 5


# By written form. A multiword entry is its own only form.
Lexicon = Mapping[str, Word]
UNKNOWN = Word()


def forms_of(lemma: str, pos: str, irregular: Sequence[str] = (), verbs: Container[str] = ()) -> list[str]:
    """A lemma's forms: those that WordNet lists as irregular, and those that follow from spelling."""
    regular = []
    if pos in (NOUN, VERB) and lemma.isalpha() and len(lemma) > 1:
        regular = _s_forms(lemma, pos)
        if pos == VERB:
            # "hoped" is no form of "hop", nor "seed" of "see".
            regular += [
                form
                for form in _ed_and_ing_forms(lemma)
                if not (_has_its_own(form, irregular) and (form in verbs or lemma + "e" in verbs))
            ]
    return list(dict.fromkeys([lemma, *regular, *irregular]))


def _has_its_own(form: str, irregular: Sequence[str]) -> bool:
    return any(other.endswith("ing") == form.endswith("ing") for other in irregular)


def _s_forms(lemma: str, pos: str) -> list[str]:
    if re.search("(s|x|z|ch|sh)$", lemma):
        return [lemma + "es"] + [lemma + "s"] * lemma.endswith("ch")  # stomachs
    if re.search("[^aeiou]y$", lemma):
        return [lemma[:-1] + "ies"]
    if pos == NOUN and lemma.endswith("man"):
        return [lemma[:-3] + "men", lemma + "s"]  # humans
    return [lemma + "s"] + [lemma + "es"] * (pos == VERB and lemma.endswith("o"))


def _ed_and_ing_forms(lemma: str) -> list[str]:
    if lemma.endswith("e"):
        keeps_e = lemma == "be" or lemma.endswith(("ee", "oe", "ye"))
        return [lemma + "d", (lemma if keeps_e else lemma[:-1]) + "ing"]
    return [lemma[:-1] + "ied" if re.search("[^aeiou]y$", lemma) else lemma + "ed", lemma + "ing"]


def lemma_of(word: str, lexicon: Lexicon, pos: str | None = None) -> str:
    """The likeliest lemma of a written form, in one part of speech or in any: "found" is "find"."""
    if word in STOP_WORDS and word not in AUXILIARIES:
        return word  # "as" is no plural of "a"
    uses: dict[str, float] = defaultdict(float)
    for each in lexicon.get(word, UNKNOWN).lemmas:
        if pos in (None, each.pos):
            # An inflected form has only a share of its lemma's uses, which keeps "building" from "build".
            uses[each.lemma] += (each.tag_count + 1) / (1 if each.lemma == word else len(each.forms))
    return min(uses, key=lambda lemma: (-uses[lemma], lemma), default=word)


def inflect(words: Sequence[str], lexicon: Lexicon) -> list[frozenset[str]]:
    """The forms that each word may take in this phrase.

    Nouns take number and verbs take tense, but only where the phrase lets them: "academy awarded" is not
    an academy award, nor "higher school" a high school.
    """
    known = [lexicon.get(word, UNKNOWN) for word in words]
    inflected = []
    for position, (word, verb) in enumerate(zip(words, verbs_among(words, lexicon), strict=True)):
        forms = frozenset([word])
        if word in _ARTICLES and position < len(words) - 1:
            forms = _ARTICLES
        if position and word in _ANYONES:
            forms = _ANYONES[word]
        if verb:
            forms |= known[position].forms[VERB]
        if word not in STOP_WORDS and _takes_number(words, known, position):
            forms |= known[position].forms[NOUN]
            if known[position] is UNKNOWN and len(word) > 3:
                forms = forms.union(forms_of(word.removesuffix("s"), NOUN))
        inflected.append(forms)
    return inflected


def _takes_number(words: Sequence[str], known: Sequence[Word], position: int) -> bool:
    """A noun does so at the end of its group: "hot dogs", "bones of contention", "attorneys general"."""
    if position == len(words) - 1 or words[position + 1] in STOP_WORDS:
        return True
    return known[position].share[NOUN] > 0.5 and known[position + 1].share[ADJECTIVE] > 0.5


def may_be_verb(word: str, lexicon: Lexicon) -> bool:
    return bool(lexicon.get(word, UNKNOWN).share[VERB]) and word not in _NEVER_VERBS


def verbs_among(words: Sequence[str], lexicon: Lexicon) -> list[bool]:
    """Which words are read as verbs, by their places and by how WordNet has seen them used."""
    listed = lexicon.get(" ".join(words))
    # WordNet has "walk-up" only as a noun, which says nothing against "walked up".
    phrasal = len(words) == 2 and words[1] in _PARTICLES and lexicon.get(words[0], UNKNOWN).share[VERB] >= _VERB_SHARE
    if listed and not listed.share[VERB] and not phrasal:
        return [False] * len(words)
    verbs: list[bool] = []
    for position, word in enumerate(words):
        known = lexicon.get(word, UNKNOWN)
        if not may_be_verb(word, lexicon):
            verb = False
        elif position == 0:
            verb = bool(listed) or words[1] in _AFTER_A_VERB or _opens_as_verb(word, known)
        elif len(words) == 2:
            verb = not known.share[NOUN] and not known.share[ADJECTIVE]
        else:
            # After a verb, a word like "face" or "hold" is its object, unless "and" makes it a second verb.
            before = words[position - 1]
            verb = before == "and" if verbs[0] else known.share[VERB] > 0.5 and before not in _BEFORE_A_NOUN
        verbs.append(verb)
    return verbs


def _opens_as_verb(word: str, known: Word) -> bool:
    # "training camp" and "frozen food" open with a modifier, not with a form of a verb as "making money" does.
    is_lemma = any(lemma.lemma == word and lemma.pos == VERB for lemma in known.lemmas)
    modifies = not is_lemma and (word.endswith("ing") or bool(known.share[ADJECTIVE]))
    return known.share[VERB] >= (_NEARLY_ALWAYS if modifies else _VERB_SHARE)
