"""The phrases of a study, each given as it stands or in a file."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from indexer.errors import InputError
from indexer.formats.files import AnyPath, extension
from indexer.formats.phrase_file import read_phrase_file
from indexer.progress import say
from indexer.text.phrases import Phrase, parse_phrase

_EXTENSIONS = ("txt", "csv", "tsv", "jsonl", "json", "xlsx", "xls", "md")


def listed_phrases(given: AnyPath | Iterable[AnyPath], column: str | None) -> dict[Phrase, str]:
    """Each different phrase, as it was first written."""
    phrases: dict[Phrase, str] = {}
    for each in [given] if isinstance(given, str | os.PathLike) else given:
        for phrase, text in _in_file(each, column) if names_a_file(each) else [(parse_phrase(str(each)), str(each))]:
            phrases.setdefault(phrase, text)
    if not phrases:
        raise InputError("There is no phrase to study. Give some in quotes, or a file with one a line.")
    return phrases


def names_a_file(given: object) -> bool:
    """Even one that is missing, since `phrases.csv` would otherwise be searched for as two words."""
    if not isinstance(given, str):
        return isinstance(given, os.PathLike)
    there = os.path.exists(given) and not os.path.isdir(given)  # noqa: PTH110, PTH112 (Path raises for long text)
    return there or given == "-" or extension(Path(given)) in _EXTENSIONS


def _in_file(path: AnyPath, column: str | None) -> Iterator[tuple[Phrase, str]]:
    for row in read_phrase_file(path, phrase_column=column).rows:
        try:
            yield parse_phrase(row.phrase), row.phrase
        except InputError as error:
            say(f"Passed over {path}, line {row.line}: {error}")
