"""Training `lstm` or `lstm-crm` on rated files, over several seeds, and keeping one model."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from indexer.errors import InputError
from indexer.progress import with_progress
from scorer.arithmetic import Floats
from scorer.evaluation import statistics
from scorer.evaluation.ratings import Ratings
from scorer.evidence import Evidence
from scorer.methods import STEPS
from scorer.methods.lstm import GRADES, expected_grade, inputs_of, probabilities
from scorer.scoring import Scorer
from scorer.training.split import oversampled, stratified_split

_FEWEST_PHRASES = 20


@dataclass(frozen=True)
class LstmTraining:
    """The figures are on each seed's test part, whose phrases neither trained nor stopped that seed's model."""

    model: str
    method: str
    rows: int
    unusable: int  # rows with no evidence, which are not among `rows`
    spearman: float | None  # the mean over the seeds
    spearman_sd: float | None
    pearson: float | None
    pearson_sd: float | None
    seeds: list[dict[str, Any]]


def train_lstm(scorer: Scorer, rated: Sequence[Ratings], seeds: range) -> LstmTraining:
    """Fit a model for each seed, and store the one that does best on its validation part."""
    from scorer.training.lstm_network import fit

    method, name = scorer.method.name, scorer.parameters.model

    def example(evidence: Evidence) -> tuple[str, Floats, dict[str, Any]]:
        steps = STEPS[method](evidence, scorer.parameters).astype(np.float32)
        return evidence.lemmatised, steps, evidence.for_batch(inputs_of)

    examples = scorer.apply(example, [pair for ratings in rated for pair in ratings.pairs])
    usable = list(filter(None, examples))
    phrases, steps = [each[0] for each in usable], [each[1] for each in usable]
    if len(set(phrases)) < _FEWEST_PHRASES:
        raise InputError(f"Training needs at least {_FEWEST_PHRASES} rated phrases whose words have vectors.")
    # Each file has a scale of its own.
    scaled = np.concatenate([(each.values - each.values.min()) / np.ptp(each.values) for each in rated])
    ratings = scaled[[each is not None for each in examples]]
    grades = np.round(ratings * (len(GRADES) - 1)).astype(np.intp)

    reports, models = [], []
    for seed in with_progress(seeds, "Training", total=len(seeds)):
        chance = np.random.default_rng(seed)
        training, validation, test = stratified_split(phrases, grades, chance)
        weights = fit(steps, grades, oversampled(training, grades, chance), validation, seed)
        scores = np.full(len(steps), 0.0)
        for row in (*validation, *test):
            scores[row] = expected_grade(probabilities(weights, steps[row]))
        spearman, pearson = statistics.spearman(scores, ratings), statistics.pearson(scores, ratings)
        tuned, tested = (np.bincount(rows, minlength=len(steps)).astype(float) for rows in (validation, test))
        figures = {"validation": spearman(tuned), "spearman": spearman(tested), "pearson": pearson(tested)}
        reports.append({"seed": seed, "test_rows": len(test), **{k: statistics.defined(v) for k, v in figures.items()}})
        models.append((weights, sorted({phrases[row] for row in (*training, *validation)})))

    best = max(range(len(seeds)), key=lambda number: reports[number]["validation"] or -1)
    kept, (weights, seen) = seeds[best], models[best]
    packed = io.BytesIO()
    np.savez_compressed(packed, allow_pickle=False, **weights)
    scorer.index.save_model(name, {**usable[0][2], "seed": kept, "phrases": seen}, packed.getvalue())
    return LstmTraining(
        name,
        method,
        len(steps),
        len(examples) - len(steps),
        *_mean_and_spread([report["spearman"] for report in reports]),
        *_mean_and_spread([report["pearson"] for report in reports]),
        [report | {"kept": report["seed"] == kept} for report in reports],
    )


def _mean_and_spread(figures: Sequence[float | None]) -> tuple[float | None, float | None]:
    known = [figure for figure in figures if figure is not None]
    return float(np.mean(known)) if known else None, float(np.std(known, ddof=1)) if len(known) > 1 else None
