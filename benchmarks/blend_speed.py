"""Time the default method, on the stores that the environment names.

    python benchmarks/blend_speed.py DATA

DATA holds ratings/*.tsv. Run nothing else meanwhile.
"""

import random
import statistics
from pathlib import Path

import click
from speed import latency, seconds

from indexer.formats.phrase_file import read_phrase_file
from literality import Index, Scorer

ROWS, CALLS = 600, 60


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--corpus", default="default", show_default=True)
def main(data: Path, corpus: str) -> None:
    index = Index()
    scorer = Scorer(index, corpus=corpus, run="blend-speed")
    for name in ("wang2019", "magpie", "semeval2022-en"):
        rows = random.Random(0).sample(read_phrase_file(data / f"ratings/{name}.tsv").rows, ROWS)
        pairs = [(row.phrase, row.scenario) for row in rows]
        list(scorer.score_many((phrase, None if phrase == scenario else "So.") for phrase, scenario in pairs))
        batch = seconds(lambda: list(scorer.score_many(pairs)))  # noqa: B023
        calls = [1000 * seconds(lambda: scorer.score(*pair)) for pair in pairs[:CALLS]]  # noqa: B023
        print(f"{name}: {ROWS / batch:.0f} rows a second; one call, median {statistics.median(calls):.0f} ms")
    commands = [latency("score", phrase, "--in", text or "", "--corpus", corpus) for phrase, text in pairs[:5]]
    print(f"literality score: median {statistics.median(commands):.2f} s")

    # Phrases that are new to the stores, unless this has run on the same corpus before.
    query = "SELECT DISTINCT phrase FROM candidates WHERE kb = 'wordnet' AND phrase ~ '^[a-z]+ [a-z]+$'"
    new = [row["phrase"] for row in random.sample(index.sql(query), 150)]
    first = seconds(
        lambda: list(scorer.score_many((phrase, f"They talked about the {phrase}.") for phrase in new[:100]))
    )
    usual = seconds(lambda: list(scorer.score_many(new[100:])))
    print(f"New phrases: {100 / first:.1f} a second with a scenario, {50 / usual:.1f} with none")
    index.drop("run", "blend-speed")


if __name__ == "__main__":
    main()
