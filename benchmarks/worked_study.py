"""The table and pictures of docs/worked-study.md.

    python benchmarks/worked_study.py --pictures docs --output occurrences.tsv

The stores must hold the corpora `wikipedia` and `whitehouse`; the page has the commands.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np
from matplotlib.figure import Figure

from literality import Index, study
from scorer.networks.model import READINGS
from scorer.studying.findings import Finding
from scorer.studying.intervals import Estimate

PHRASES = (
    *("on the table", "on the ground", "down the road", "at the end of the day"),
    *("playing field", "red line", "red tape", "heavy metal"),
)
COLOURS = {"wikipedia": "#0f766e", "whitehouse": "#9d2f8f"}


@click.command(help=__doc__)
@click.option("--pictures", type=click.Path(exists=True, file_okay=False, path_type=Path), required=True)
@click.option("--output", help="Where to write the scored lines, for reading.")
def main(pictures: Path, output: str | None) -> None:
    with Index() as index:
        findings = study(index, PHRASES, corpora=list(COLOURS), run="worked-study", output=output).findings
    print(f"| Phrase | Corpus | Count | Per million | Scored | {' | '.join(map(str.capitalize, READINGS))} |")
    print("|---|---|---:|---|---:|---|---|---|")
    for each in findings:
        rate = each.per_million.as_number() if each.per_million else ""
        shares = " | ".join(each.shares[name].as_percent() if each.shares else "" for name in READINGS)
        print(f"| {each.phrase} | {each.scope.corpus} | {each.count:,} | {rate} | {each.scored} | {shares} |")
    rates_and_shares(findings).savefig(pictures / "worked-study-shares.png", dpi=110)
    spreads(findings).savefig(pictures / "worked-study-spread.png", dpi=110)


def rates_and_shares(findings: Sequence[Finding]) -> Figure:
    figure = Figure((10, 4.4), layout="constrained")
    rates, literal, idiomatic = panels = figure.subplots(1, 3, sharey=True)
    for each in findings:
        row = PHRASES.index(each.phrase) + 0.3 * list(COLOURS).index(each.scope.corpus) - 0.15
        estimates = (each.per_million if each.count else None, each.shares.get("literal"), each.shares.get("idiomatic"))
        for panel, estimate in zip(panels, estimates, strict=True):
            if estimate:
                _dot(panel, estimate, row, each.scope.corpus)
    rates.set(xscale="log", title="Occurrences per million words")
    rates.xaxis.set_major_formatter("{x:g}")
    rates.set_yticks(range(len(PHRASES)), PHRASES)
    rates.invert_yaxis()
    for panel, title in ((literal, "Read as literal"), (idiomatic, "Read as idiomatic")):
        panel.set(xlim=(-0.03, 1.03), title=title)
        panel.xaxis.set_major_formatter("{x:.0%}")
    for panel in panels:
        panel.spines[["top", "right"]].set_visible(False)
        for row in range(0, len(PHRASES), 2):
            panel.axhspan(row - 0.5, row + 0.5, color="0.95", zorder=0)
    _legend(figure, rates)
    return figure


def spreads(findings: Sequence[Finding]) -> Figure:
    figure = Figure((10, 4.6), layout="constrained")
    panels = dict(zip(PHRASES, figure.subplots(2, len(PHRASES) // 2, sharex=True, sharey=True).flat, strict=True))
    for each in findings:
        panel, corpus = panels[each.phrase], each.scope.corpus
        scores = [verdict.score for _, verdict in each.sample if verdict.score is not None]
        counts, edges = np.histogram(scores, 10, (0, 1))
        starts = edges[:-1] + 0.006 + 0.044 * list(COLOURS).index(corpus)
        panel.bar(starts, counts / max(len(scores), 1), 0.044, align="edge", color=COLOURS[corpus], label=corpus)
        panel.set_title(each.phrase)
        panel.yaxis.set_major_formatter("{x:.0%}")
        panel.spines[["top", "right"]].set_visible(False)
    figure.supxlabel("score (higher is more literal)", fontsize="medium")
    figure.supylabel("share of the scored occurrences", fontsize="medium")
    _legend(figure, panels[PHRASES[0]])
    return figure


def _dot(panel: Any, estimate: Estimate, row: float, corpus: str) -> None:
    panel.plot([estimate.low, estimate.high], [row, row], color=COLOURS[corpus])
    panel.plot(estimate.value, row, "os"[list(COLOURS).index(corpus)], color=COLOURS[corpus], label=corpus)


def _legend(figure: Figure, panel: Any) -> None:
    handles, labels = panel.get_legend_handles_labels()
    figure.legend(handles[:2], labels[:2], loc="outside upper center", ncols=2, frameon=False)


if __name__ == "__main__":
    main()
