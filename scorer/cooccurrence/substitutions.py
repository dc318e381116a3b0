"""Section 3 of Kiela and Clark: finding the neighbours of a phrase's words, for a whole batch at once."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from indexer.text.function_words import PRONOUNS
from indexer.text.inflection import NOUN, VERB, lemma_of
from indexer.text.phrases import Phrase
from scorer.cooccurrence.constituents import constituents, roles, verb_phrases
from scorer.cooccurrence.space import Space
from scorer.evidence import Batch, NoEvidenceError

# WordNet has no pronouns. The paper takes those of its data set; with a fixed list, no score depends on its batch.
OBJECT_PRONOUNS = sorted(PRONOUNS - {"i", "he", "she", "we", "they", "who", "whom", "what", "which"})


@dataclass
class Substitution:
    """One word of a phrase, and what may stand in its place."""

    position: int
    pos: str
    entry: str  # its lemma in this part of speech, under which WordNet lists it
    lemma: str  # the lemma under which the corpus counts it
    others: list[str]  # those of the phrase's other constituents
    neighbours: list[tuple[str, float]] = field(default_factory=list)  # the best first, each with what ranks it


class Substitutions:
    def __init__(self, batch: Batch) -> None:
        snapshot, self._parameters = batch.snapshot, batch.parameters
        assert snapshot.cooccurrence is not None
        self._snapshot, self._matrix = snapshot, snapshot.cooccurrence
        self._lexicon = snapshot.lexicon(batch.phrases)
        self.space = Space(self._matrix, snapshot.corpus.words, self._parameters.weighting)
        self.space.load(lemma_of(word, self._lexicon) for phrase in batch.phrases for word in phrase)

        self._planned: dict[Phrase, list[Substitution]] = {}
        self._reasons: dict[Phrase, str] = {}
        with_verb = verb_phrases(snapshot, batch.phrases)
        for phrase in batch.phrases:
            try:
                self._planned[phrase] = self._plan(phrase, verb_phrase=phrase in with_verb)
            except NoEvidenceError as error:
                self._reasons[phrase] = str(error)

        every = [each for own in self._planned.values() for each in own]
        find = self._take_nearest if self._parameters.neighbours_from == "vectors" else self._rank_siblings
        find(every)
        self.space.load(neighbour for each in every for neighbour, _ in each.neighbours)

    def of(self, phrase: Phrase) -> list[Substitution]:
        """If no word has a neighbour, there is no score."""
        if phrase in self._reasons:
            raise NoEvidenceError(self._reasons[phrase])
        planned = self._planned[phrase]
        if any(each.neighbours for each in planned):
            return planned
        words = " or ".join(repr(each.entry) for each in planned)
        if self._parameters.neighbours_from == "vectors":
            raise NoEvidenceError(f"no word shares a context word with {words}")
        raise NoEvidenceError(f"no WordNet sibling of {words} occurs near the rest of the phrase")

    def _plan(self, phrase: Phrase, *, verb_phrase: bool) -> list[Substitution]:
        replaced = roles(phrase, self._lexicon, self._parameters.substitute, verb_phrase=verb_phrase)
        needed = {*replaced, 0} if verb_phrase else replaced.keys()
        lemmas = {at: lemma_of(phrase[at], self._lexicon) for at in constituents(phrase, needed)}
        for at, lemma in lemmas.items():
            if lemma not in self.space.rows:
                raise NoEvidenceError(f"{phrase[at]!r} is missing from the corpus, or too rare in it to have a vector")
        return [
            Substitution(
                at,
                pos,
                lemma_of(phrase[at], self._lexicon, pos),
                lemmas[at],
                [lemma for other, lemma in lemmas.items() if other != at],
            )
            for at, pos in replaced.items()
        ]

    def _take_nearest(self, substitutions: Sequence[Substitution]) -> None:
        nearest = self.space.nearest(sorted({each.lemma for each in substitutions}), self._parameters.k)
        for each in substitutions:
            each.neighbours = nearest[each.lemma]

    def _rank_siblings(self, substitutions: Sequence[Substitution]) -> None:
        """By how often each occurs with the phrase's other words. One that never does is no neighbour."""
        siblings = {(pronoun, NOUN): OBJECT_PRONOUNS for pronoun in PRONOUNS}
        for pos in (VERB, NOUN):
            entries = {each.entry for each in substitutions if each.pos == pos} - PRONOUNS
            siblings |= {(entry, pos): own for entry, own in self._snapshot.siblings(entries, pos).items()}
        numbers = self._matrix.numbers({sibling for own in siblings.values() for sibling in own})
        for each in substitutions:
            listed = siblings.get((each.entry, each.pos), [])
            known = [word for word in listed if word in numbers and word != each.lemma]
            wanted = np.array([numbers[word] for word in known], np.int64)
            counts = np.sum([self.space.rows[other].counts_with(wanted) for other in each.others], axis=0)
            best = np.argsort(-counts, kind="stable")[: self._parameters.k]
            each.neighbours = [(known[at], int(counts[at])) for at in best if counts[at]]
