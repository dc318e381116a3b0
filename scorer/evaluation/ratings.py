"""A file of rated phrases, as arrays."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from indexer.errors import InputError
from indexer.formats.files import AnyPath
from indexer.formats.phrase_file import read_phrase_file
from indexer.text.phrases import MAX_CHARACTERS, spell, split_phrases
from scorer.arithmetic import Floats

FOLDS = 5

Integers = NDArray[np.intp]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Ratings:
    name: str
    pairs: list[tuple[str, str | None]]
    values: Floats
    phrases: Integers  # the rows of one phrase share a number
    folds: Integers  # and a fold, which depends on nothing but the phrase
    has_scenario: Mask  # one that is more than the phrase again
    names: Mask  # rows that a column `kind` marks as names

    @property
    def is_binary(self) -> bool:
        return len(np.unique(self.values)) == 2

    def only(self, rows: Mask) -> "Ratings":
        pairs = [pair for pair, kept in zip(self.pairs, rows, strict=True) if kept]
        phrases = np.unique(self.phrases[rows], return_inverse=True)[1]
        rest = (self.folds[rows], self.has_scenario[rows], self.names[rows])
        return Ratings(self.name, pairs, self.values[rows], phrases, *rest)


def read_ratings(
    path: AnyPath,
    *,
    phrase_column: str | None = None,
    scenario_column: str | None = None,
    rating_column: str | None = None,
) -> Ratings:
    rows = read_phrase_file(
        path, phrase_column=phrase_column, scenario_column=scenario_column, rating_column=rating_column, rated=True
    ).rows
    values = np.array([row.rating for row in rows], float)
    if len(np.unique(values)) < 2:
        raise InputError(f"{path} needs at least two rows with different ratings.")
    phrases = [spell(words) for words in split_phrases([row.phrase[:MAX_CHARACTERS] for row in rows])]
    scenarios = [spell(words) for words in split_phrases([(row.scenario or "")[:MAX_CHARACTERS] for row in rows])]
    return Ratings(
        Path(path).name,
        [(row.phrase, row.scenario) for row in rows],
        values,
        np.unique(phrases, return_inverse=True)[1],
        np.array([xxh3_64_intdigest(phrase.encode()) % FOLDS for phrase in phrases]),
        np.array([scenario not in ("", phrase) for phrase, scenario in zip(phrases, scenarios, strict=True)]),
        np.array([any(_marks_a_name(*cell) for cell in row.cells.items()) for row in rows]),
    )


def _marks_a_name(column: str, value: object) -> bool:
    return column.casefold() == "kind" and str(value).strip().casefold() in ("name", "proper noun")


def read_each(files: AnyPath | Sequence[AnyPath], **columns: str | None) -> list[Ratings]:
    return [read_ratings(path, **columns) for path in ([files] if isinstance(files, str | os.PathLike) else files)]


def filled(scores: Floats) -> Floats:
    """A row with no score takes the median, so that no method gains by leaving out the hard rows."""
    missing = np.isnan(scores)
    return np.where(missing, 0 if missing.all() else np.median(scores[~missing]), scores)
