"""Keeping only the documents of one language."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from indexer.errors import InputError
from indexer.formats.corpus.fields import count_words
from indexer.formats.records import Document, Dropped, Skipped

_SAMPLE_CHARACTERS = 1500


def check_language(code: str) -> None:
    import py3langid

    known = sorted(name for name, _ in py3langid.rank("any text"))
    if code not in known:
        raise InputError(f"Unknown language {code!r}. Give one of these codes: {', '.join(known)}.")


def in_language(records: Iterable[Document | Dropped | Skipped], code: str) -> Iterator[Document | Dropped | Skipped]:
    """A crawl's own labels are not used: few crawls have them, and they describe the menus as much as the text."""
    import py3langid

    for record in records:
        if not isinstance(record, Document):
            yield record
            continue
        rest = iter(record.text)
        first = next(rest, "")
        # The middle is the least likely to be a heading, a notice or a list of references.
        start = max(0, len(first) - _SAMPLE_CHARACTERS) // 2
        sample = first[start : start + _SAMPLE_CHARACTERS].encode(errors="replace")
        text = chain([first], rest)
        if py3langid.classify(sample)[0] == code:
            yield replace(record, text=text)
        else:
            yield Dropped(replace(record, text=()), "language", sum(map(count_words, text)))
