"""Plain text: one document a file."""

from collections.abc import Iterable, Iterator

from indexer.formats.records import Document
from indexer.formats.source import Source

CHUNK_CHARACTERS = 1 << 19
# No one wraps text wider than this, so a longer line is a whole paragraph.
WIDEST_WRAP = 120
_BULLETS = ("- ", "* ", "• ")


def read_documents(source: Source) -> Iterator[Document]:
    text = in_chunks(unwrap(source.lines(CHUNK_CHARACTERS)))
    yield Document(source.name, None, None, {}, text)


def unwrap(lines: Iterable[str]) -> Iterator[str]:
    """The text with a newline between paragraphs and a space for each hard wrap.

    Lines keep their "\\n"; a piece without one is continued by the next.
    """
    previous_length = 0
    after_blank = mid_line = False
    for piece in lines:
        ends_line = piece[-1] == "\n"
        text = piece.rstrip() if ends_line else piece
        if mid_line:
            yield text
        elif text := text.lstrip():
            if previous_length:
                whole_paragraphs = max(previous_length, len(text)) > WIDEST_WRAP and not text[0].islower()
                yield "\n" if after_blank or whole_paragraphs or text.startswith(_BULLETS) else " "
            yield text
            previous_length, after_blank = len(text), False
        elif ends_line:
            after_blank = True
        mid_line = not ends_line and bool(text)


def in_chunks(pieces: Iterable[str]) -> Iterator[str]:
    held: list[str] = []
    size = 0
    for piece in pieces:
        held.append(piece)
        size += len(piece)
        if size >= CHUNK_CHARACTERS:
            yield "".join(held)
            held, size = [], 0
    if size:
        yield "".join(held)
