"""Counts and concordance lines: the questions that a corpus answers with no method in between."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from indexer.snapshot import Snapshot
from indexer.text.function_words import STOP_WORDS
from indexer.text.phrases import Phrase, parse_phrases
from indexer.text.tokens import words_of
from indexer.text.windows import Window

# The server ranks whole passages, so it is asked for more than the windows that are wanted.
_PASSAGES_A_LINE = 5
_FEWEST_PASSAGES = 200


@dataclass(frozen=True)
class Count:
    phrase: str
    count: int
    per_million: float | None  # None if no document is selected
    corpus: str
    forms: dict[str, int]  # by matched form, the most frequent first


@dataclass(frozen=True)
class Line:
    """One window as it was written, and where."""

    left: str
    match: str
    right: str
    document: str
    title: str | None
    url: str | None
    similarity: float | None = None  # to the scenario that ranked it


def count(snapshot: Snapshot, texts: Sequence[str], *, exact: bool) -> list[Count]:
    corpus, words = snapshot.corpus.name, snapshot.reader.words
    patterns = snapshot.patterns(parse_phrases(texts), exact=exact)
    return [
        Count(text, sum(forms.values()), 1e6 * sum(forms.values()) / words if words else None, corpus, forms)
        for text, forms in zip(texts, snapshot.reader.counts_by_form(patterns), strict=True)
    ]


def sampled_lines(snapshot: Snapshot, phrase: Phrase, limit: int, *, exact: bool) -> list[Line]:
    """A uniform sample of the different windows, and then their repeats if there is room."""
    (patterns,) = snapshot.patterns([phrase], exact=exact)
    (sample,) = snapshot.reader.samples([patterns], snapshot.corpus.window, limit)
    windows = sample.windows
    if len(windows) < limit and len(windows) != sample.occurrences:
        shown = {_place(window) for window in windows}
        every = snapshot.reader.every_window(patterns, snapshot.corpus.window, limit)
        windows += islice((window for window in every if _place(window) not in shown), limit - len(windows))
    return lines(snapshot, [(window, None) for window in windows])


def _place(window: Window) -> tuple[int, ...]:
    return window.passage["part"], window.passage["place"], window.offset, window.length


def lines_like(snapshot: Snapshot, phrase: Phrase, scenario: str, limit: int, *, exact: bool) -> list[Line]:
    """Ranked by the share of the scenario's words that each window holds, rare words counting for more."""
    reader, width = snapshot.reader, snapshot.corpus.window
    (patterns,) = snapshot.patterns([phrase], exact=exact)
    own = {form for pattern in patterns for forms in pattern for form in forms or ()}
    rarity = reader.rarity(set(words_of(scenario)) - STOP_WORDS - own)
    passages = max(_FEWEST_PASSAGES, _PASSAGES_A_LINE * limit)
    (found,) = reader.windows_like([(patterns, list(rarity))], width, passages)
    if len({window.context for window in found}) < limit:
        found += next(reader.samples([patterns], width, 2 * limit)).windows
    total = sum(rarity[word] for word in sorted(rarity)) or 1.0
    ranked = [
        (window, sum(rarity[word] for word in sorted(rarity.keys() & window.words)) / total)
        for window in {window.context: window for window in found}.values()
    ]
    return lines(snapshot, sorted(ranked, key=lambda pair: -pair[1])[:limit])


def lines(snapshot: Snapshot, ranked: Sequence[tuple[Window, float | None]]) -> list[Line]:
    documents = snapshot.reader.documents(window for window, _ in ranked)
    return [Line(*window.as_written(), *documents[window.document][:3], similarity) for window, similarity in ranked]
