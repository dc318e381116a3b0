"""Regenerate Wang et al.'s Table 1 and Kiela and Clark's Table 3, with the heatmaps, in docs/results.md.

    python benchmarks/tables.py DATA

DATA holds corpus/*.jsonl.zst, ratings/wang2019.tsv, ratings/venkatapathy2005.tsv and kb/wang2019-senses.jsonl.
It loads what is missing into your stores, and needs the `train` extra.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from indexer.lexical.vectors import BUILT_IN
from literality import Index, Scorer, evaluate, sweep
from scorer.evaluation.ratings import read_each
from scorer.evaluation.report import Evaluation
from scorer.evaluation.sweep import Sweep
from scorer.training.lstm import train_lstm

KB = "wang2019-senses"
# What the papers report.
WANG = {"baseline-ranked": 0.131, "baseline": 0.147, "crm-ranked": 0.209, "crm": 0.375, "crm-words": 0.375}
WANG_SUPERVISED = {"lstm": 0.176, "lstm-crm": 0.324}
KIELA = {
    ("vectors", "both"): 0.131,
    ("vectors", "verb"): 0.420,
    ("vectors", "noun"): 0.245,
    ("wordnet", "both"): 0.165,
    ("wordnet", "verb"): 0.461,
    ("wordnet", "noun"): 0.169,
}


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def cell(value: object) -> str:
        return f"{value:.3f}" if isinstance(value, float) else "" if value is None else str(value)

    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(cell, line))} |" for line in lines)


def row(evaluation: Evaluation, paper: float | None, *others: str) -> list[object]:
    interval = "[{:.2f}, {:.2f}]".format(*evaluation.intervals["spearman"] or (0, 0))
    spearman = f"{evaluation.figures['spearman']:.3f} {interval}"
    return [paper, spearman, *map(evaluation.figures.get, others), f"{evaluation.coverage:.0%}"]


def label(evaluation: Evaluation) -> str:
    return f"*{evaluation.method}*" if evaluation.trivial else f"`{evaluation.method}`"


def wang_table(scorers: Sequence[Scorer], ratings: Path) -> str:
    others = ("pearson", "spearman_real_scenarios", "within_phrase")
    return table(
        ["Method", "Paper", "Spearman", "Pearson", "Real scenarios", "Within phrase", "Coverage"],
        ([label(each), *row(each, WANG.get(each.method), *others)] for each in evaluate(scorers, ratings)),
    )


def supervised_table(scorers: Sequence[Scorer], ratings: Path) -> str:
    reports = [train_lstm(scorer, read_each(ratings), range(5)) for scorer in scorers]
    return table(
        ["Method", "Paper", "Spearman", "Pearson"],
        (
            [
                f"`{each.method}`",
                WANG_SUPERVISED[each.method],
                f"{each.spearman:.3f} ± {each.spearman_sd:.3f}",
                f"{each.pearson:.3f} ± {each.pearson_sd:.3f}",
            ]
            for each in reports
        ),
    )


def sweep_table(sweeps: Sequence[Sweep]) -> str:
    return table(
        ["Method", "Best α", "Best λ", "Tuned", "Held out"],
        ([f"`{s.method}`", f"{s.best_alpha:g}", f"{s.best_lambda:g}", s.tuned, s.held_out] for s in sweeps),
    )


def kiela_rows(index: Index, ratings: Path, sources: dict[str, Any]) -> Iterator[list[object]]:
    variants: list[tuple[dict[str, Any], float | None]] = [
        *(({"neighbours_from": source, "substitute": word}, paper) for (source, word), paper in KIELA.items()),
        *(({"substitute": "verb", "weighting": weighting}, None) for weighting in ("ppmi", "t-test", "ratio")),
    ]
    for options, paper in variants:
        (evaluation,) = evaluate(Scorer(index, "neighbours", **sources, **options), ratings, trivial=False)
        flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in options.items())
        yield [f"`{flags}`", *row(evaluation, paper)]
    for each in evaluate(Scorer(index, "neighbours", **sources), ratings):
        yield [
            label(each) if each.trivial else "The defaults",
            *row(each, None if each.trivial else max(KIELA.values())),
        ]


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--corpus", default="papers", show_default=True, help="The corpus to ingest into and read.")
def main(data: Path, corpus: str) -> None:
    page = Path(__file__).parents[1] / "docs/results.md"
    wang = data / "ratings/wang2019.tsv"
    index = Index()
    index.ingest(sorted((data / "corpus").glob("*.jsonl*")), corpus=corpus)
    index.load_kb(data / f"kb/{KB}.jsonl")
    sources: dict[str, Any] = {"corpus": corpus, "vectors": BUILT_IN, "run": None}

    def scorers(methods: Iterable[str]) -> list[Scorer]:
        return [Scorer(index, method, kbs=KB, **sources) for method in methods]

    def publish(name: str, text: str) -> None:
        print(text, end="\n\n", flush=True)
        block = re.compile(f"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
        page.write_text(block.sub(lambda _: text + "\n", page.read_text("utf-8"), count=1), "utf-8")

    publish("wang", wang_table(scorers(WANG), wang))
    models = [Scorer(index, method, kbs=KB, model=f"papers-{method}", **sources) for method in WANG_SUPERVISED]
    publish("supervised", supervised_table(models, wang))
    sweeps = [sweep(each, wang, plot=page.with_name(f"sweep-{each.method.name}.png"))[0] for each in scorers(WANG)[2:]]
    publish("sweeps", sweep_table(sweeps))
    rows = kiela_rows(index, data / "ratings/venkatapathy2005.tsv", sources | {"kbs": "wordnet"})
    publish("kiela", table(["Variant", "Paper", "Spearman", "Coverage"], rows))


if __name__ == "__main__":
    main()
