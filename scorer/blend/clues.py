"""The network's inputs: the encoders' states, and a few dozen named clues. A clue that is unknown is NaN."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scorer.arithmetic import unit
from scorer.blend.encoding import Records
from scorer.blend.senses import SENSE_CLUES, Senses
from scorer.encoder.transformer import States
from scorer.encoder.uses import MARKS

# The size of the corpus that the shipped model was trained with. A larger one's counts are scaled down to it.
_LARGEST_CORPUS = 1e8

Clues = Iterator[tuple[str, States]]


@dataclass(frozen=True)
class Case:
    """All that is known of one row."""

    use: Any  # the encoding of the scenario, of the phrase's usual windows, or of the phrase alone
    scenario: bool
    windows: int  # how many the encoding is the mean of, if there is no scenario
    profile: Any
    senses: Senses


def states_of(cases: Sequence[Case]) -> States:
    parts = ((case.use["roberta"], case.use["minilm"][0], case.profile["alone"]["minilm"][1:]) for case in cases)
    return np.array([np.concatenate(own, axis=None) for own in parts])


def clues_of(cases: Sequence[Case]) -> States:
    return np.stack(list(named_clues(cases).values()), axis=1).astype(np.float32)


def named_clues(cases: Sequence[Case]) -> dict[str, States]:
    uses, profiles = _stacked([case.use for case in cases]), _stacked([case.profile for case in cases])
    senses = np.array([case.senses.clues(case.use, case.profile) for case in cases], np.float32)
    in_context = np.array([case.scenario or case.windows > 0 for case in cases])
    # Training varies the KB's clues by their place, at the end.
    return {
        "use: in a scenario": np.array([case.scenario for case in cases], np.float32),
        "use: windows read": np.log1p([case.windows for case in cases]),
        **{f"use: {name}": np.where(in_context, clue, np.nan) for name, clue in _of_use(uses, profiles)},
        **{f"words: {name}": clue for name, clue in _of_words(profiles)},
        **{f"corpus: {name}": clue for name, clue in (*_of_counts(profiles), *_of_windows(uses, profiles))},
        **{f"kb: {name}": clue for name, clue in zip(SENSE_CLUES, senses.T, strict=True)},
    }


def _of_use(uses: Records, profiles: Records) -> Clues:
    """How the phrase is written, and whether its words' plain meanings belong in this context."""
    yield from zip(MARKS, uses["marks"].astype(np.float32).T, strict=True)
    alone = profiles["alone"]
    for end in ("first", "last"):
        yield f"topic near {end} word", _cosine(uses["topic"], profiles[end]["vector"])
        yield f"context near {end} word", _cosine(uses["rest"], profiles[end]["meaning"])
        yield f"{end} word as alone", _cosine(uses[end], profiles[end]["meaning"])
    yield "meaning as alone", _cosine(uses["whole"], alone["whole"])
    yield "RoBERTa's phrase as alone", _cosine(uses["roberta"][:, 1], alone["roberta"][:, 1])
    yield "MiniLM's phrase as alone", _cosine(uses["minilm"][:, 0], alone["minilm"][:, 0])


def _of_words(profiles: Records) -> Clues:
    yield "length", np.log(profiles["words"])
    yield "opens with a verb", profiles["verb"]
    yield "perturbations", np.log1p(profiles["perturbations"])
    yield "alike", _cosine(profiles["first"]["meaning"], profiles["last"]["meaning"])
    for end in ("first", "last"):
        word = profiles[end]
        yield f"{end} near phrase", _cosine(word["meaning"], profiles["alone"]["whole"])
        yield f"{end} tagged", np.log1p(word["tagged"])
        for name, share in zip(("noun", "verb", "adjective", "adverb"), word["parts of speech"].T, strict=True):
            yield f"{end} {name}", share.astype(np.float32)


def _of_counts(profiles: Records) -> Clues:
    scale = _LARGEST_CORPUS / np.maximum(profiles["corpus words"], _LARGEST_CORPUS)

    def log(counts: States) -> States:
        return np.log1p(counts * scale)

    own, size = log(profiles["occurrences"]), log(profiles["corpus words"] / 1e6)
    yield "size", size
    yield "windows", np.log1p(profiles["windows"])
    yield "frequency", own - size
    yield "apart", log(profiles["apart"]) - own
    yield "attested perturbations", np.log1p(profiles["attested"])
    for name in ("first replaced", "other replaced"):
        yield name, log(profiles[name]) - own
    for end in ("first", "last"):
        yield f"{end} word's frequency", log(profiles[end]["occurrences"]) - size


def _of_windows(uses: Records, profiles: Records) -> Clues:
    """Whether the phrase, and this use of it, keep the company that its words keep."""
    windows, background = profiles["windows"], profiles["background"].astype(np.float32)

    def centred(topics: States) -> States:
        return np.where(topics.any(axis=1, keepdims=True), topics - background, 0)

    own, here = centred(profiles["topic"]), centred(uses["topic"])
    anchors = {f"{end} word's windows": unit(centred(profiles[end]["topic"])) for end in ("first", "last")}
    yield "words' windows alike", _cosine(*anchors.values())
    yield "use near phrase's windows", _cosine(here, own)
    for name, anchor in anchors.items():
        yield f"use near {name}", _cosine(here, anchor)
    anchors["both words' windows"] = sum(anchors.values(), np.zeros_like(own))
    anchors |= {f"{end} word": profiles[end]["vector"].astype(np.float32) for end in ("first", "last")}
    anchors["both words"] = anchors["first word"] + anchors["last word"]
    # A cosine from few windows is mostly noise, and so is near zero. A projection is not biased in that way.
    for name, anchor in anchors.items():
        cosine = _cosine(own, anchor)
        yield f"windows near {name}", cosine
        yield f"windows toward {name}", cosine * np.linalg.norm(own, axis=1)
    for name in ("capitals", "hyphens", "first again", "last again"):
        yield name, np.where(windows, profiles[name], np.nan)
    squares = (profiles["topic"].astype(np.float32) ** 2).sum(axis=1)
    yield "windows alike", np.where(windows > 1, (windows * squares - 1) / np.maximum(windows - 1, 1), np.nan)


def _cosine(one: States, other: States) -> States:
    return np.where(one.any(axis=1) & other.any(axis=1), (unit(one) * unit(other)).sum(axis=1), np.nan)


def _stacked(records: Sequence[Any]) -> Records:
    return np.frombuffer(b"".join(record.tobytes() for record in records), records[0].dtype)
