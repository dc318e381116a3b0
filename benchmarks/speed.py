"""Time every feature beside the baselines, and print the results as Markdown.

    python benchmarks/speed.py DATA [SECTION...] [--home FOLDER]

DATA holds corpus/*.jsonl.zst, ratings/*.tsv and kb/. Run nothing else meanwhile.

\b
With no SECTION: demo, ingest, loads, counts, crm, evaluate, blend, scan, study, sql.
The long ones: discover, neighbours, train, backup. `all` is every section.

A section first loads whatever it needs, under names that begin with `speed`.
"""

import os
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import click
from timing import asking, loading, scoring, studying
from timing.bench import Bench

from literality import Index

USUAL: dict[str, Callable[[Bench], None]] = {
    "demo": loading.demo,
    "ingest": loading.ingest,
    "loads": loading.loads,
    "counts": asking.counts,
    "crm": scoring.crm,
    "evaluate": scoring.evaluate,
    "blend": scoring.blend,
    "scan": studying.scan,
    "study": studying.study,
    "sql": asking.sql,
}
SECTIONS = USUAL | {
    "discover": studying.discover,
    "neighbours": scoring.neighbours,
    "train": scoring.train,
    "backup": loading.backup,
}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("sections", metavar="[SECTION]...", nargs=-1, type=click.Choice([*SECTIONS, "all"]))
@click.option("--home", type=click.Path(file_okay=False, resolve_path=True), help="Use this home, and leave it up.")
@click.option("--outside", is_flag=True, help="Use the servers whose URLs are in the environment.")
@click.option("--every", type=click.IntRange(1), default=5, show_default=True, help="Baselines take every nth row.")
@click.option("--scale", type=click.FloatRange(0, 1, min_open=True), default=1, help="Shrink the lists of rows.")
def main(data: Path, sections: tuple[str, ...], home: str | None, outside: bool, every: int, scale: float) -> None:
    with ExitStack() as stack:
        for name in () if outside else ("LITERALITY_POSTGRES_URL", "LITERALITY_ELASTICSEARCH_URL"):
            os.environ.pop(name, None)
        os.environ["LITERALITY_HOME"] = home or stack.enter_context(tempfile.TemporaryDirectory())
        index = stack.enter_context(Index())
        if not home:
            stack.callback(index.down)
        bench = Bench(index, data, Path(stack.enter_context(tempfile.TemporaryDirectory())), every, scale)
        for name in SECTIONS if "all" in sections else sections or USUAL:
            with bench.going_on(name):
                SECTIONS[name](bench)
        bench.targets.show()
    if bench.failures:
        raise click.ClickException(f"These failed: {'; '.join(bench.failures)}.")


if __name__ == "__main__":
    main()
