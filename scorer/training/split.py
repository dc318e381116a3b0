"""Wang et al., section 4.4: a stratified 65/15/20 split, and oversampling of the training part alone."""

from collections.abc import Sequence

import numpy as np

from scorer.evaluation.ratings import Integers

SHARES = (0.65, 0.15, 0.20)


def stratified_split(phrases: Sequence[str], grades: Integers, chance: np.random.Generator) -> list[Integers]:
    """The rows to train, validate and test on. A phrase's rows stay together, under the mean of their grades."""
    _, numbers = np.unique(phrases, return_inverse=True)
    strata = np.round(np.bincount(numbers, grades) / np.bincount(numbers))
    parts = np.empty(len(strata), np.intp)
    for stratum in np.unique(strata):
        members = chance.permutation(np.flatnonzero(strata == stratum))
        parts[members] = np.searchsorted(np.cumsum(SHARES), (np.arange(len(members)) + 0.5) / len(members))
    return [np.flatnonzero(parts[numbers] == part) for part in range(len(SHARES))]


def oversampled(rows: Integers, grades: Integers, chance: np.random.Generator) -> Integers:
    """These rows, and random repeats of them until every grade is as common as the commonest."""
    classes = [rows[grades[rows] == grade] for grade in np.unique(grades[rows])]
    most = max(map(len, classes))
    return np.concatenate([rows, *(chance.choice(members, most - len(members)) for members in classes)])
