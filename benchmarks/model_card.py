"""The figures and the plot of docs/blend.md, and the figures of docs/scan.md.

    python benchmarks/model_card.py DATA --plot docs/calibration.png

DATA holds ratings/*.tsv. The stores must hold its corpus, its two KB files and the starter text; docs/blend.md
has the commands. Every row is scored by the member of the model that never saw its phrase.
"""

import csv
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import click
import numpy as np
from matplotlib.figure import Figure

from literality import Index, Scorer, evaluate, scan_text
from scorer.evaluation.ratings import read_each, read_ratings
from scorer.evaluation.report import Evaluation
from scorer.networks.model import folds_of, hashes_of
from scorer.training.copies import row_hash
from scorer.training.examples import gather

TRAINING_SETS = ("magpie", "semeval2022-en", "wang2019", "nctti-en", "cordeiro2019-en", "venkatapathy2005")
MEASURES = {
    "wang2019": ("pearson", "spearman_real_scenarios", "within_phrase"),
    "magpie": ("macro_f1",),
    "semeval2022-en": ("macro_f1",),
    "nctti-en": ("spearman",),
    "reddy2011": ("spearman",),
    "cordeiro2019-en": ("spearman",),
    "venkatapathy2005": ("spearman",),
}
MAGPIE_ROWS = 3_000
PADDING = "Anyway, as was said before, that is more or less how it is for now."
BLANK = "model-card-blank"

Rows = list[dict[str, str]]


def all_rows(data: Path, name: str) -> Rows:
    with (data / f"ratings/{name}.tsv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def rows_to_test(data: Path, name: str) -> Rows:
    rows = all_rows(data, name)
    if name == "magpie":
        return sorted(rows, key=lambda row: row_hash((row["phrase"], row["scenario"])))[:MAGPIE_ROWS]
    return [row for row in rows if row["split"] != "train"]


@contextmanager
def as_file(rows: Rows) -> Iterator[Path]:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", newline="", suffix=".csv") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
        file.flush()
        yield Path(file.name)


def report(title: str, scorer: Scorer, sets: dict[str, Rows]) -> dict[str, Evaluation]:
    evaluations = {}
    for name, rows in sets.items():
        with as_file(rows) as file:
            (evaluations[name],) = (each,) = evaluate(scorer, file, trivial=False)
        for measure in MEASURES[name]:
            low, high = each.intervals[measure] or (np.nan, np.nan)
            print(f"{title}: {name} {measure} {each.figures[measure]:.3f} [{low:.2f}, {high:.2f}], {each.rows} rows")
    return evaluations


def first_fold(scorer: Scorer, rows: Rows) -> Rows:
    phrases = scorer.apply(lambda evidence: evidence.lemmatised, [row["phrase"] for row in rows])
    return [row for row, fold in zip(rows, folds_of(hashes_of(map(str, phrases))), strict=True) if fold == 0]


def report_names(scorer: Scorer, rows: Rows) -> None:
    said = np.array([result.reading == "name" for result in scorer.for_testing().score_many(rows)])
    marked = np.array([row["kind"] == "proper noun" for row in rows])
    print(f"Names: precision {marked[said].mean():.2f}, recall {said[marked].mean():.2f}")


def report_padding(scorer: Scorer, rows: Rows, plain: Evaluation) -> None:
    padded = [(row["phrase"], f"{row['scenario'].rstrip('. ')}. {PADDING}") for row in rows]
    moves = np.array([result.score for result in scorer.for_testing().score_many(padded)]) - plain.scores
    real = np.array([row["scenario"] != row["phrase"] for row in rows])
    print(f"Padding moves the mean by {moves.mean():+.3f}; on real scenarios, by {moves[real].mean():+.3f}")
    print(f"It moves a row by {np.abs(moves).mean():.3f} on average")


def plot_calibration(path: Path, sets: dict[str, Rows], evaluations: dict[str, Evaluation]) -> None:
    figure = Figure((9, 4.4), layout="constrained")
    binary, graded = figure.subplots(1, 2, sharey=True)
    for name in ("magpie", "semeval2022-en", "wang2019", "nctti-en", "cordeiro2019-en", "venkatapathy2005"):
        with as_file(sets[name]) as file:
            ratings = read_ratings(file)
        scores = evaluations[name].scores
        truth = (ratings.values - ratings.values.min()) / np.ptp(ratings.values) * ~ratings.names
        bins = [rows for low in range(10) if (rows := np.minimum(scores * 10, 9).astype(int) == low).sum() >= 10]
        error = sum(rows.sum() * abs(scores[rows].mean() - truth[rows].mean()) for rows in bins) / np.sum(bins)
        print(f"Calibration error: {name} {error:.3f}")
        panel = binary if ratings.is_binary else graded
        points = [(scores[rows].mean(), truth[rows].mean()) for rows in bins]
        panel.plot(*zip(*points, strict=True), marker="o", markersize=4, label=f"{name} (error {error:.2f})")
    for panel, title in ((binary, "Share of rows labelled literal"), (graded, "Mean rating, scaled to 0–1")):
        panel.plot([0, 1], [0, 1], color="grey", linestyle=":", zorder=0)
        panel.set(title=title, xlabel="score, in tenths with ten rows or more", aspect="equal")
        panel.spines[["top", "right"]].set_visible(False)
        panel.legend(frameon=False, fontsize=9)
    figure.savefig(path, dpi=100)


def train_without_states(scorer: Scorer, files: Sequence[Path]) -> None:
    from scorer.training.members import fit

    examples = gather(scorer, read_each(files), with_names=True)
    model = fit(replace(examples, states=np.zeros_like(examples.states)), None, seed=0)
    model = replace(model, weights={**model.weights, "states": np.zeros_like(model.weights["states"])})
    scorer.index.save_model(BLANK, {"method": "blend", "phrases": []}, model.packed())


def report_second_look(scorer: Scorer, rows: Rows) -> None:
    results = list(scorer.for_testing().score_many(rows, explain=True))
    looked = [bool(each.explanation and each.explanation["chance_of_the_noun"] is not None) for each in results]
    turned = np.array(looked) & [each.reading != "idiomatic" for each in results]
    right = sum(float(row["rating"]) == 1 for row in compress(rows, turned))
    print(f"skim's second look: at {sum(looked)} of {len(rows)} rows; it turned {turned.sum()}, {right} rightly")


def report_finding(index: Index, corpus: str, rows: Rows) -> None:
    text, phrases = "\n".join(row["scenario"] for row in rows), {row["phrase"] for row in rows}
    finds = scan_text(index, text, phrases=phrases, lines=True, method=lambda _: 0, corpus=corpus, run=None)
    for title, own in (("scan", finds), ("Without variants, scan", [find for find in finds if not find.variant])):
        found = {(find.line, find.phrase) for find in own}
        share = np.mean([(line, row["phrase"]) in found for line, row in enumerate(rows, 1)])
        print(f"{title} finds the phrase in {share:.1%} of {len(rows):,} sentences")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--corpus", default="default", show_default=True)
@click.option("--plot", type=click.Path(path_type=Path), help="Where to draw the calibration.")
@click.option(
    "--only", type=click.Choice(["quality", "starter", "sources", "retrained", "skim", "scan"]), multiple=True
)
def main(data: Path, corpus: str, plot: Path | None, only: Sequence[str]) -> None:
    index, sets = Index(), {name: rows_to_test(data, name) for name in MEASURES}
    usual: dict[str, Any] = {"corpus": corpus, "kbs": ["wordnet"], "model": "shipped", "run": None}
    scorer: Callable[..., Scorer] = lambda **changes: Scorer(index, **usual | changes)  # noqa: E731
    if not only or "quality" in only:
        evaluations = report("All", scorer(), sets)
        report("The paper's KB", scorer(kbs=["wordnet", "wang2019-senses"]), {"wang2019": sets["wang2019"]})
        report("First fold", scorer(), {name: first_fold(scorer(), rows) for name, rows in sets.items()})
        report_names(scorer(), sets["semeval2022-en"])
        report_padding(scorer(), sets["wang2019"], evaluations["wang2019"])
        if plot:
            plot_calibration(plot, sets, evaluations)
    if not only or "starter" in only:
        report("Starter text", scorer(corpus="starter"), sets)
    if not only or "sources" in only:
        report("No KB", scorer(kbs=[]), sets)
        index.ingest_texts(["Blank."], corpus=BLANK)
        try:
            report("No corpus", scorer(corpus=BLANK), sets)
            report("Neither", scorer(corpus=BLANK, kbs=[]), sets)
        finally:
            index.drop("corpus", BLANK)
    if not only or "retrained" in only:
        train_without_states(scorer(kbs=None), [data / f"ratings/{name}.tsv" for name in TRAINING_SETS])
        report("No states", scorer(model=BLANK), sets)
        index.drop("model", BLANK)
    if not only or "skim" in only:
        report("skim", scorer(method="skim"), sets)
        report_second_look(scorer(method="skim"), sets["semeval2022-en"])
    if not only or "scan" in only:
        report_finding(index, corpus, all_rows(data, "magpie"))


if __name__ == "__main__":
    main()
