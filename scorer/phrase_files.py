"""Scoring a file of phrases, and writing it out again with the results."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from indexer.errors import InputError
from indexer.formats.files import AnyPath
from indexer.formats.phrase_file import PhraseFile, read_phrase_file, write_table
from indexer.formats.records import Skipped
from indexer.progress import say
from indexer.skips import SkipCounter
from indexer.text.phrases import Phrase, parse_scorable
from scorer.result import Result

Phrases = AnyPath | Iterable[str]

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
    added = {name: _free_name(name, source.columns) for name in (*_ADDED, *["explanation"] * explain)}
    written: list[Result] = []

    def rows() -> Iterator[dict[str, Any]]:
        for row, result in zip(source.rows, results, strict=True):
            written.append(result)
            yield row.cells | {column: getattr(result, name) for name, column in added.items()}

    write_table(path, [*source.columns, *added.values()], rows())
    scored = sum(result.score is not None for result in written)
    say(f"Wrote {len(written):,} rows to {path}; {scored:,} have a value in the column {added['score']!r}.")
    return written


def phrase_list(given: Phrases) -> dict[Phrase, str]:
    """Each different phrase of a list or a file, with its first spelling. A file's unusable rows are passed over."""
    if not isinstance(given, os.PathLike) and not (isinstance(given, str) and _names_a_file(given)):
        return {parse_scorable(text): text for text in reversed([given] if isinstance(given, str) else [*given])}
    phrases: dict[Phrase, str] = {}
    skips = SkipCounter(Path(given))
    for row in {row.phrase: row for row in read_phrase_file(given).rows if row.phrase}.values():
        try:
            phrases.setdefault(parse_scorable(row.phrase), row.phrase)
        except InputError as error:
            skips.note(Skipped(row.line, str(error).removesuffix(".")))
    if not phrases:
        raise InputError(f"{given} has no phrase of two or more words. Put one on each line.")
    return phrases


def _names_a_file(text: str) -> bool:
    return len(text.split()) == 1 or os.path.exists(text)  # noqa: PTH110


def _free_name(name: str, taken: Sequence[str]) -> str:
    names = {column.casefold() for column in taken}
    return next(free for free in (name, *(f"{name}_{n}" for n in range(2, len(taken) + 3))) if free not in names)
