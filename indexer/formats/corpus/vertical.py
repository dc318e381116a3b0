"""Vertical files (CWB, ukWaC, Sketch Engine): a token a line, with its word first, between structural tags."""

import re
from collections.abc import Iterator

from indexer.errors import InputError
from indexer.formats.corpus.detokenise import detokenise
from indexer.formats.corpus.streamed import Event, documents_of
from indexer.formats.corpus.tags import attributes, unescape
from indexer.formats.files import damaged
from indexer.formats.records import Document, Skipped, unless_mostly_bad
from indexer.formats.source import Source

MAX_LINE_BYTES = 1_000_000

_TAG_LINE = re.compile(r"\n<(/?)([A-Za-z_?!][\w:.-]*)(?:[ /].*)?>[ \t]*(?=\n)")
_SENTENCE_ENDS = re.compile("  +")
_TOKEN_LINE = re.compile(r"\S+( \S+){0,3}\t.*|[^\s<]+|<")
_DOCUMENTS = {"text", "doc"}
_BREAKS = {"s", "p", "sentence", "paragraph", "head", "title", "item", "caption", "cell", "u", "div", *_DOCUMENTS}
_GLUE = "\0"
_URL_IN_ID = re.compile(r"(?:\w+:)?(https?://.*)")
_MAX_TOKENS_HELD = 50_000


def is_vertical(source: Source) -> bool:
    first = source.head().lstrip().partition("\n")[0]
    if "\t" not in first and not first.startswith("<"):
        return False
    tokens = _sample(source)
    # WikiExtractor's tags are alike, and a run of its redirects is lines of one word.
    if first.startswith("<") and "?curid=" not in first:
        return bool(tokens) and sum(bool(_TOKEN_LINE.fullmatch(line)) for line in tokens) >= 0.9 * len(tokens)
    # With no tags, only a tagger's even columns of single words will do.
    return len(tokens) >= 5 and _has_even_columns(tokens, "\t") and not any(" " in line for line in tokens)


def read_documents(source: Source) -> Iterator[Document | Skipped]:
    tokens = _sample(source)
    separator = " " if _has_even_columns(tokens, " ") and not any("\t" in line for line in tokens) else "\t"
    if len(tokens) >= 3 and all(line.partition(separator)[0].isdecimal() for line in tokens[:20]):
        raise InputError(
            f"{source.path} has numbers in its first column, where a vertical file has its words. "
            "If it is CoNLL, pass --format conllu; otherwise take that column out, as with `cut -f 2-`."
        )
    events = unless_mostly_bad(_events(source, separator), source.path, "A vertical file has one token a line.")
    return documents_of(events, source.name)


def _sample(source: Source) -> list[str]:
    """The first whole lines that are not tags."""
    whole = source.head(1 << 16).replace("\r", "\n").split("\n", 500)[:-1]
    return [line for line in map(str.strip, whole) if line and not _TAG_LINE.match(f"\n{line}\n")]


def _has_even_columns(lines: list[str], separator: str) -> bool:
    counts = {line.count(separator) for line in lines}
    return len(counts) == 1 and counts != {0}


def _events(source: Source, separator: str) -> Iterator[Event]:
    first_column = re.compile(rf"\n *+([^{separator}\n]*\S|(?=\t*\n))")
    tokens: list[str] = []
    opened: dict[str, dict[str, str]] = {}  # the attributes of the document tags that we are inside
    closes_tags = True
    for block in source.line_blocks(MAX_LINE_BYTES):
        if isinstance(block, Skipped):
            yield block
            continue
        block, start = f"\n{block}", 0
        for tag in _TAG_LINE.finditer(block):
            tokens += first_column.findall(block, start, tag.start() + 1)
            start, closing, name = tag.end(), tag[1], tag[2].lower()
            if name in _BREAKS:
                tokens.append("")
            elif name == "g":
                tokens.append(_GLUE)
            if name in _DOCUMENTS:
                yield _text(tokens)
                tokens = []
                closes_tags &= bool(closing) or name not in opened
                opened.pop(name, None)
                if not closing:
                    opened[name] = attributes(tag[0])
                yield _fields(opened)
        tokens += first_column.findall(block, start)
        if len(tokens) > _MAX_TOKENS_HELD:
            cut = _place_to_cut(tokens)
            yield _text(tokens[:cut])
            tokens = tokens[cut:]
    if opened and closes_tags:
        raise damaged(source.path, f"its last <{next(iter(opened))}> is never closed")
    yield _text(tokens)


def _place_to_cut(tokens: list[str]) -> int:
    """A cut between two plain words parts nothing that belongs together."""
    late = range(len(tokens) - 1, len(tokens) // 2, -1)
    return next((at for at in late if tokens[at - 1].isalpha() and tokens[at].isalpha()), len(tokens))


def _fields(opened: dict[str, dict[str, str]]) -> dict[str, str]:
    fields = {name: value for each in opened.values() for name, value in each.items()}
    in_id = _URL_IN_ID.fullmatch(fields.get("id", ""))
    url = next((fields[name] for name in fields if name.lower().endswith("url")), in_id and in_id[1])
    return {"url": url, **fields} if url else fields


def _text(tokens: list[str]) -> str:
    """An empty token is a sentence end."""
    text = detokenise(unescape(_SENTENCE_ENDS.sub(" \n ", f" {' '.join(tokens)} "))) if tokens else ""
    return text.replace(f" {_GLUE}", _GLUE).replace(f"{_GLUE} ", "").replace(_GLUE, "")
