"""The inputs of skim's network: a shallow reading of each use, and a few clues that need no corpus or KB."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from indexer.text.inflection import UNKNOWN, Lexicon, verbs_among
from indexer.text.locating import Text
from indexer.text.phrases import Phrase, content_words
from scorer.arithmetic import unit
from scorer.encoder.checkpoints import ROBERTA
from scorer.encoder.topics import Topics, topics_of
from scorer.encoder.transformer import States, transformer
from scorer.encoder.uses import Use, pooled, use_in
from scorer.evidence import Batch

# Its time grows with both.
_LAYER, _WORDS_A_SIDE = 3, 7


class Glances:
    """Each attribute has an item for each row of the batch."""

    def __init__(self, batch: Batch) -> None:
        lexicon, folder = batch.lexicon, batch.snapshot.data_folder
        self.uses = [
            use_in(phrase, Text.of(scenario) if scenario else None, lexicon, _WORDS_A_SIDE)
            for phrase, scenario in batch.rows
        ]
        self.states = _states(self.uses, folder)
        topics = topics_of(folder)
        self.clues = np.array(
            [_clues(phrase, use, lexicon, topics) for (phrase, _), use in zip(batch.rows, self.uses, strict=True)],
            np.float32,
        )


def _states(uses: Sequence[Use], data_folder: Path) -> States:
    encoded = transformer(ROBERTA, data_folder).encode([use.text for use in uses], [_LAYER], [u.spans for u in uses])
    by_number = {number: pooled(own, uses[number]).ravel() for number, own in encoded}
    return np.array([by_number[number] for number in range(len(uses))], np.float16)


def _clues(phrase: Phrase, use: Use, lexicon: Lexicon, topics: Topics) -> list[float]:
    """How the phrase is written, what its words are, and whether their plain meanings belong in this context."""
    content = content_words(phrase)
    others = topics.of_each([word for word in use.context if word not in content])
    ends = {word: topics.of([word]) for word in (content[0], content[-1])}
    clues = [*use.marks, bool(use.context), np.log1p(len(use.context)), np.log(len(phrase)), len(content)]
    clues += [verbs_among(phrase, lexicon)[0], ends[content[0]] @ ends[content[-1]]]
    for word in (content[0], content[-1]):
        known, nearest = lexicon.get(word, UNKNOWN), np.sort(unit(others) @ ends[word])[::-1]
        clues += [np.log1p(sum(lemma.tag_count for lemma in known.lemmas)), *known.share.values(), word in use.context]
        clues += (
            [unit(others.sum(axis=0)) @ ends[word], nearest[0], nearest[:3].mean()] if len(others) else [np.nan] * 3
        )
    return clues
