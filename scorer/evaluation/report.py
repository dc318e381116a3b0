"""Evaluating methods on rated files, beside the trivial predictors."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np

from indexer.errors import InputError
from indexer.formats.files import AnyPath
from indexer.progress import say, with_progress
from scorer.arithmetic import Floats
from scorer.evaluation import plots, statistics
from scorer.evaluation.ratings import Mask, Ratings, filled, read_each
from scorer.evaluation.trivial import TRIVIAL
from scorer.result import Result
from scorer.scoring import Scorer

# Two rows of one phrase make a pair if their ratings differ by this share of the file's range.
_PAIR_GAP = 0.25


@dataclass(frozen=True)
class Evaluation:
    """One method on one file. `figures` holds each measure that applies, and None for one that is undefined."""

    file: str
    method: str
    trivial: bool
    rows: int
    scored: int
    left_out: int  # rows of phrases that a method in the comparison was trained on, which are not among `rows`
    cross_validated: int  # rows of phrases that this method was trained on, each scored by a model that was not
    real_scenarios: int
    pairs: int  # that within-phrase accuracy is taken over
    figures: dict[str, float | None]
    intervals: dict[str, tuple[float, float] | None]
    setup: dict[str, Any]
    scores: Floats = field(repr=False)  # NaN where there is none
    ratings: Floats = field(repr=False)

    @property
    def coverage(self) -> float:
        return self.scored / self.rows

    def as_dict(self) -> dict[str, Any]:
        counts = {name: value for name, value in vars(self).items() if isinstance(value, str | int)}
        intervals = {f"{name}_interval": interval for name, interval in self.intervals.items()}
        return {**counts, "coverage": self.coverage, **self.figures, **intervals, **self.setup}


def evaluate(
    scorers: Scorer | Sequence[Scorer],
    files: AnyPath | Sequence[AnyPath],
    *,
    plot: AnyPath | None = None,
    trivial: bool = True,
    **columns: str | None,
) -> list[Evaluation]:
    """For each file, each scorer's evaluation and then the trivial predictors'. `plot` names a picture to write."""
    scorers = [scorers] if isinstance(scorers, Scorer) else scorers
    rated = read_each(files, **columns)
    first = scorers[0]
    predictors = [Scorer(first.index, each, corpus=first.corpus, kbs=first.kbs, run=None) for each in TRIVIAL * trivial]
    evaluations = []
    with plots.picture(plot) as picture:
        for ratings in rated:
            results = [_score(scorer, ratings) for scorer in [*scorers, *predictors]]
            unseen = _unseen(results, ratings)
            for number, own in enumerate(results):
                each = _evaluate(own, ratings, unseen, trivial=number >= len(scorers))
                evaluations += [each] if not each.trivial or np.ptp(filled(each.scores)) else []
        if picture:
            plots.scatter(picture, [each for each in evaluations if not each.trivial], columns=len(scorers))
    return evaluations


def _score(scorer: Scorer, ratings: Ratings) -> list[Result]:
    return list(
        with_progress(scorer.for_testing().score_many(ratings.pairs), scorer.method.name, total=len(ratings.pairs))
    )


def _unseen(results: Sequence[Sequence[Result]], ratings: Ratings) -> Mask:
    """The rows that are a fair test of every method. All are measured on these, so that they can be compared."""
    seen = np.any([[result.seen_in_training for result in own] for own in results], axis=0)
    if seen.all():
        raise InputError(f"Every phrase of {ratings.name} was trained on. Evaluate on other phrases.")
    if seen.any():
        say(f"{seen.sum():,} rows of {ratings.name} have phrases that were trained on; no figure includes them.")
    return ~seen


def _evaluate(results: Sequence[Result], ratings: Ratings, unseen: Mask, *, trivial: bool) -> Evaluation:
    gap, ratings = _PAIR_GAP * float(np.ptp(ratings.values)), ratings.only(unseen)
    tested = list(compress(results, unseen))
    scores = np.array([result.score for result in tested], float)
    scored = ~np.isnan(scores)
    measures, pairs = _measures(tested, filled(scores), scored, ratings, gap)
    estimates = {
        name: statistics.estimate(measure, ratings.phrases) if scored.any() else (None, None)
        for name, measure in measures.items()
    }
    return Evaluation(
        file=ratings.name,
        method=results[0].method,
        trivial=trivial,
        rows=len(scores),
        scored=int(scored.sum()),
        left_out=int((~unseen).sum()),
        cross_validated=sum(bool(result.parameters.get("held_out")) for result in tested),
        real_scenarios=int(ratings.has_scenario.sum()),
        pairs=pairs,
        figures={name: value for name, (value, _) in estimates.items()},
        intervals={name: interval for name, (_, interval) in estimates.items()},
        setup=_setup(next((result for result in tested if result.score is not None), results[0])),
        scores=scores,
        ratings=ratings.values,
    )


def _measures(
    results: Sequence[Result], scores: Floats, scored: Mask, ratings: Ratings, gap: float
) -> tuple[dict[str, statistics.Measure], int]:
    values = ratings.values
    if ratings.is_binary:
        literal = values == values.max()
        if any(result.chances for result in results):
            # The method draws its own line, and a name is on the side that is not idiomatic.
            scores = filled(1 - np.array([each.chances and each.chances["idiomatic"] for each in results], float))
            predicted = np.where(scored, [result.reading != "idiomatic" for result in results], scores >= 0.5)
        else:
            predicted = statistics.held_out_labels(scores, literal, ratings.folds)
        measures = {"macro_f1": statistics.macro_f1(predicted, literal), "auc": statistics.auc(scores, literal)}
    else:
        measures = {"spearman": statistics.spearman(scores, values), "pearson": statistics.pearson(scores, values)}
    name, first = next(iter(measures.items()))
    if not scored.all():
        measures[f"{name}_scored"] = statistics.on_rows(first, scored)
    if ratings.has_scenario.any():
        measures[f"{name}_real_scenarios"] = statistics.on_rows(first, ratings.has_scenario)
    accuracy, pairs = statistics.within_phrase(scores, values, ratings.phrases, gap)
    if pairs:
        measures["within_phrase"] = accuracy
    return measures, pairs


def _setup(result: Result) -> dict[str, Any]:
    parameters = {name: value for name, value in result.parameters.items() if name != "held_out"}
    return {"corpus": result.corpus, "kbs": result.kbs, "vectors": result.vectors, "parameters": parameters}
