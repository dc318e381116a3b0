"""Which words of a phrase are multiplied, and which are its verb and its noun."""

from collections.abc import Collection

from indexer.snapshot import Snapshot
from indexer.text.function_words import PRONOUNS, STOP_WORDS
from indexer.text.inflection import NOUN, VERB, Lexicon, may_be_verb, verbs_among
from indexer.text.phrases import Phrase, written_positions
from scorer.evidence import NoEvidenceError

# What stands between a verb and its object, and never inside a compound.
_DETERMINERS = (("the",), ("a",), ("one", "'s"))


def verb_phrases(snapshot: Snapshot, phrases: Collection[Phrase]) -> set[Phrase]:
    """Those that open with a verb.

    By WordNet alone, "sign agreement" is a compound like "train station". The corpus tells them apart: it
    has "signed the agreement" more often than "sign agreement", and hardly ever "trained the station".
    """
    lexicon = snapshot.lexicon(phrases)
    plain = {phrase for phrase in phrases if verbs_among(phrase, lexicon)[0]}
    doubtful = {
        phrase: [(phrase[0], *determiner, *phrase[1:]) for determiner in _DETERMINERS]
        for phrase in phrases
        if phrase not in plain and may_be_verb(phrase[0], lexicon)
    }
    counts = snapshot.counts([each for phrase, apart in doubtful.items() for each in (phrase, *apart)])
    return plain | {
        phrase for phrase, apart in doubtful.items() if sum(map(counts.__getitem__, apart)) > counts[phrase]
    }


def roles(phrase: Phrase, lexicon: Lexicon, substitute: str, *, verb_phrase: bool) -> dict[int, str]:
    """The positions of the words to replace, each with its part of speech."""
    verb = 0 if verb_phrase else None
    if verb is None and substitute in ("verb", "both"):
        verbs = verbs_among(phrase, lexicon)
        if not any(verbs) and not may_be_verb(phrase[0], lexicon):
            raise NoEvidenceError("the phrase has no verb to substitute")
        verb = verbs.index(True) if any(verbs) else 0
    found = {} if verb is None or substitute == "noun" else {verb: VERB}
    if substitute in ("noun", "both") or verb is None:
        found[_head_noun(phrase, verb)] = NOUN
    return found


def constituents(phrase: Phrase, needed: Collection[int]) -> list[int]:
    """The positions of the words to multiply: the content words, and those that are needed whatever they are."""
    words = written_positions(phrase)
    content = [at for at in words if at in needed or phrase[at] not in STOP_WORDS]
    # "give up" and "do it" need their function words.
    chosen = content if len(content) > 1 else words
    if len(chosen) < 2:
        raise NoEvidenceError("the phrase has only one word beside its slots")
    return chosen


def _head_noun(phrase: Phrase, verb: int | None) -> int:
    """The last word of the first run of content words, as in "last bone of contention", or else a pronoun."""
    words = [at for at in written_positions(phrase) if at != verb]
    content = [at for at in words if phrase[at] not in STOP_WORDS]
    heads = [at for at in content if at + 1 not in content and phrase[at + 1 : at + 2] != ("'s",)]
    if heads := heads or content or [at for at in words if phrase[at] in PRONOUNS]:
        return heads[0]
    raise NoEvidenceError("the phrase has no noun to substitute")
