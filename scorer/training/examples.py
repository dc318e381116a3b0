"""Rated rows as a network learns from them. For `blend`, each has all its evidence, and less and less of it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from indexer.errors import InputError
from indexer.lexical.kb import WORDNET
from indexer.progress import say, with_progress
from scorer.blend.cases import Cases
from scorer.blend.clues import Case, clues_of, states_of
from scorer.blend.encoding import mean_encoding
from scorer.blend.profiles import USUAL_WINDOWS
from scorer.blend.senses import SENSE_CLUES
from scorer.encoder.transformer import States
from scorer.evaluation.ratings import Integers, Mask, Ratings
from scorer.evidence import Batch, Evidence
from scorer.networks.model import Hashes, hashes_of
from scorer.scoring import Scorer
from scorer.skim.glances import Glances
from scorer.training.copies import Pair, padded, plain_names, row_hash, without_capitals

# The shares of the corpus that a row is seen with, and how often. 7% of the shipped model's is the starter text's size.
SHARES = {1: 0.55, 0.07: 0.25, 0.005: 0.1, 0: 0.1}
_NO_KB, _ONLY_WORDNET = 0.1, 0.5
_MOST_ROWS = 13_000  # of one file, unless it has more different phrases and ratings than that
_FEWEST_FOR_USUAL = 3
_CHUNK = 1_000

_Inputs = tuple[States, Integers, States, list[float], list[float]]  # the first fields of Examples


@dataclass(frozen=True)
class _Row:
    file: int
    rating: float  # from 0 to 1
    binary: bool  # then 1 is "literal or a name", and otherwise it is "literal"
    name: float  # 1, 0, or NaN if the file does not say
    weight: float
    rated: bool = True  # False if it was made from other rows


@dataclass(frozen=True)
class Examples:
    states: States
    state_rows: Integers  # by example and share
    clues: States  # by example, share and choice of KBs; the first of each is the whole evidence
    share_chances: list[float]
    kb_chances: list[float]
    phrases: Hashes
    files: Integers
    ratings: States
    binary: Mask
    names: States
    weights: States
    rated: Mask


def gather(scorer: Scorer, files: Sequence[Ratings], *, with_names: bool = False) -> Examples:
    chosen = [own.only(_capped(own)) for own in files]
    most = max(len(own.pairs) for own in chosen)
    # A small file must not be drowned, nor count for as much as a large one.
    planned = [each for number, own in enumerate(chosen) for each in _rows(number, own, (most / len(own.pairs)) ** 0.5)]
    if with_names:
        planned += [(pair, _Row(len(files), 1, True, 1, weight=1, rated=False)) for pair in plain_names(scorer)]
    planned.sort(key=lambda each: each[0][0])  # so that few batches need each phrase's profile
    skim = scorer.method.name == "skim"
    found = scorer.apply(_glance if skim else _evidence, [pair for pair, _ in planned])
    usable = [(row, *own) for (_, row), own in zip(planned, found, strict=True) if own]
    if not usable:
        raise InputError("No row has a phrase that can be scored. A phrase needs two or more words.")
    rows, phrases, evidence = zip(*usable, *([] if skim else _usual(usable)), strict=True)
    return Examples(
        *(_inputs_of_glances(evidence) if skim else _inputs_of_cases(evidence)),
        hashes_of(phrases),
        np.array([row.file for row in rows]),
        np.array([row.rating for row in rows], np.float32),
        np.array([row.binary for row in rows]),
        np.array([row.name for row in rows], np.float32),
        np.array([row.weight for row in rows], np.float32),
        np.array([row.rated for row in rows]),
    )


def _glance(evidence: Evidence) -> tuple[str, Any]:
    glances = evidence.for_batch(Glances)
    return evidence.lemmatised, (glances.states[evidence.row], glances.clues[evidence.row])


def _inputs_of_glances(glances: Sequence[tuple[States, States]]) -> _Inputs:
    states, clues = map(np.array, zip(*glances, strict=True))
    return states, np.arange(len(states))[:, None], clues[:, None, None], [1.0], [1.0]


def _inputs_of_cases(cases: Sequence[list[Case]]) -> _Inputs:
    choices = _kb_choices({each.kb for own in cases for each in own[0].senses.candidates})
    starts = range(0, len(cases), _CHUNK)
    chunks = with_progress(starts, "Thinning the evidence", total=len(starts))
    clues = np.concatenate([_clues(cases[start : start + _CHUNK], list(choices)) for start in chunks])
    distinct = list(map(_distinct, cases))
    lengths = np.array(list(map(len, distinct)))
    states = states_of([case for own in distinct for case in own])
    state_rows = (np.cumsum(lengths) - lengths)[:, None] + np.outer(lengths > 1, range(len(SHARES)))
    return states, state_rows, clues, list(SHARES.values()), list(choices.values())


def _capped(ratings: Ratings) -> Mask:
    """In a large file, an equal number for each phrase and rating: more phrases teach more than more rows of one."""
    seen: dict[tuple[int, float], int] = defaultdict(int)
    ranks = np.zeros(len(ratings.pairs), np.intp)
    for row in sorted(range(len(ranks)), key=lambda row: row_hash(ratings.pairs[row])):
        key = ratings.phrases[row], ratings.values[row]
        ranks[row], seen[key] = seen[key], seen[key] + 1
    kept = ranks < max(1, int(np.searchsorted(np.bincount(ranks).cumsum(), _MOST_ROWS, "right")))
    if not kept.all():
        say(f"Using {kept.sum():,} of the {len(kept):,} rows of {ratings.name}, from all of its phrases.")
    return kept


def _rows(file: int, ratings: Ratings, weight: float) -> Iterator[tuple[Pair, _Row]]:
    values = ratings.values
    if ratings.is_binary or values.min() < 0 or values.max() > 1:
        values = (values - values.min()) / np.ptp(values)
    marks_names = ratings.names.any()
    columns = (values.tolist(), ratings.names.tolist(), ratings.has_scenario)
    for (phrase, scenario), value, name, real in zip(ratings.pairs, *columns, strict=True):
        row = _Row(file, value, ratings.is_binary, name if marks_names else np.nan, weight)
        copies = list(padded(phrase, scenario)) if scenario and real else []
        copies += without_capitals(phrase, scenario, name=name) if scenario and real and marks_names else []
        row = replace(row, weight=weight / (1 + len(copies)))
        yield (phrase, scenario), row
        yield from (((phrase, copy), replace(row, rated=False)) for copy in copies)


def _thinned_cases(batch: Batch) -> Cases:
    return Cases(batch, list(SHARES))


def _evidence(evidence: Evidence) -> tuple[str, list[Case]]:
    return evidence.lemmatised, evidence.for_batch(_thinned_cases).by_row[evidence.row]


def _usual(usable: Sequence[tuple[_Row, str, list[Case]]]) -> list[tuple[_Row, str, list[Case]]]:
    """Several rated scenarios of a phrase stand in for its windows, and their mean rating for its usual one."""
    groups = defaultdict(list)
    for row, phrase, cases in usable:
        if row.binary and row.rated and cases[0].scenario:
            groups[row.file, phrase].append((row, cases))
    made = []
    for (file, phrase), group in groups.items():
        if len(group) >= _FEWEST_FOR_USUAL:
            drawn = [group[at] for at in np.random.default_rng(0).permutation(len(group))[:USUAL_WINDOWS]]
            use = mean_encoding(np.array([cases[0].use for _, cases in drawn]))
            rating = float(np.mean([row.rating * (row.name != 1) for row, _ in drawn]))
            cases = [replace(case, use=use, scenario=False, windows=len(drawn)) for case in drawn[0][1]]
            made.append((_Row(file, rating, False, np.nan, weight=0.5, rated=False), phrase, cases))
    return made


def _kb_choices(kbs: set[str]) -> dict[frozenset[str], float]:
    """All of them; WordNet with each other one; WordNet alone; none. With how often each is drawn."""
    fuller = [kbs, *({WORDNET, other} & kbs for other in sorted(kbs - {WORDNET}))]
    choices: dict[frozenset[str], float] = defaultdict(float)
    for each in fuller:
        choices[frozenset(each)] += (1 - _NO_KB - _ONLY_WORDNET) / len(fuller)
    choices[frozenset({WORDNET} & kbs)] += _ONLY_WORDNET
    choices[frozenset()] += _NO_KB
    return choices


def _clues(cases: Sequence[list[Case]], choices: Sequence[frozenset[str]]) -> States:
    flat = [case for own in cases for case in own]
    clues = clues_of(flat).reshape(len(cases), len(SHARES), 1, -1).repeat(len(choices), axis=2)
    for row, own in enumerate(cases):
        for choice, kbs in enumerate(choices):
            senses = own[0].senses.only(kbs)
            clues[row, :, choice, -len(SENSE_CLUES) :] = [senses.clues(c.use, c.profile) for c in _distinct(own)]
    return clues


def _distinct(cases: list[Case]) -> list[Case]:
    """One for each encoding. A scenario's does not depend on the share of the corpus."""
    return cases[:1] if cases[0].scenario else cases
