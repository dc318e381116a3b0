"""Scanning a file or a text."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from indexer import Index
from indexer.batching import overlapped
from indexer.errors import InputError
from indexer.formats.files import AnyPath, extension, is_stream, listed, refuse_to_overwrite
from indexer.formats.read_options import ReadOptions
from indexer.formats.running_text import Stretch, file_stretches, text_stretches
from indexer.formats.table_output import write_table
from indexer.names import DEFAULT
from indexer.progress import progress_bar
from indexer.text.finding import Match
from indexer.text.locating import Excerpt, Text
from indexer.text.phrases import Phrase, spell
from scorer.methods import AnyMethod
from scorer.pages.rendering import page_file
from scorer.phrase_lists import Phrases, phrase_list
from scorer.saving import Run
from scorer.scanning.finds import Find, Scanned
from scorer.scanning.inventory import Inventory
from scorer.scanning.page import scan_page
from scorer.scoring import Scorer

_WORDS_A_SIDE = 30
_MOST_CHARACTERS_A_SIDE = 400

Show = Callable[[Scanned], object]


def scan(
    index: Index,
    path: AnyPath,
    *,
    lines: bool = False,
    format: str | None = None,
    encoding: str | None = None,
    text_field: str | None = None,
    **options: Any,
) -> list[Find]:
    """Find the phrases in a file, and score each where it stands. The other keywords are those of `scan_text`."""
    if str(path) != "-" and not os.path.exists(path):  # noqa: PTH110
        raise InputError(f"The file {str(path)[:200]!r} does not exist. To scan a string from Python, use scan_text.")
    path = Path(path)
    refuse_to_overwrite([path], options.get("output"))
    stretches = file_stretches(path, ReadOptions(format, encoding, text_field), lines=lines)
    return _scan(index, stretches, None if is_stream(path) else str(path.resolve()), **options)


def scan_text(index: Index, text: str, *, lines: bool = False, **options: Any) -> list[Find]:
    """Find the phrases in a string, and score each where it stands.

    `phrases` is a list or a file of them, in place of those of the KBs and those discovered. With `lines`, each
    line stands alone. `output` is an .html page or a table. Other keywords go to `Scorer`.
    """
    return _scan(index, text_stretches(text, lines=lines), None, **options)


def _scan(
    index: Index,
    stretches: Iterator[Stretch],
    name: str | None,
    *,
    phrases: Phrases | None = None,
    phrase_column: str | None = None,
    method: AnyMethod = "skim",
    run: str | None = DEFAULT,
    output: AnyPath | None = None,
    show: Show | None = None,
    **options: Any,
) -> list[Find]:
    saving = Run(run)
    scorer = Scorer(index, method, run=None, **options)
    refuse_to_overwrite(given := [] if phrases is None else listed(phrases), output)
    cited = None if phrases is None else phrase_list(given, phrase_column)
    first = [each] if (each := next(stretches, None)) else []  # a bad file fails before any server starts
    inventory = Inventory(index, scorer.corpus, scorer.kbs, None if cited is None else list(cited))
    scorer.corpus = inventory.corpus
    setup: dict[str, Any] = {
        "method": scorer.method.name,
        "corpus": inventory.corpus,
        "kbs": [],
        "vectors": None,
        "parameters": {},
    }
    finds: list[Find] = []

    def scanned() -> Iterator[Scanned]:
        work = partial(_scanned, scorer, inventory, cited or {}, setup)
        with progress_bar("Scanning", total=None, unit=" characters") as bar:
            for each in overlapped(work, chain(first, stretches), at_once=2):
                finds.extend(each.finds)
                bar.update(len(each.stretch.written))
                if show:
                    with bar.external_write_mode():
                        show(each)
                yield each

    _write(output, scanned(), name, setup)
    # Texts with no name of their own are told apart by what was found in them.
    name = name or f"text {xxh3_64_hexdigest(repr([(f.left, f.match, f.right) for f in finds]).encode())}"
    saving.save(index.save_scan, setup, map(vars, finds), file=name)
    return finds


def _write(output: AnyPath | None, scanned: Iterable[Scanned], name: str | None, setup: dict[str, Any]) -> None:
    if output is None:
        for _ in scanned:
            pass
    elif extension(Path(output)) in ("html", "htm"):
        with page_file(output) as write:
            write(scan_page(list(scanned), Path(name).name if name else "Scanned text", setup))
    else:
        rows = (vars(find) for each in scanned for find in each.finds)
        write_table(output, [each.name for each in fields(Find)], rows)


def _scanned(
    scorer: Scorer, inventory: Inventory, cited: dict[Phrase, str], setup: dict[str, Any], stretch: Stretch
) -> Scanned:
    text = Text.of(stretch.flowed)
    matches = inventory.matches(text)
    uses = [(cited.get(match.phrase) or spell(match.phrase), *_excerpt(text, match)) for match in matches]
    distinct = list(dict.fromkeys(uses))  # a query log repeats itself
    pairs = [(phrase, Excerpt(left + own + right, len(left), len(left + own))) for phrase, left, own, right in distinct]
    results = dict(zip(distinct, scorer.score_many(pairs), strict=True))
    finds = []
    for match, use in zip(matches, uses, strict=True):
        result, start, end = results[use], text.spans[match.first][0], text.spans[match.last][1]
        if result.score is not None:
            setup.update(result.setup)
        line, column = stretch.line_and_column(start)
        finds.append(
            Find(
                **{name: getattr(result, name) for name in ("phrase", "score", "reading", "confidence", "reason")},
                match=stretch.written[start:end],
                start=stretch.start + start,
                end=stretch.start + end,
                variant=match.changes > 0,
                line=line,
                column=column,
                document=stretch.document,
                left=use[1],
                right=use[3],
                method=result.method,
            )
        )
    return Scanned(stretch, finds)


def _excerpt(text: Text, match: Match) -> tuple[str, str, str]:
    """The match, and its sentence on each side. Another sentence's words would only mislead."""
    start, end = text.spans[match.first][0], text.spans[match.last][1]
    first, last = text.sentence_around(start, end, _WORDS_A_SIDE)
    first, last = max(first, start - _MOST_CHARACTERS_A_SIDE), min(last, end + _MOST_CHARACTERS_A_SIDE)
    return text.written[first:start], text.written[start:end], text.written[end:last]
