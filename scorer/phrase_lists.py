"""The phrases that a user names, one by one or in files."""

import os
from collections.abc import Iterable
from pathlib import Path

from indexer.errors import InputError
from indexer.formats.files import AnyPath, extension, listed
from indexer.formats.phrase_file import read_phrase_file
from indexer.formats.records import Skipped
from indexer.formats.skips import SkipCounter
from indexer.text.phrases import Phrase, parse_phrase, scorable

Phrases = AnyPath | Iterable[AnyPath]

_EXTENSIONS = ("txt", "csv", "tsv", "jsonl", "json", "xlsx", "xls", "md")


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
