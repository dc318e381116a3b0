"""The α × λ grid of Wang et al.'s Figures 2 and 3, from evidence that is fetched once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from indexer.errors import InputError
from indexer.formats.files import AnyPath
from scorer.arithmetic import Floats
from scorer.evaluation import plots, statistics
from scorer.evaluation.ratings import Ratings, filled, read_ratings
from scorer.evidence import Evidence
from scorer.methods import CONTEXTS
from scorer.methods.crm import similarities
from scorer.scoring import DIGITS, Scorer

MEASURES = {"spearman": statistics.spearman, "pearson": statistics.pearson}
_MAX_STEPS = 20


@dataclass(frozen=True)
class Sweep:
    file: str
    method: str
    measure: str
    coverage: float
    values: list[float]  # of α and of λ
    grid: Floats  # a row for each λ, a column for each α
    best_alpha: float
    best_lambda: float
    tuned: float  # the best cell's figure, on the rows that chose it
    held_out: float | None  # the mean over folds of the cell that the other folds chose

    def cells(self) -> Iterator[dict[str, float | None]]:
        for lambda_, row in zip(self.values, self.grid.tolist(), strict=True):
            for alpha, figure in zip(self.values, row, strict=True):
                yield {"alpha": alpha, "lambda": lambda_, self.measure: None if np.isnan(figure) else figure}

    def as_dict(self) -> dict[str, Any]:
        summary = {name: value for name, value in vars(self).items() if name not in ("values", "grid")}
        return {**summary, "cells": list(self.cells())}


def sweep(
    scorers: Scorer | Sequence[Scorer],
    file: AnyPath,
    *,
    steps: int = 10,
    measure: str = "spearman",
    plot: AnyPath | None = None,
    **columns: str | None,
) -> list[Sweep]:
    """Take each scorer's α and λ from 0 to 1 in `steps` steps. `plot` names a picture of heatmaps to write."""
    scorers = [scorers] if isinstance(scorers, Scorer) else scorers
    for scorer in scorers:
        if scorer.method.name not in CONTEXTS:
            raise InputError(f"{scorer.method.name} has no α and λ to sweep. Choose from {', '.join(CONTEXTS)}.")
    if measure not in MEASURES:
        raise InputError(f"The measure must be {' or '.join(MEASURES)}, not {measure!r}.")
    if not 1 <= steps <= _MAX_STEPS:
        raise InputError(f"The steps must number from 1 to {_MAX_STEPS}.")
    ratings = read_ratings(file, **columns)
    values = [step / steps for step in range(steps + 1)]
    with plots.picture(plot) as picture:
        sweeps = [_sweep(scorer, ratings, values, measure) for scorer in scorers]
        if picture:
            plots.heatmaps(picture, sweeps)
    return sweeps


def _sweep(scorer: Scorer, ratings: Ratings, values: list[float], measure: str) -> Sweep:
    alphas, lambdas = (axis.reshape(-1, 1) for axis in np.meshgrid(values, values))

    def every_cell(evidence: Evidence) -> Floats:
        contexts = CONTEXTS[scorer.method.name](evidence, scorer.parameters)
        return np.round(similarities(contexts, alphas, lambdas, scorer.parameters.threshold).mean(axis=0), DIGITS)

    rows = scorer.apply(every_cell, ratings.pairs)
    scores = np.array([np.full(len(alphas), np.nan) if row is None else row for row in rows])
    cells = [MEASURES[measure](filled(column), ratings.values) for column in scores.T]

    def figures(draws: Any) -> Floats:
        return np.array([cell(draws.astype(float)) for cell in cells])

    grid = figures(np.ones(len(rows)))
    if np.isnan(grid).all():
        raise InputError(f"{scorer.method.name} scores too few rows of {ratings.name}. Ingest a larger corpus.")
    folds = [ratings.folds == fold for fold in np.unique(ratings.folds)]
    tested = [cells[_best(figures(~fold))](fold.astype(float)) for fold in folds]
    best = _best(grid)
    return Sweep(
        file=ratings.name,
        method=scorer.method.name,
        measure=measure,
        coverage=sum(row is not None for row in rows) / len(rows),
        values=values,
        grid=grid.reshape(len(values), -1),
        best_alpha=alphas.item(best),
        best_lambda=lambdas.item(best),
        tuned=grid.item(best),
        held_out=None if len(folds) < 2 or np.isnan(tested).all() else float(np.nanmean(tested)),
    )


def _best(figures: Floats) -> int:
    return int(np.nan_to_num(figures, nan=-np.inf).argmax())
