"""Which KB candidate, if any, describes each group of uses."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from indexer.lexical.kb import Candidate
from indexer.text.locating import Excerpt
from scorer.arithmetic import unit
from scorer.blend.senses import is_figurative
from scorer.encoder.transformer import States
from scorer.reporting.uses import TOPIC, WHOLE, vectors_of

_WORDS_READ = 40
_LEAST_FIT = 0.35
# The phrase at its head makes any gloss somewhat like the uses, so it must be on their topic too. Figurative
# glosses share few words with their uses, and are spared that. KBs seldom list a literal use or a given name.
_LEAST_TOPIC = {"idiomatic": 0.25, None: 0.25, "literal": 0.3, "name": 0.4}
_FIGURATIVE_BONUS = 0.05
_BEHIND_ANOTHER_GROUP = 0.15


def fitting(
    candidates: Sequence[Candidate], groups: Sequence[States], readings: Sequence[str | None], data_folder: Path
) -> list[Candidate | None]:
    """Each group has the vectors of its uses, and its most frequent reading."""
    if not candidates:
        return [None] * len(groups)
    texts = [
        Excerpt(f"{each.title}: {' '.join(each.text.split()[:_WORDS_READ])}", 0, len(each.title)) for each in candidates
    ]
    glosses = vectors_of(texts, [each.words[:_WORDS_READ] for each in candidates], data_folder)
    cosines = np.einsum("gvd,cvd->vgc", unit(np.array([group.mean(axis=0) for group in groups])), glosses)
    fits = (cosines[WHOLE] + cosines[TOPIC]) / 2
    figurative = np.array([is_figurative(each) for each in candidates])
    for own, topics, reading in zip(fits, cosines[TOPIC], readings, strict=True):
        own[~figurative & (topics < _LEAST_TOPIC[reading])] = 0
        if reading == "idiomatic":
            own[figurative] += _FIGURATIVE_BONUS
        elif reading:
            own[figurative] = 0
    fits[fits < fits.max(axis=0) - _BEHIND_ANOTHER_GROUP] = 0
    return [candidates[own.argmax()] if own.max() >= _LEAST_FIT else None for own in fits]
