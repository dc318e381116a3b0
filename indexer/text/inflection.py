"""Which forms each word of a phrase may take."""

import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass

from indexer.text.function_words import AUXILIARIES, DETERMINERS, PREPOSITIONS, STOP_WORDS

NOUN, VERB, ADJECTIVE, ADVERB = "n", "v", "a", "r"

# In "sign agreement" and "train station" alike, the first word may be a noun or a verb. It is read as
# a verb if WordNet's tagged texts use it as one at least this often.
_VERB_SHARE = 0.3
_ARTICLES = frozenset({"a", "an"})


@dataclass(frozen=True, slots=True)
class Lemma:
    lemma: str
    pos: str
    tag_count: int
    forms: tuple[str, ...]


# For each written form, the lemmas that it may belong to. A multiword entry is its own only form.
Lexicon = Mapping[str, Sequence[Lemma]]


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


def inflect(words: Sequence[str], lexicon: Lexicon) -> list[frozenset[str]]:
    """The forms that each word may take in this phrase.

    Nouns take number and verbs take tense, but only where the phrase lets them: "academy awarded" is not
    an academy award, nor "higher school" a high school.
    """
    return [_forms_at(words, position, lexicon) for position in range(len(words))]


def _forms_at(words: Sequence[str], position: int, lexicon: Lexicon) -> frozenset[str]:
    word = words[position]
    if word in _ARTICLES and position < len(words) - 1:
        return _ARTICLES
    if word in STOP_WORDS and word not in AUXILIARIES:
        return frozenset([word])
    forms = {word}
    inflected = {NOUN: _takes_number(words, position, lexicon), VERB: is_verb(words, position, lexicon)}
    for lemma in lexicon.get(word, ()):
        if inflected.get(lemma.pos):
            forms.update(lemma.forms)
    if word not in lexicon and word not in STOP_WORDS and inflected[NOUN] and len(word) > 3:
        forms.update(forms_of(word.removesuffix("s"), NOUN))
    return frozenset(forms)


def _takes_number(words: Sequence[str], position: int, lexicon: Lexicon) -> bool:
    """A noun does so at the end of its group: "hot dogs", "bones of contention", "attorneys general"."""
    if words[position] in STOP_WORDS:
        return False
    if position == len(words) - 1 or words[position + 1] in STOP_WORDS:
        return True
    return _share(words[position], NOUN, lexicon) > 0.5 > _share(words[position + 1], NOUN, lexicon) and (
        _share(words[position + 1], ADJECTIVE, lexicon) > 0.5
    )


def is_verb(words: Sequence[str], position: int, lexicon: Lexicon) -> bool:
    """Whether this word is read as a verb here, by its place and by how WordNet has seen it used."""
    word = words[position]
    share = _share(word, VERB, lexicon)
    listed_as = {lemma.pos for lemma in lexicon.get(" ".join(words), ())}
    if not share or (listed_as and VERB not in listed_as and len(words) > 1):
        return False
    if position == 0:
        if len(words) == 1 or listed_as or words[1] in STOP_WORDS - {"of", "'s", "and"} or words[1] == "*":
            return True
        # "training camp" and "living room" open with a modifier, not with a form of a verb.
        modifies = word.endswith("ing") and not any(lemma.lemma == word for lemma in _as(word, VERB, lexicon))
        return share >= _VERB_SHARE and not modifies
    if len(words) == 2:
        return not _as(word, NOUN, lexicon) and not _as(word, ADJECTIVE, lexicon)
    if words[position - 1] in DETERMINERS | PREPOSITIONS:
        return False
    # After a verb, a word like "face" or "hold" is its object, unless "and" makes it a second verb.
    return share > 0.5 and (words[position - 1] == "and" or not is_verb(words, 0, lexicon))


def _as(word: str, pos: str, lexicon: Lexicon) -> list[Lemma]:
    return [lemma for lemma in lexicon.get(word, ()) if lemma.pos == pos]


def _share(word: str, pos: str, lexicon: Lexicon) -> float:
    uses = sum(lemma.tag_count + 1 for lemma in _as(word, pos, lexicon))
    return uses and uses / sum(lemma.tag_count + 1 for lemma in lexicon[word])
