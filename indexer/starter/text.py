"""The starter corpus: NLTK's English texts, cleaned and written as JSON Lines."""

import html
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import orjson

from indexer.atomic import build_once
from indexer.formats.plain_text import unwrap
from indexer.starter.nltk_data import nltk_corpora

Text = tuple[str, str, Iterable[str]]  # id, title, paragraphs

_LOOSE_SPACE = re.compile(r" (?=[.,;:!?)\]”])|(?<=[(\[“]) ")
_DOUBLED_MARK = re.compile(r"([;:!?]) \1")
_QUOTED = re.compile(r'" ([^"]*) "')
_REUTERS_PARAGRAPH = re.compile(r"\n(?= {4})")


def starter_text(folder: Path) -> Path:
    """A folder of JSON Lines files. Each build gives the same bytes, so none is ingested twice."""
    return build_once(folder / "starter", lambda target: _write(nltk_corpora(folder), target))


def _write(corpora: Path, target: Path) -> None:
    for source, read in _SOURCES.items():
        with (target / f"{source}.jsonl").open("wb") as file:
            for name, title, paragraphs in read(corpora / source):
                text = "\n".join(filter(None, (" ".join(paragraph.split()) for paragraph in paragraphs)))
                record = {"id": f"{source}/{name}", "title": title.strip(), "source": source, "text": text}
                file.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))


def _files(corpus: Path, pattern: str) -> Iterator[tuple[str, str]]:
    """Each file's name and text. A few are in Windows' encoding, and some end in DOS control codes."""
    for path in sorted(corpus.glob(pattern)):
        try:
            text = path.read_text("utf-8")
        except UnicodeDecodeError:
            text = path.read_text("cp1252", "replace")
        name = path.relative_to(corpus).with_suffix("").as_posix()
        yield name, re.sub(r"[\x00-\x08\x0e-\x1f\ufffd]", " ", text)


def _detokenise(text: str) -> str:
    return _LOOSE_SPACE.sub("", " ".join(text.split()))


def _brown(corpus: Path) -> Iterator[Text]:
    for name, tagged in _files(corpus, "c[a-r][0-9][0-9]"):
        yield (
            name,
            f"Brown Corpus, sample {name[1:].upper()}",
            map(_untag, re.split(r"\n\n\n+|\n(?=\t)", tagged)),
        )


def _untag(paragraph: str) -> str:
    words = " ".join(token.rpartition("/")[0] for token in paragraph.split())
    # Brown writes these marks twice where they end a sentence.
    return _detokenise(_DOUBLED_MARK.sub(r"\1", words).replace("``", "“").replace("''", "”"))


def _reuters(corpus: Path) -> Iterator[Text]:
    for name, text in _files(corpus, "*/[0-9]*"):
        headline, _, body = html.unescape(text).partition("\n")
        yield name, headline, [headline, *_REUTERS_PARAGRAPH.split(body)]


def _gutenberg(corpus: Path) -> Iterator[Text]:
    for name, text in _files(corpus, "*.txt"):
        heading, _, body = text.partition("\n")
        # Underscores stand for italics.
        lines = body.replace("_", "").splitlines(keepends=True)
        yield name, heading.strip("[] "), "".join(unwrap(lines)).split("\n")


def _movie_reviews(corpus: Path) -> Iterator[Text]:
    # A line is a sentence, all in lower case: only a break can show where it ends.
    for name, text in _files(corpus, "*/*.txt"):
        sentences = (_detokenise(_QUOTED.sub(r"“\1”", line)) for line in text.split("\n"))
        yield name, f"Film review {name}", sentences


def _abc(corpus: Path) -> Iterator[Text]:
    for name, text in _files(corpus, "*.txt"):
        for number, story in enumerate(re.split(r"\n\s*\n", text.strip()), 1):
            paragraphs = story.split("\n")
            yield f"{name}/{number}", paragraphs[0][:200], paragraphs


def _speeches(occasion: str, corpus: Path) -> Iterator[Text]:
    for name, text in _files(corpus, "*.txt"):
        # A line is a paragraph, unless the next goes on in lower case.
        yield name, f"{occasion}, {name.replace('-', ' ')}", re.split(r"\n(?! *[a-z])", text)


_SOURCES: dict[str, Callable[[Path], Iterator[Text]]] = {
    "abc": _abc,
    "brown": _brown,
    "gutenberg": _gutenberg,
    "inaugural": partial(_speeches, "Inaugural address"),
    "movie_reviews": _movie_reviews,
    "reuters": _reuters,
    "state_union": partial(_speeches, "State of the Union"),
}
