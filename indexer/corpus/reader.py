"""Counts and windows from one committed state of a corpus."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, compress, count, islice, pairwise, product

from indexer.batching import overlapped
from indexer.corpus import passage_index
from indexer.corpus.agreement import VISIBLE, checked_parts
from indexer.corpus.conditions import Where
from indexer.corpus.corpora import Corpus
from indexer.corpus.pair_filter import may_occur
from indexer.corpus.selection import documents_filter, field_values, random_share
from indexer.errors import InputError
from indexer.progress import progress_bar
from indexer.stores.postgres import WORDS, Connection, word_lines
from indexer.stores.search import Json, SearchServer
from indexer.text.function_words import STOP_WORDS
from indexer.text.pair_keys import worth_keys
from indexer.text.passages import Passage, decoded
from indexer.text.phrases import ANY, Pattern, spell
from indexer.text.windows import Window, cut_windows

_PAGE = 2_000
_TEXT_PAGE = 10_000
# Where nearly every window repeats another, a sample ends short rather than read them all.
_MAX_EXTRA_PAGES = 4
_MOST_HITS_A_REQUEST = 8_000
_MOST_BYTES_A_REQUEST = 10_000_000
_HITS_A_COUNT_COSTS = 40
_REQUESTS_IN_FLIGHT = 3
_MAX_SCENARIO_WORDS = 64

Patterns = Sequence[Pattern]


@dataclass(frozen=True)
class Sample:
    windows: list[Window]
    complete: bool  # the corpus has no other
    occurrences: int | None  # None if they have not been counted


class CorpusReader:
    """`db` is inside a repeatable-read transaction, and holds the corpus's readers' lock.

    `checked` is what `check_corpus` has just given for this state of the corpus. It spares a second census.
    """

    def __init__(
        self,
        db: Connection,
        search: SearchServer,
        corpus: Corpus,
        where: Where | None = None,
        checked: Json | None = None,
    ) -> None:
        self._db, self._search, self.corpus, self._where, self._checked = db, search, corpus, where, checked

    @cached_property
    def _parts(self) -> Json:
        parts = self._checked or checked_parts(self._db, self._search, self.corpus, VISIBLE)
        if not self._where:
            return parts
        return {"bool": {"filter": [parts, documents_filter(self._db, self.corpus, self._where)]}}

    def _within(self, patterns: Patterns) -> Json:
        return passage_index.narrowed(self._parts, patterns) if worth_keys(self.corpus.words) else self._parts

    @cached_property
    def words(self) -> int:
        """In the documents that are read."""
        if not self._where:
            return self.corpus.words
        (answer,) = self._answers([passage_index.word_total(self._parts)])
        return round(answer["aggregations"]["words"]["value"])

    def thinned(self, share: float) -> "CorpusReader":
        """A reader of the windows in a random share of the passages, which is the same each time."""
        reader = copy(self)
        reader._parts = {"bool": {"filter": [self._parts, random_share(share)]}} if share < 1 else self._parts
        return reader

    def field_values(self, field: str, most: int) -> list[str | None]:
        return field_values(self._db, self.corpus, field, self._where, most)

    def word_counts(self, words: Iterable[str]) -> dict[str, int]:
        query = f"SELECT word, frequency FROM {WORDS} JOIN word_count USING (word) WHERE corpus_id = %s"
        return dict(self._db.execute(query, [word_lines(words), self.corpus.id]).fetchall())

    def commonest_words(self, limit: int) -> dict[str, int]:
        query = "SELECT word, frequency FROM word_count WHERE corpus_id = %s ORDER BY frequency DESC, word LIMIT %s"
        return dict(self._db.execute(query, [self.corpus.id, limit]).fetchall())

    def rarity(self, words: Collection[str]) -> dict[str, float]:
        """Inverse document frequency, with windows for documents: -log P(a window holds the word).

        A word that the corpus lacks counts as seen once.
        """
        counts = self.word_counts(words)
        return {word: self._rarity(counts.get(word, 1)) for word in words}

    def _rarity(self, occurrences: int) -> float:
        return -math.log(self.chance_in_window(occurrences, self.corpus.window))

    def chance_in_window(self, occurrences: int, width: int) -> float:
        """Poisson's, that a window holds a word of which the corpus has so many."""
        return -math.expm1(-2 * width / self.corpus.words * occurrences)

    def attested(self, each: Sequence[Patterns]) -> list[list[Pattern]]:
        """The same patterns, without the forms that the corpus never has beside their neighbours."""
        pairs = list(
            {
                pair
                for patterns in each
                for pattern in patterns
                for left, right in pairwise(pattern)
                for pair in product(left or (), right or ())
            }
        )
        possible = set(compress(pairs, may_occur(self._db, self.corpus.id, pairs)))
        return [[kept for pattern in patterns if (kept := _narrow(pattern, possible))] for patterns in each]

    def counts(self, each: Sequence[Patterns]) -> list[int]:
        distinct = list(dict.fromkeys(pattern for patterns in each for pattern in patterns))
        answers = self._answers(passage_index.occurrence_count(one, self._within([one])) for one in distinct)
        counts = dict(zip(distinct, map(_occurrences, answers), strict=True))
        return [sum(counts[pattern] for pattern in patterns) for patterns in each]

    def counts_by_form(self, each: Sequence[Patterns]) -> list[dict[str, int]]:
        """Settles one position at a time, so the work grows with the forms found and not with all possible."""
        counts: dict[Pattern, int] = {}
        for position in range(max((len(pattern) for patterns in each for pattern in patterns), default=0)):
            each = [[form for pattern in patterns for form in _settle(pattern, position)] for patterns in each]
            new = [pattern for patterns in each for pattern in patterns if pattern not in counts]
            counts.update(zip(new, self.counts([[pattern] for pattern in new]), strict=True))
            each = [[pattern for pattern in patterns if counts[pattern]] for patterns in each]
        return [
            {
                spell([min(forms or [ANY]) for forms in pattern]): counts[pattern]
                for pattern in sorted(patterns, key=lambda pattern: -counts[pattern])
            }
            for patterns in each
        ]

    def samples(self, each: Sequence[Patterns], width: int, limit: int, whole: int | None = None) -> Iterator[Sample]:
        """For each phrase, a uniform sample of at most `limit` different windows.

        Given `whole`, each is counted too, and one that occurs no more often than that has all its windows.
        """
        self._check(width)
        size = _page_size(limit)
        answers = self._answers(
            passage_index.counted_first_page(patterns[0], self._within(patterns), size)
            if whole is not None and len(patterns) == 1
            else passage_index.sample_page(patterns, self._within(patterns), size, passage_index.FIRST_PAGE)
            for patterns in each
            if patterns
        )
        for patterns in each:
            yield self._sample(patterns, next(answers), width, limit, whole) if patterns else Sample([], True, 0)

    def _sample(self, patterns: Patterns, first: Json, width: int, limit: int, whole: int | None) -> Sample:
        page, size = _passages(first), _page_size(limit)
        found = _windows(page, patterns, width)
        occurrences = len(found) if len(page) < size else None
        if whole is not None:
            if occurrences is None:
                occurrences = _occurrences(first) if len(patterns) == 1 else self.counts([patterns])[0]
            limit = max(limit, whole) if occurrences <= whole else limit
        different: dict[str, Window] = {}
        for number in count():
            for window in found:
                different.setdefault(window.context, window)
            exhausted = len(page) < size
            if exhausted or len(different) >= limit or number == limit // _PAGE + _MAX_EXTRA_PAGES:
                break
            size = min(_page_size(limit), 4 * (limit - len(different)) + 20)
            # Copies of a passage may have other words around them, so a sample of all the windows skips none.
            skip_copies = occurrences is None or occurrences > limit
            page = self._page(patterns, size, passage_index.page_after(page[-1], skip_copies=skip_copies))
            found = _windows(page, patterns, width)
        return Sample(list(different.values())[:limit], exhausted and len(different) <= limit, occurrences)

    def every_window(self, patterns: Patterns, width: int, page_size: int) -> Iterator[Window]:
        """Every occurrence, repeats included, in the order of their passages' hashes."""
        self._check(width)
        after = passage_index.FIRST_PAGE
        while patterns and (page := self._page(patterns, min(page_size, _PAGE), after)):
            for passage in page:
                yield from cut_windows(passage, patterns, width)
            after = passage_index.page_after(page[-1], skip_copies=False)

    def passages(self, *, as_written: bool = False) -> Iterator[Passage]:
        """The indexed words of every passage but the seams or, `as_written`, all that is stored of each."""
        # The server sorts all that a search matches, for every page, so each search covers only a few parts.
        spans = self._db.execute(
            """SELECT min(id), max(id), sum(passages)::bigint
               FROM (SELECT p.id, p.passages, floor(sum(p.passages) OVER (ORDER BY p.id) / %s) AS span
                     FROM part p JOIN file_version v ON v.id = p.version_id
                     WHERE v.corpus_id = %s AND v.status = 'committed' AND p.flushed) parts
               GROUP BY span ORDER BY span""",
            [_TEXT_PAGE, self.corpus.id],
        ).fetchall()
        with progress_bar("Reading the corpus", total=sum(span[-1] for span in spans), unit=" passages") as bar:
            for first, last, _ in spans:
                after = (first, 0)
                search = partial(passage_index.text_page, self._parts, _TEXT_PAGE, as_written=as_written)
                while page := self._hits(search(after, last)):
                    yield from page if as_written else map(decoded, page)
                    bar.update(len(page))
                    after = page[-1]["part"], page[-1]["place"]

    def windows_like(
        self, wanted: Sequence[tuple[Patterns, Sequence[str]]], width: int, passages: int
    ) -> Iterator[list[Window]]:
        """For each (patterns, words), the windows in the passages that share the most with those words."""
        self._check(width)
        # A word that the corpus lacks is the rarest of all, and would find nothing.
        counts = self.word_counts({word for _, words in wanted for word in words} - STOP_WORDS)
        rarity = {word: self._rarity(occurrences) for word, occurrences in counts.items()}

        def weights(words: Sequence[str]) -> dict[str, float]:
            rarest = sorted(rarity.keys() & words, key=lambda word: (-rarity[word], word))
            return {word: rarity[word] for word in rarest[:_MAX_SCENARIO_WORDS]}

        queries = [(patterns, weights(words) if patterns else {}) for patterns, words in wanted]
        answers = self._answers(
            passage_index.most_like(patterns, self._within(patterns), min(passages, _PAGE), weighted)
            for patterns, weighted in queries
            if weighted
        )
        for patterns, weighted in queries:
            yield _windows(_passages(next(answers)), patterns, width) if weighted else []

    def documents(self, windows: Iterable[Window]) -> dict[tuple[int, int], tuple[str, str | None, str | None, Json]]:
        """The id, title, URL and fields of each window's document, by (part, document)."""
        keys = {window.document for window in windows}
        rows = self._db.execute(
            """SELECT w.part, w.number, d.id, d.title, d.url, d.fields
               FROM unnest(%s::bigint[], %s::bigint[]) w (part, number)
               JOIN part p ON p.id = w.part JOIN document d USING (version_id, number)""",
            [[part for part, _ in keys], [number for _, number in keys]],
        )
        return {row[:2]: row[2:] for row in rows}

    def _check(self, width: int) -> None:
        if not 1 <= width <= self.corpus.window:
            raise InputError(
                f"Corpus {self.corpus.name!r} keeps windows of 1 to {self.corpus.window} words a side. "
                f"For wider ones, ingest into a new corpus with a larger --window."
            )

    def _page(self, patterns: Patterns, size: int, after: Sequence[int]) -> list[Passage]:
        return self._hits(passage_index.sample_page(patterns, self._within(patterns), size, after))

    def _hits(self, search: Json) -> list[Passage]:
        return _passages(self._search.search(self.corpus.search_index, [search])[0])

    @cached_property
    def _most_searches(self) -> int:
        """In one request. Each repeats the filter, which is long if it picks among millions of documents."""
        return _MOST_BYTES_A_REQUEST // len(str(self._parts))

    def _answers(self, searches: Iterable[Json]) -> Iterator[Json]:
        """The answers in order. The server works on the next requests while the caller reads this one."""
        send = partial(self._search.search, self.corpus.search_index)
        return chain.from_iterable(overlapped(send, _requests(searches, self._most_searches), _REQUESTS_IN_FLIGHT))


def _requests(searches: Iterable[Json], most: int) -> Iterator[list[Json]]:
    searches = iter(searches)
    for first in searches:
        yield [first, *islice(searches, min(most, _MOST_HITS_A_REQUEST // max(first["size"], _HITS_A_COUNT_COSTS)))]


def _passages(answer: Json) -> list[Passage]:
    return [hit["_source"] for hit in answer["hits"]["hits"]]


def _page_size(limit: int) -> int:
    """One more than is wanted, so that a page with room to spare shows that there are no others."""
    return min(limit + 1, _PAGE)


def _windows(passages: Iterable[Passage], patterns: Patterns, width: int) -> list[Window]:
    return [window for passage in passages for window in cut_windows(passage, patterns, width)]


def _occurrences(answer: Json) -> int:
    return round(float(answer["aggregations"]["occurrences"]["value"]))


def _settle(pattern: Pattern, position: int) -> list[Pattern]:
    if not (forms := position < len(pattern) and pattern[position]):
        return [pattern]
    return [(*pattern[:position], frozenset([form]), *pattern[position + 1 :]) for form in sorted(forms)]


def _narrow(pattern: Pattern, possible: set[tuple[str, str]]) -> Pattern | None:
    narrowed = list(pattern)
    for position in range(len(pattern) - 1):
        left, right = narrowed[position : position + 2]
        if left and right:
            if not (pairs := possible.intersection(product(left, right))):
                return None
            narrowed[position : position + 2] = map(frozenset, zip(*pairs, strict=True))
    return tuple(narrowed)
