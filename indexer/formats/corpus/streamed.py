"""Documents of any length, from formats that mark where each one starts."""

from collections.abc import Iterable, Iterator

from indexer.formats.corpus.fields import described
from indexer.formats.plain_text import in_chunks
from indexer.formats.records import Document, Skipped

# The fields of the document that starts here, a piece of its text, or a record that is bad.
Event = dict[str, str] | str | Skipped

_MAX_SKIPS_HELD = 10_000


def documents_of(events: Iterable[Event], file_name: str) -> Iterator[Document | Skipped]:
    """Text before any start is a document named after the file. Other documents with no id are numbered."""
    remaining = iter(events)
    skips: list[Skipped] = []
    fields = {"id": file_name}
    number = 0

    def pieces(first: str) -> Iterator[str]:
        nonlocal fields
        yield first
        for event in remaining:
            if isinstance(event, str):
                yield event
            elif isinstance(event, dict):
                fields = event
                return
            else:
                # They cannot be yielded from inside a text. If too many wait, the text goes on as a new document.
                skips.append(event)
                if len(skips) >= _MAX_SKIPS_HELD:
                    return

    for event in remaining:
        if isinstance(event, dict):
            fields = event
        elif isinstance(event, Skipped):
            yield event
        elif event.strip():
            text = in_chunks(pieces(event.lstrip()))
            yield described(fields, str(number := number + 1), text)
            for _ in text:  # what the caller left unread
                pass
            yield from skips
            skips.clear()
