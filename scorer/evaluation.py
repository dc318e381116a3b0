"""How well a method's scores agree with people's ratings."""

import os
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from indexer.formats.phrase_file import read_phrase_file
from scorer.scoring import Scorer
from scorer.similarity import Floats, pearson


@dataclass(frozen=True)
class Evaluation:
    method: str
    rows: int
    coverage: float
    spearman: float
    pearson: float


def evaluate(scorer: Scorer, path: str | os.PathLike[str], **columns: str | None) -> Evaluation:
    """A row with no score takes the median score, so that no method gains by leaving out the hard ones."""
    rows = read_phrase_file(path, rated=True, **columns).rows
    scores = np.array([result.score for result in scorer.score_many((row.phrase, row.scenario) for row in rows)], float)
    ratings = np.array([row.rating for row in rows], float)
    scored = ~np.isnan(scores)
    scores[~scored] = np.median(scores[scored])
    return Evaluation(
        scorer.method.name,
        len(rows),
        float(scored.mean()),
        _r(rankdata(scores), rankdata(ratings)),
        _r(scores, ratings),
    )


def _r(one: Floats, other: Floats) -> float:
    return float(pearson(one[None], other)[0])
