"""A second look at compounds that seem idiomatic: would the context call for the plain noun anyway?

A network that sees "red tape" is slow to believe that it is tape. So the compound is blanked out, and a language
model fills the blank. After "sealed the parcel with" it says "tape", and after "held up by" it does not.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from indexer.text.function_words import STOP_WORDS
from indexer.text.inflection import Lexicon, verbs_among
from indexer.text.phrases import Phrase
from scorer.encoder.checkpoints import ROBERTA
from scorer.encoder.transformer import States, transformer
from scorer.encoder.uses import MARKS, Use

# A noun that fills the blank this often moves half of the chance of `idiomatic` to `literal`.
_EVEN_CHANCE = 0.1
_DEPARTURES = [MARKS.index(mark) for mark in ("absent", "between", "reordered", "hyphen")]


def is_compound(phrase: Phrase, use: Use, lexicon: Lexicon) -> bool:
    """A modifier and its noun, side by side in a context."""
    return (
        len(phrase) == len(use.spans) == 2
        and STOP_WORDS.isdisjoint(phrase)
        and not verbs_among(phrase, lexicon)[0]
        and bool(use.context)
        and not any(use.marks[mark] for mark in _DEPARTURES)
    )


def noun_chances(uses: Sequence[Use], data_folder: Path) -> States:
    texts = [use.text[: use.spans[0][0]] + use.text[use.spans[1][0] :] for use in uses]
    # With nothing after it, the model would fill the blank with a full stop.
    texts = [text + "." * (use.spans[1][1] == len(use.text)) for text, use in zip(texts, uses, strict=True)]
    blanks = [(start, start + end - noun) for (start, _), (noun, end) in (use.spans for use in uses)]
    return transformer(ROBERTA, data_folder).cloze(texts, blanks)


def reconsidered(chances: States, noun_chance: float) -> States:
    moved = chances[1] * noun_chance / (noun_chance + _EVEN_CHANCE)
    return chances + np.array([moved, -moved, 0])
