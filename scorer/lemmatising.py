"""One spelling for the usual ways of citing a phrase, so that a trained one does not pass for a new one."""

from indexer.text.function_words import DETERMINERS, REFLEXIVES
from indexer.text.inflection import UNKNOWN, Lexicon
from indexer.text.phrases import Phrase, written_positions


def lemmatised(phrase: Phrase, lexicon: Lexicon) -> str:
    """Lemmas without determiners or slots: "saw the light" and "see light" are both "see light"."""
    kept = [phrase[at] for at in written_positions(phrase) if phrase[at] not in DETERMINERS | REFLEXIVES]
    return " ".join(_stem(word, lexicon) for word in kept or phrase)


def _stem(word: str, lexicon: Lexicon) -> str:
    """Unlike `lemma_of`, this takes a word for an inflection whenever it can be one."""
    lemmas = lexicon.get(word, UNKNOWN).lemmas
    others = sorted((-each.tag_count, each.lemma) for each in lemmas if each.lemma != word)
    return others[0][1] if others else word if lemmas else word.removesuffix("s")
