"""Writing a phrase file out again, with its results."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from indexer.formats.phrase_file import PhraseFile
from indexer.formats.table_output import write_table
from indexer.names import free_name
from indexer.progress import say
from scorer.result import Result

_ADDED = (
    "score",
    "reading",
    "confidence",
    "evidence",
    "reason",
    "method",
    "corpus",
    "kbs",
    "vectors",
    "parameters",
    "seen_in_training",
)


def write_results(
    path: str | os.PathLike[str], source: PhraseFile, results: Iterable[Result], *, explain: bool
) -> list[Result]:
    """The source's rows and columns as they were, then the results. A bad path fails before any scoring."""
    taken = {column.casefold() for column in source.columns}
    added = {name: free_name(name, taken) for name in (*_ADDED, *["explanation"] * explain)}
    written: list[Result] = []

    def rows() -> Iterator[dict[str, Any]]:
        for row, result in zip(source.rows, results, strict=True):
            written.append(result)
            yield row.cells | {column: getattr(result, name) for name, column in added.items()}

    write_table(path, [*source.columns, *added.values()], rows())
    scored = sum(result.score is not None for result in written)
    say(f"Wrote {len(written):,} rows to {path}; {scored:,} have a value in the column {added['score']!r}.")
    return written
