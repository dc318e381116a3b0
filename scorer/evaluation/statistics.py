"""Measures of agreement, and their bootstrap intervals.

Each takes the scores and ratings once, and returns a function of how many times each row is drawn. A
resample then costs no sorting. A measure that is undefined, as for constant scores, is NaN.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from scorer.arithmetic import Floats
from scorer.evaluation.ratings import Integers, Mask

RESAMPLES = 1000

Measure = Callable[[Floats], float]


def pearson(scores: Floats, ratings: Floats) -> Measure:
    return lambda draws: _correlation(scores, ratings, draws)


def spearman(scores: Floats, ratings: Floats) -> Measure:
    score_ranks, rating_ranks = _ranker(scores), _ranker(ratings)
    return lambda draws: _correlation(score_ranks(draws), rating_ranks(draws), draws)


def auc(scores: Floats, literal: Mask) -> Measure:
    """The chance that a literal row outscores an idiomatic one, a tie counting half."""
    ranks = _ranker(scores)

    def measure(draws: Floats) -> float:
        positive, negative = draws[literal].sum(), draws[~literal].sum()
        return _divide((draws * ranks(draws))[literal].sum() - positive * (positive + 1) / 2, positive * negative)

    return measure


def macro_f1(predicted: Mask, literal: Mask) -> Measure:
    def measure(draws: Floats) -> float:
        negative, missed, mistaken, positive = np.bincount(2 * predicted + literal, draws, minlength=4)
        return float(_macro_f1(negative, positive, missed + mistaken)) if draws.any() else np.nan

    return measure


def held_out_labels(scores: Floats, literal: Mask, folds: Integers) -> Mask:
    """Call each row literal or not, by the threshold that gives the best macro F1 on the other folds."""
    predicted = np.zeros(len(scores), np.bool_)
    for fold in np.unique(folds):
        others = folds != fold
        if others.any():
            predicted[~others] = scores[~others] >= _best_threshold(scores[others], literal[others])
    return predicted


def within_phrase(scores: Floats, ratings: Floats, phrases: Integers, gap: float) -> tuple[Measure, int]:
    """Of the pairs of one phrase's rows rated at least `gap` apart, the share in the right order; and their number.

    A tie counts half, which is what a method that ignores the scenario gets.
    """
    right, pairs = np.zeros(len(scores)), np.zeros(len(scores))
    order = np.argsort(phrases, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(phrases[order])) + 1):
        for row in rows if len(rows) > 1 else ():
            lower = scores[rows[ratings[row] - ratings[rows] >= gap - 1e-9]]
            right[row], pairs[row] = (1 + np.sign(scores[row] - lower)).sum() / 2, len(lower)
    return (lambda draws: _divide(draws @ right, draws @ pairs)), int(pairs.sum())


def on_rows(measure: Measure, rows: Mask) -> Measure:
    return lambda draws: measure(draws * rows)


def defined(figure: float) -> float | None:
    return None if np.isnan(figure) else figure


def estimate(measure: Measure, phrases: Integers) -> tuple[float | None, tuple[float, float] | None]:
    """The value and its 95% interval. Whole phrases are resampled, since one phrase's rows are not independent."""
    value = measure(np.ones(len(phrases)))
    if np.isnan(value):
        return None, None
    chance, count = np.random.default_rng(0), phrases.max() + 1
    draws = (np.bincount(chance.integers(count, size=count), minlength=count)[phrases] for _ in range(RESAMPLES))
    low, high = np.nanpercentile([measure(each.astype(float)) for each in draws], [2.5, 97.5])
    return value, (float(low), float(high))


def _ranker(values: Floats) -> Callable[[Floats], Floats]:
    places = np.unique(values, return_inverse=True)[1]

    def ranks(draws: Floats) -> Floats:
        tied = np.bincount(places, draws)
        return np.take(np.cumsum(tied) - (tied - 1) / 2, places)

    return ranks


def _correlation(one: Floats, other: Floats, draws: Floats) -> float:
    drawn = draws > 0
    if not drawn.any() or np.ptp(one[drawn]) == 0 or np.ptp(other[drawn]) == 0:
        return np.nan
    one, other = one - draws @ one / draws.sum(), other - draws @ other / draws.sum()
    return float(draws @ (one * other) / np.sqrt((draws @ one**2) * (draws @ other**2)))


def _best_threshold(scores: Floats, literal: Mask) -> float:
    thresholds, places = np.unique(scores, return_inverse=True)
    positives, negatives = np.bincount(places, literal), np.bincount(places, ~literal)
    missed, negative = np.cumsum(positives) - positives, np.cumsum(negatives) - negatives
    best = int(_macro_f1(negative, literal.sum() - missed, missed + (~literal).sum() - negative).argmax())
    return float((thresholds[best] + thresholds[max(best - 1, 0)]) / 2)


def _macro_f1(negative: Any, positive: Any, wrong: Any) -> Floats:
    """From the rows rightly called idiomatic, those rightly called literal, and the rest."""
    return negative / np.maximum(2 * negative + wrong, 1) + positive / np.maximum(2 * positive + wrong, 1)


def _divide(part: float, whole: float) -> float:
    return float(part / whole) if whole else np.nan
