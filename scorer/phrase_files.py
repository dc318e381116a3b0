"""Scoring a file of phrases, and writing it out again with the results."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from indexer.errors import InputError
from indexer.formats.files import AnyPath, extension, listed
from indexer.formats.phrase_file import PhraseFile, read_phrase_file, write_table
from indexer.formats.records import Skipped
from indexer.formats.skips import SkipCounter
from indexer.progress import say
from indexer.text.phrases import Phrase, parse_phrase, scorable
from scorer.result import Result

Phrases = AnyPath | Iterable[AnyPath]

_EXTENSIONS = ("txt", "csv", "tsv", "jsonl", "json", "xlsx", "xls", "md")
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


def phrase_list(given: Phrases, column: str | None = None) -> dict[Phrase, str]:
    """Each different phrase among these phrases and phrase files, in order, with its first spelling."""
    phrases: dict[Phrase, str] = {}
    for each in listed(given):
        own = _phrases_in(Path(each), column) if names_a_file(each) else {_parsed(str(each)): str(each)}
        for phrase, text in own.items():
            phrases.setdefault(phrase, text)
    return phrases


def names_a_file(given: object) -> bool:
    """Even one that is missing, since `phrases.csv` would otherwise be searched for as two words."""
    if not isinstance(given, str):
        return isinstance(given, os.PathLike)
    there = os.path.exists(given) and not os.path.isdir(given)  # noqa: PTH110, PTH112 (Path raises for long text)
    return there or given == "-" or extension(Path(given)) in _EXTENSIONS


def _phrases_in(path: Path, column: str | None) -> dict[Phrase, str]:
    """Unusable rows are passed over."""
    phrases: dict[Phrase, str] = {}
    skips = SkipCounter(path)
    for row in {row.phrase: row for row in read_phrase_file(path, phrase_column=column).rows if row.phrase}.values():
        try:
            phrases.setdefault(_parsed(row.phrase), row.phrase)
        except InputError as error:
            skips.note(Skipped(row.line, str(error).removesuffix(".")))
    if not phrases:
        raise InputError(f"{path} has no phrase of two or more words. Put one on each line.")
    return phrases


def _parsed(text: str) -> Phrase:
    return scorable(text, parse_phrase(text))


def _free_name(name: str, taken: Sequence[str]) -> str:
    names = {column.casefold() for column in taken}
    return next(free for free in (name, *(f"{name}_{n}" for n in range(2, len(taken) + 3))) if free not in names)
